from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tab_ncl import TabNclError
from tab_ncl.reading.options import ReadOptions
from tab_ncl.reading.roles import read_table

FORMS = Path(__file__).with_name("forms")
CLEAN = pd.read_csv(FORMS / "clean.csv")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def read(tmp_path):
    def call(text, **options):
        (tmp_path / "file.csv").write_text(text)
        return read_table(tmp_path / "file.csv", ReadOptions(**options))

    return call


@pytest.mark.parametrize("path", sorted(FORMS.iterdir()), ids=lambda path: path.stem)
def test_each_form_reads_as_the_clean_file_does(path, recwarn):
    table = read_table(path).in_time_order()
    np.testing.assert_array_equal(table.channels, CLEAN[["flow", "level"]])
    np.testing.assert_array_equal(table.labels, CLEAN["label"])
    assert list(table.channels) == ["flow", "level"] or "no_header" in path.stem
    assert (table.clock is None) == ("no_time" in path.stem)
    assert not [warning for warning in recwarn if "timestamp(s)" in str(warning.message)]


@settings(max_examples=150)
@given(
    seed=st.integers(0, 1000),
    channels=st.integers(1, 3),
    marks=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("|", ".")]),
    switches=st.sets(st.sampled_from(["header", "index", "time", "label", "title", "crlf", "bom"])),
    magnitude=st.sampled_from([1e-12, 1, 1e12]),
)
def test_any_mix_of_forms(tmp_path_factory, seed, channels, marks, switches, magnitude):
    values = np.random.default_rng(seed).standard_normal((20, channels)) * magnitude
    frame = pd.DataFrame(values).add_prefix("sensor ")
    if "time" in switches:
        frame.insert(0, "Zeit", pd.date_range("2025-03-01", periods=20, freq="h"))
    if "label" in switches:
        frame["Label"] = np.arange(20) // 19
    text = frame.to_csv(sep=marks[0], decimal=marks[1], header="header" in switches, index="index" in switches)
    text = "\ufeff" * ("bom" in switches) + "Plant report\n\n" * ("title" in switches) + text
    path = tmp_path_factory.getbasetemp() / "mixed.csv"
    path.write_text(text, encoding="utf-8", newline="\r\n" if "crlf" in switches else "\n")
    if marks[1] == "," and channels == 1 and not switches & {"header", "index", "time", "label", "title"}:
        with pytest.raises(TabNclError, match="--decimal"):
            read_table(path)
    else:
        np.testing.assert_array_equal(read_table(path).channels, values)


def test_parquet_with_times_in_its_index(tmp_path):
    CLEAN.set_index(pd.to_datetime(CLEAN["time"])).drop(columns="time").to_parquet(tmp_path / "file.parquet")
    table = read_table(tmp_path / "file.parquet")
    assert list(table.channels) == ["flow", "level"]
    assert str(table.clock.written[0]) == CLEAN["time"][0]


def test_gaps_keep_their_rows(read):
    table = read("a,b\n,1.5\n2.5,NaN\ninf,error\n4.5,2.5\n1.5,3.5\n0.5,0.5\n")
    assert (~np.isfinite(table.channels)).sum().tolist() == [2, 2]
    assert len(table.channels) == 6
    assert read('a\n1.5\n""\n3.5\n').channels["a"].isna().tolist() == [False, True, False]


def test_names_that_pandas_numbered_are_not_data(read):
    assert len(read(pd.DataFrame([[0.5, 0.1], [0.2, 0.9], [0.3, 0.4]]).to_csv(index=False)).channels) == 3


def test_a_measured_time_is_a_channel(read):
    assert list(read("step,response_time\n1,0.5\n2,0.1\n4,0.7\n9,0.2\n").channels) == ["response_time"]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("time,a\n2025-01-02,1\n2025-01-01,5\n2025-01-03,2\n", "1 timestamp.* out of order"),
        ("time,a\n2025-01-01,1\n2025-01-01,5\n2025-01-03,2\n", "1 timestamp.* repeated"),
        ("a,site\n1,x\n5,y\n2,z\n", "'site' holds text"),
    ],
)
def test_what_is_reported(text, warning, read):
    with pytest.warns(UserWarning, match=warning):
        assert read(text).in_time_order().channels["a"].sort_index().tolist() == [1, 5, 2]


@pytest.mark.parametrize(
    ("text", "message", "options", "first_row"),
    [
        ("1,5\n2,25\n7,75\n", "one number or two; give --decimal", {"decimal": ","}, [1.5]),
        ('a,b\n"1,234",1\n"2,500",7\n17,2\n', "decimals or thousands", {"decimal": "."}, [1234, 1]),
        ("a,label\n1.5,cat\n2.5,dog\n", "--label-column", {"label_column": "none"}, [1.5]),
        ("a,label,anomaly\n1.5,0,1\n2.5,1,0\n", "choose with --label-column", {"label_column": "anomaly"}, [1.5]),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(text, message, options, first_row, read):
    with pytest.raises(TabNclError, match=message):
        read(text)
    assert read(text, **options).channels.iloc[0].tolist() == first_row


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "empty"), ("a,b\n", "a header, but no rows"), ("a,a\n1,2\n", "Two columns"), ("\0\1\2" * 99, "neither text")],
)
def test_unusable_files(text, message, read):
    with pytest.raises(TabNclError, match=message):
        read(text)
