"""Files as other programs export them: nothing may leave without being named."""

import numpy as np
import pandas as pd
import pytest

from tab_ncl import TabNclError
from tab_ncl.reading.options import ReadOptions
from tab_ncl.reading.roles import read_table
from tests.helpers import wave

FRAME = pd.DataFrame({"time": pd.date_range("2025-01-05", periods=300, freq="h"), "flow": wave(300).round(3)})
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def read(tmp_path):
    def call(content, encoding_used="utf-8", **options):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "file.csv").write_bytes(text.encode(encoding_used))
        return read_table(tmp_path / "file.csv", ReadOptions(**options))

    return call


@pytest.mark.parametrize("word", ["Bad", "I/O Timeout", "#VALUE!"])
@pytest.mark.parametrize("rows", [[0, 1, 2], [60], [299]])
def test_a_row_with_a_timestamp_is_data(word, rows, read):
    frame = FRAME.astype({"flow": object}).assign(late=FRAME["flow"].mask(FRAME.index < 150))
    frame.loc[rows, "flow"] = word
    table = read(frame)
    assert table.channels.shape == (300, 2) and np.flatnonzero(table.channels["flow"].isna()).tolist() == rows


@pytest.mark.parametrize(
    "name", ["TS", "Index", "%", "t", "id", "response_time", "temperature_anomaly", "attack_angle"]
)
def test_a_sensor_is_not_dropped_for_its_name(name, read):
    for frame in (
        FRAME.assign(**{name: wave(300, seed=1)}),
        FRAME.assign(time=wave(300, seed=1)).rename(columns={"time": name}),
    ):
        assert set(read(frame).channels) == {"flow", name}


@pytest.mark.parametrize("name", ["changepoint", "anomaly_flag", "attack", "IsAttack"])
def test_a_second_column_of_labels_is_named_and_left_out(name, read):
    with pytest.warns(UserWarning, match=f"'{name}' holds labels"):
        assert list(read(FRAME.assign(anomaly=0, **{name: FRAME.index // 290})).channels) == ["flow"]


def test_prometheus_and_influxdb(read):
    seconds = FRAME["time"].astype("datetime64[s]").astype("int64")
    table = read(pd.DataFrame({"instance": "10.0.0.1:9100", "timestamp": seconds, "value": FRAME["flow"]}))
    assert table.clock.dated and table.clock.instants.tolist() == seconds.tolist() and list(table.channels) == ["value"]
    stamps = FRAME["time"].dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    notes = "#datatype,string,long,dateTime,dateTime,double,string\n,result,table,_start,_time,_value,_field\n"
    blocks = [
        notes
        + "".join(
            f",,{number},{stamps[0]},{time},{value},{field}\n"
            for time, value in zip(stamps, FRAME["flow"], strict=True)
        )
        for number, field in enumerate(["user", "idle"])
    ]
    by_field = read("\n".join(blocks)).each_series()
    assert list(by_field) == ["user", "idle"] and by_field["idle"].clock.written.name == "_time"
    np.testing.assert_array_equal(by_field["idle"].channels, FRAME[["flow"]])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["30.5 ms", "1.2 s", "900 ms"], [30.5, 1200, 900]),
        (["53%", "7.5%", "0%"], [53, 7.5, 0]),
        (["801", "1.17 K", "2 Mil"], [801, 1170, 2e6]),
        (["512 KiB", "1.5 MiB", "1 KiB"], [512, 1536, 1]),
        (["900 kB/s", "1.5 MB/s", "2 kB/s"], [900, 1500, 2]),
        (["\u22123.5", "2", "\u22121"], [-3.5, 2, -1]),
        (["(3.5)", "2.5-", "\uff11\uff12"], [-3.5, -2.5, 12]),
        (["$5.50", "-$2.00", "$1.00"], [5.5, -2, 1]),
    ],
)
def test_units_and_their_multipliers(cells, numbers, read):
    assert read(FRAME[:3].assign(flow=cells)).channels["flow"].tolist() == pytest.approx(numbers)


@pytest.mark.parametrize(("encoding", "name"), [("utf-8", "Température °C"), ("cp1252", "Temp °C"), ("utf-16", "温度")])
def test_names_are_not_garbled(encoding, name, read):
    assert list(read(FRAME.rename(columns={"flow": name}), encoding).channels) == [name]


def test_any_other_encoding_can_be_named(read):
    assert list(read(FRAME.rename(columns={"flow": "温度"}), "shift_jis", encoding="shift_jis").channels) == ["温度"]


def test_stray_quotes_name_their_line_but_a_note_may_span_lines(read):
    lines = FRAME.assign(note="ok").to_csv(index=False).splitlines()
    assert len(read("\n".join([*lines[:9], lines[9][:-2] + '"two\nlines"', *lines[10:]])).channels) == 300
    lines[100], lines[170] = lines[100][:-2] + '"5 inch', lines[170] + '"'
    with pytest.raises(TabNclError, match="line 101"):
        read("\n".join(lines))


def test_a_duration_is_a_channel_and_binary_data_is_named(tmp_path):
    FRAME.assign(time=pd.to_timedelta(FRAME["flow"].abs(), "s"), blob=b"\xff").to_parquet(tmp_path / "file.parquet")
    with pytest.warns(UserWarning, match="'blob' holds binary"):
        table = read_table(tmp_path / "file.parquet")
    assert table.clock is None and list(table.channels) == ["time", "flow"]


@pytest.mark.parametrize("suffix", [".csv.gz", ".csv.bz2", ".csv.xz", ".zip", ".xlsx", ".jsonl", ".npy"])
def test_other_formats_and_their_damage(suffix, tmp_path):
    path = tmp_path / f"file{suffix}"
    {
        ".xlsx": lambda: FRAME.to_excel(path, index=False, startrow=2),
        ".jsonl": lambda: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
        ".npy": lambda: np.save(path, FRAME["flow"]),
    }.get(suffix, lambda: FRAME.to_csv(path, index=False))()
    table = read_table(path)
    np.testing.assert_array_equal(table.channels, FRAME[["flow"]])
    assert (table.clock is None) == (suffix == ".npy")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(TabNclError, match="cannot be read"):
        read_table(path)


def test_a_spreadsheets_serial_dates_and_a_row_of_dashes_for_units(read):
    table = read("date,flow,label\n-,m3,-\n45662.5,1.5,0\n45662.75,2.5,1\n45663,0.5,0\n")
    assert pd.to_datetime(table.clock.instants, unit="s")[0] == pd.Timestamp("2025-01-05 12:00")
    assert len(read(FRAME.assign(label=0).to_csv(index=False).replace("\n", "\n-,-,-\n", 1)).channels) == 300
