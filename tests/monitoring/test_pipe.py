"""Standard input: whatever arrives, and however it ends, nothing is lost."""

import io
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tab_ncl
from tab_ncl.monitoring.piped import Pipe
from tab_ncl.monitoring.request import DetectRequest
from tests.helpers import executable, wave

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def lines(tmp_path, monkeypatch):
    """The header and the rows that follow those of the detector `saved`."""
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(wave(700, 2), pd.date_range("2025-01-01", periods=700, freq="h", name="time"), ["a", "b"])
    frame.iloc[[610, 611, *range(640, 655)], 0] = np.nan
    tab_ncl.detect(frame[:600], save="saved")
    return frame[600:].to_csv().splitlines()


class Pieces:
    def __init__(self, pieces):
        self.pieces = iter(pieces)

    def read1(self, size):
        if isinstance(piece := next(self.pieces, b""), Exception):
            raise piece
        return piece


def piped(pieces, **options):
    written = []
    Pipe(DetectRequest.of(data="-", **{"load": "saved"} | options), written.append).run(Pieces(pieces))
    return pd.concat(written)


def encoded(lines):
    return [f"{line}\n".encode() for line in lines]


def test_scores_and_flags_do_not_depend_on_the_batches(lines):
    whole, by_row = piped([b"".join(encoded(lines))]), piped(encoded(lines))
    assert by_row["flag"].tolist() == whole["flag"].tolist()
    assert whole["flag"].sum() == 13
    np.testing.assert_allclose(by_row[["score", "expected"]], whole[["score", "expected"]], atol=1e-3)


def test_each_bad_line_is_named_and_skipped(lines):
    bad = ["connection lost", "# restarted", lines[0], lines[9] + ",7", '"open', lines[9][:20] + "1e200,1", "\0"]
    with pytest.warns(UserWarning) as caught:
        rows = piped([b"".join(encoded([*lines[:5], *bad, *lines[5:]]))])
    assert sorted(int(str(x.message).split()[1]) for x in caught if "is skipped" in str(x.message)) == [*range(6, 13)]
    np.testing.assert_allclose(rows["score"], piped([b"".join(encoded(lines))])["score"], atol=1e-3)


def test_an_error_still_writes_the_waiting_rows_and_saves(lines):
    written = []
    with pytest.raises(OSError, match="unplugged"):
        pieces = Pieces([b"".join(encoded(lines[:11])), OSError("unplugged")])
        Pipe(DetectRequest.of(data="-", load="saved", save="later"), written.append).run(pieces)
    assert len(pd.concat(written)) == 10
    assert len(tab_ncl.load("later").stream_.history) == 610


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_so_does_a_signal(stop, lines):
    command = [executable("tab-ncl"), "detect", "-", "--load", "saved", "--save", "later"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"".join(encoded(lines)))
        process.stdin.flush()
        process.stdout.readline()
        process.send_signal(stop)
        assert len(process.stdout.readlines()) == 100
        assert process.wait() == 128 + stop
    assert len(tab_ncl.load("later").stream_.history) == 700


def test_the_output_is_appended_to_and_is_never_the_input(lines, cli, tmp_path, monkeypatch):
    def run(rows, out):
        (tmp_path / "in.csv").write_text("\n".join([lines[0], *rows]))
        with (tmp_path / "in.csv").open() as source:
            monkeypatch.setattr(sys, "stdin", source)
            return cli("detect", "-", "--load", "saved", "--save", "saved", "--out", out)

    assert "would overwrite" in run(lines[1:9], "in.csv").stderr
    assert [run(rows, "out.csv").returncode for rows in (lines[1:9], lines[9:])] == [0, 0]
    assert pd.read_csv("out.csv")["timestamp"].tolist() == [line[:19] for line in lines[1:]]


@pytest.mark.parametrize("row", [3, 24])
def test_a_wrong_year_is_named_and_does_not_move_the_clock(row, lines, tmp_path):
    lines[row] = lines[row].replace("2025", "2052", 1)
    (tmp_path / "day.csv").write_text("\n".join(lines[:25]))
    with pytest.warns(UserWarning, match="2052.*not believed"):
        tab_ncl.detect("day.csv", load="saved", save="later")
    assert not tab_ncl.detect(pd.read_csv(io.StringIO("\n".join([lines[0], *lines[25:30]]))), load="later").attrs[
        "events"
    ]
    assert not piped(encoded(lines[:30]))["flag"].any()


@settings(max_examples=12)
@given(
    marks=st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("|", ".")]),
    dates=st.sampled_from(
        ["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M", "%d %b %Y %H:%M"]
    ),
    style=st.sampled_from(["plain", "thousands", "units"]),
    names=st.sampled_from([("007", "7"), ("NA", "EU")]),
    cuts=st.lists(st.integers(1, 15), max_size=3, unique=True).map(sorted),
    as_pipe=st.booleans(),
)
def test_any_dialect_in_any_pieces_gives_the_same_rows(tmp_path_factory, marks, dates, style, names, cuts, as_pipe):
    folder, (delimiter, decimal), random = tmp_path_factory.mktemp("dialect"), marks, np.random.default_rng(0)
    times = pd.date_range(end="2024-05-06 12:00", periods=60, freq="12h").repeat(2)
    clean = pd.DataFrame({"time": times, "sensor": names * 60, "load": random.normal(20, 1, 120).round(1)})
    clean["count"] = random.integers(900, 1100, 120)
    clean.loc[110, "load"] = np.nan
    counts = {
        "plain": str,
        "thousands": lambda n: f"{n:,}".replace(",", "." if decimal == "," else ","),
        "units": lambda n: f"{n} req/s" if n < 1000 else f"{n / 1000:.3f}K req/s".replace(".", decimal),
    }[style]
    written = clean.assign(time=times.strftime(dates), count=clean["count"].map(counts))
    header, *rows = written.to_csv(index=False, sep=delimiter, decimal=decimal).splitlines()
    (folder / "train.csv").write_text("\n".join([header, *rows[:104]]))
    tab_ncl.detect(folder / "train.csv", detector="Last-3", save=(state := folder / "saved"))
    pieces = [piece.tolist() for piece in np.split(np.array(rows[104:]), cuts)]
    if as_pipe:
        found = [piped(encoded([header, *map("\n".join, pieces)]), load=state)]
    else:
        found = []
        for piece in pieces:
            (folder / "new.csv").write_text("\n".join([header, *piece]))
            found.append(tab_ncl.detect(folder / "new.csv", load=state, save=state))
    expected = tab_ncl.detect(clean, detector="Last-3", train_size=52)[104:]
    for column in ("sensor", "flag", "score"):
        assert pd.concat(found)[column].tolist() == pytest.approx(expected[column].tolist())
