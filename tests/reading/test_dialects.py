"""One table in many dialects gives the clean result or a refusal, and never another result."""

import csv
import gzip
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tab_ncl import TabNclError
from tab_ncl.reading.options import ReadOptions
from tab_ncl.reading.roles import read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TIMES = [
    "%Y-%m-%d %H:%M",
    "%Y-%m-%dT%H:%M:%SZ",
    "%d.%m.%Y %H:%M",
    "%m/%d/%Y %I:%M %p",
    "%d/%m/%y %H:%M",
    "%b %d, %Y @ %H:%M:%S.000",
    "%d-%b-%y %I.%M.%S %p",
    "%d/%b/%Y:%H:%M:%S +0000",
    "%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)",
    "day %j of %Y, hour %H",
]
CLOCK = pd.date_range("2024-01-05", periods=60, freq="7h")


def seconds(times):
    return (times - pd.Timestamp(0)).total_seconds().to_numpy()


def written(seed, path):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    names = pick(["a", "b"], ["1", "2"], ["007", "Nord"], ["Köln", ""], ["only"])
    values = {name: random.uniform(800, 1200, len(CLOCK)).round(pick(0, 2)) for name in names}
    form, (point, group), note = (
        pick(*TIMES),
        pick((".", ""), (",", ""), (".", ","), (",", ".")),
        pick("ok", "two\nlines"),
    )
    rows = [
        [
            f"{time:{form}}",
            name + " " * (random.random() < 0.05),
            f"{x[row]:,g}".translate({46: point, 44: group}),
            note,
        ]
        for row, time in enumerate(CLOCK)
        for name, x in values.items()
    ]
    with path.open("w", encoding=pick("utf-8", "utf-8-sig", "utf-16", "cp1252"), newline="") as file:
        style = {
            "delimiter": pick(*",;\t|"),
            "lineterminator": pick("\n", "\r\n"),
            "quoting": pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
        }
        csv.writer(file, **style).writerows([["time", "machine", "load", "note"], *rows[:: pick(1, -1)]])
    return values


def test_any_dialect_is_read_rightly_or_refused(tmp_path):
    read = 0
    for seed in range(80):
        values = written(seed, path := tmp_path / "table.csv")
        try:
            found = read_table(path).each_series()
        except TabNclError as refusal:
            assert "--" in str(refusal), seed
            continue
        read += 1
        assert len(found) == len(values), seed
        for name, expected in values.items():
            series = found["" if name == "only" else name or "(blank)"].in_time_order()
            np.testing.assert_allclose(series.channels, expected[:, None], err_msg=str(seed))
            np.testing.assert_array_equal(series.clock.instants, seconds(CLOCK), err_msg=str(seed))
    assert read >= 55


def test_times_that_cannot_be_read_need_their_format(tmp_path):
    pd.DataFrame({"time": CLOCK.strftime(TIMES[-1]), "x": np.sin(range(60))}).to_csv(
        path := tmp_path / "a.csv", index=False
    )
    with pytest.raises(TabNclError, match="--time-format"):
        read_table(path)
    np.testing.assert_array_equal(read_table(path, ReadOptions(time_format=TIMES[-1])).clock.instants, seconds(CLOCK))


@pytest.mark.parametrize("form", ["%b %Y", "%b-%y", "%m/%Y", "%Y%m"])
def test_months(form, tmp_path):
    months = pd.date_range("2019", periods=40, freq="MS")
    pd.DataFrame({"month": months.strftime(form), "x": np.sin(range(40))}).to_csv(
        path := tmp_path / "a.csv", index=False
    )
    np.testing.assert_array_equal(read_table(path).clock.instants, seconds(months))


def test_rows_of_one_time_are_never_pooled(tmp_path):
    pd.DataFrame({"time": CLOCK.repeat(2), "x": np.sin(range(120))}).to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(TabNclError, match="--id-column"):
        read_table(path)
    assert len(read_table(path, ReadOptions(id_column="none")).channels) == 120


def test_a_workbook_with_merged_names_and_a_date_beside_a_time(tmp_path):
    sheet = (workbook := openpyxl.Workbook()).active
    sheet.append(["shop", "Date", "Time", "sales"])
    for name in ("north", "south"):
        for row, time in enumerate(CLOCK):
            sheet.append([name, time.date(), time.time(), np.sin(row)])
    sheet.merge_cells("A2:A61")
    sheet.merge_cells("A62:A121")
    workbook.save(path := tmp_path / "a.xlsx")
    found = read_table(path).each_series()
    assert list(found) == ["north", "south"]
    np.testing.assert_array_equal(found["south"].clock.instants, seconds(CLOCK))


@pytest.mark.parametrize(
    ("zone", "day"),
    [("Africa/Cairo", "2024-04-25"), ("America/Santiago", "2024-04-06"), ("Europe/Berlin", "2024-10-26")],
)
def test_a_real_change_of_the_clocks_leaves_no_gap(zone, day, tmp_path):
    times = pd.date_range(day, periods=200, freq="15min", tz=zone).tz_localize(None)
    pd.DataFrame({"time": times, "x": np.sin(range(200))}).to_csv(path := tmp_path / "a.csv", index=False)
    assert set(np.diff(read_table(path).in_time_order().clock.instants)) == {900}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "#datatype,string,string\n,error,reference\n,bucket not found,897\n", "bucket not found"),
        ("a.json", json.dumps({"results": [{"series": [{"columns": ["time"], "values": [[1]]}]}]}), "InfluxDB 1"),
        ("a.json", pd.DataFrame({"x": [1, 2, 3]}).to_json(orient="split"), "nested"),
        ("a.json", "[" * 5000 + "]" * 5000, "nested too deeply"),
    ],
    ids=["influx error", "influx 1", "unknown shape", "deep"],
)
def test_a_refusal_names_the_cause(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(TabNclError, match=cause):
        read_table(tmp_path / name)


def test_limits_are_checked_before_reading(tmp_path, monkeypatch):
    monkeypatch.setattr("tab_ncl.reading.formats.MAX_BYTES", 10_000)
    monkeypatch.setattr("tab_ncl.limits.MAX_VALUES", 100)
    monkeypatch.setattr("pandas.read_parquet", None)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"1\n" * 6000))
    pd.DataFrame({"x": range(101)}).to_parquet(tmp_path / "a.parquet")
    for name in ("a.csv.gz", "a.parquet"):
        with pytest.raises(TabNclError, match="limit"):
            read_table(tmp_path / name)
