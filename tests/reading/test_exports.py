"""Files as other programs export them: nothing may leave without being named."""

import json

import numpy as np
import pandas as pd
import pytest

import tab_ncl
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
    assert table.channels.shape == (300, 2)
    assert np.flatnonzero(table.channels["flow"].isna()).tolist() == rows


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
    assert table.clock.dated
    assert table.clock.instants.tolist() == seconds.tolist()
    assert list(table.channels) == ["value"]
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
    assert list(by_field) == ["user", "idle"]
    assert by_field["idle"].clock.written.name == "_time"
    np.testing.assert_array_equal(by_field["idle"].channels, FRAME[["flow"]])


def test_influxdbs_tables_may_differ_in_their_columns_and_types(read):
    def table(number, kind, tags, rows):
        notes = f"#datatype,string,long,dateTime:RFC3339,{kind}{',string' * len(tags)}\r\n#default,_result,,,\r\n"
        body = (
            f",,{number},2025-01-05T0{hour}:00:00Z,{x},{','.join(tags.values())}\r\n" for hour, x in enumerate(rows)
        )
        return f"{notes},result,table,_time,_value,{','.join(tags)}\r\n{''.join(body)}\r\n"

    text = table(0, "double", {"_field": "load"}, [1.5, 2.5, 0.5])
    text += table(1, "boolean", {"_field": "up", "cpu": "0"}, ["true", "false", "true"])
    found = {name: each.channels["_value"].tolist() for name, each in read(text).each_series().items()}
    assert found == {"load": [1.5, 2.5, 0.5], "up": [1, 0, 1]}


def test_the_answer_of_prometheus_and_other_json(tmp_path):
    def read_json(text):
        (tmp_path / "file.json").write_text(text)
        return read_table(tmp_path / "file.json")

    samples = [[1714521600.5, "1.5"], [1714521660.5, "NaN"], [1714521720.5, "2"]]
    result = [{"metric": {"__name__": "up", "code": code}, "values": samples} for code in ("200", "500")]
    answer = {"status": "success", "data": {"resultType": "matrix", "result": result}}
    by_code = read_json(json.dumps(answer)).each_series()
    assert list(by_code) == ["200", "500"]
    assert by_code["500"].clock.instants[1] == 1714521660.5
    np.testing.assert_array_equal(by_code["500"].channels, [[1.5], [np.nan], [2]])
    with pytest.raises(TabNclError, match="parse error"):
        read_json('{"status": "error", "errorType": "bad_data", "error": "parse error"}')
    for lines in (True, False):
        table = read_json(FRAME.to_json(orient="records", lines=lines, date_format="iso"))
        np.testing.assert_array_equal(table.channels, FRAME[["flow"]])


def test_grafanas_line_for_excel(read):
    assert list(read("sep=,\r\n" + FRAME.to_csv(index=False, lineterminator="\r\n")).channels) == ["flow"]


SPRING = pd.date_range("2024-03-30 20:00", periods=300, freq="h", tz="Europe/Berlin")


@pytest.mark.parametrize(
    "written",
    [
        SPRING.strftime("%Y-%m-%d %H:%M:%S %Z"),
        SPRING.strftime("%d/%m/%Y %H:%M%z"),
        FRAME["time"].dt.strftime("%m/%d/%Y %H:%M").str.removesuffix(" 00:00"),
        FRAME["time"].dt.strftime("%H:%M:%S"),
    ],
)
def test_every_time_is_read_an_hour_after_the_last(written, read):
    table = read(FRAME.assign(time=list(written))).in_time_order()
    assert set(np.diff(table.clock.instants)) == {3600}
    assert table.channels.index.is_monotonic_increasing


def test_dates_that_could_be_either_way_name_the_flag(read):
    day = FRAME[:24].assign(time=FRAME["time"].dt.strftime("06/05/2024 %H:%M"))
    with pytest.raises(TabNclError, match="--date-order"):
        read(day)
    assert read(day, date_order="dmy").clock.instants[0] == pd.Timestamp("2024-05-06").timestamp()
    months = FRAME[:30].assign(time=pd.date_range("2020", periods=30, freq="MS").strftime("%d/%m/%Y"))
    assert read(months).dialect.date_order == "dmy"


def test_a_point_marks_thousands_beside_decimal_commas_and_is_refused_alone(read):
    assert read("a;b\n19,6;978\n20,5;1.019\n18,1;1.000\n").channels["b"].tolist() == [978, 1019, 1000]
    with pytest.raises(TabNclError, match="--decimal"):
        read("a;b\n19;978\n25;1.019\n18;1.000\n")


def test_sensors_with_their_own_clocks_are_told_apart_but_a_status_is_no_series(read):
    seconds = pd.to_timedelta(np.arange(300) % 3, "s")
    frame = FRAME.assign(time=FRAME["time"] + seconds, entity_id=["a", "b", "c"] * 100)
    assert list(read(frame).each_series()) == ["a", "b", "c"]
    assert list(read(frame.rename(columns={"entity_id": "status"})).each_series()) == [""]


def test_a_users_column_with_one_of_our_names_survives():
    long = pd.concat([FRAME.assign(kind=name, flow=FRAME["flow"].mask(FRAME.index == 200, 9)) for name in "ab"])
    rows = tab_ncl.detect(long.assign(score=long["kind"].str.upper()), id_column="kind,score")
    assert rows["series_score"].tolist() == ["A"] * 300 + ["B"] * 300
    assert rows["score"].max() > 9
    assert [(each["series_kind"], each["kind"]) for each in rows.attrs["events"]] == [("a", "spike"), ("b", "spike")]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["30.5 ms", "1.2 s", "900 ms"], [30.5, 1200, 900]),
        (["50.1 req/s", "5.00K req/s", "1.5B req/s"], [50.1, 5000, 1.5e9]),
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
    assert table.clock is None
    assert list(table.channels) == ["time", "flow"]


@pytest.mark.parametrize("suffix", [".csv.gz", ".csv.bz2", ".csv.xz", ".zip", ".xlsx", ".ods", ".jsonl", ".npy"])
def test_other_formats_and_their_damage(suffix, tmp_path):
    path = tmp_path / f"file{suffix}"
    {
        ".xlsx": lambda: FRAME.to_excel(path, index=False, startrow=2),
        ".ods": lambda: FRAME.to_excel(path, index=False, startrow=2, engine="odf"),
        ".jsonl": lambda: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
        ".npy": lambda: np.save(path, FRAME["flow"]),
    }.get(suffix, lambda: FRAME.to_csv(path, index=False))()
    table = read_table(path)
    np.testing.assert_array_equal(table.channels, FRAME[["flow"]])
    assert (table.clock is None) == (suffix == ".npy")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(TabNclError, match="cannot be read"):
        read_table(path)


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_a_merged_cell_counts_for_each_of_its_rows(suffix, tmp_path):
    times = pd.date_range("2024", periods=30, freq="h", name="time")
    one = pd.DataFrame({"flow": np.sin(range(30))}, times)
    with pd.ExcelWriter(str(tmp_path / f"file{suffix}")) as workbook:  # only a text's suffix chooses the format
        one[:2].to_excel(workbook, sheet_name="notes")
        pd.concat({"a": one, "b": one}, names=["host"]).to_excel(workbook, sheet_name="data", startrow=2, startcol=1)
    with pytest.warns(UserWarning, match="one series for each host"):
        table = read_table(tmp_path / f"file{suffix}")
    assert table.ids["host"].tolist() == ["a"] * 30 + ["b"] * 30


def test_a_spreadsheets_serial_dates_and_a_row_of_dashes_for_units(read):
    table = read("date,flow,label\n-,m3,-\n45662.5,1.5,0\n45662.75,2.5,1\n45663,0.5,0\n")
    assert pd.to_datetime(table.clock.instants, unit="s")[0] == pd.Timestamp("2025-01-05 12:00")
    assert len(read(FRAME.assign(label=0).to_csv(index=False).replace("\n", "\n-,-,-\n", 1)).channels) == 300
