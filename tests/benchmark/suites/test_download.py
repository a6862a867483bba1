import errno
import io
import time
from http.server import BaseHTTPRequestHandler
from unittest.mock import patch
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from tab_ncl.benchmark.suites.base import manifest
from tests.helpers import serving, wave, write_long

SHORTEST = manifest("tsb-ad-u").nsmallest(2, "length")[["file_name", "length"]]
FIRST, SECOND = SHORTEST["file_name"]


def series(length):
    return pd.DataFrame({"Data": wave(length), "Label": (np.arange(length) == length - 9).astype(int)}).to_csv(
        index=False
    )


def zipped(members):
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


GOOD = {f"any/depth/{name}": series(length) for name, length in SHORTEST.to_numpy()}


@pytest.fixture
def fetch(cli, tmp_path, monkeypatch):
    """Fetches from a local server that sends `content`, with each of `troubles` in one answer in turn."""
    monkeypatch.setenv("TAB_NCL_DATA", str(tmp_path / "data"))

    monkeypatch.setattr("tab_ncl.benchmark.suites.download.RETRIES", 2)
    monkeypatch.setattr("tab_ncl.benchmark.suites.download.TIMEOUT_SECONDS", 1)

    class Handler(BaseHTTPRequestHandler):
        content, troubles, ranges = b"", (), True

        def do_GET(self):
            trouble, *Handler.troubles = self.troubles or [None]
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * self.ranges
            self.send_response(503 if trouble == "busy" else 206 if start else 200)
            self.send_header("Content-Length", str(len(self.content) - start))
            self.send_header("Content-Range", f"bytes {start}-{len(self.content) - 1}/{len(self.content)}")
            self.end_headers()
            self.wfile.write(self.content[start : len(self.content) // 2 if trouble else None])
            time.sleep(1.5 * (trouble == "stall"))

    with serving(Handler) as address:

        def call(content, suite="tsb-ad-u", troubles=(), ranges=True):
            Handler.content, Handler.troubles, Handler.ranges = content, troubles, ranges
            return cli("fetch", suite, "--url", f"{address}/archive.zip")

        yield call


def stored(tmp_path):
    return sorted(path.name for path in tmp_path.rglob("*.csv"))


def test_tsb_run_finds_what_was_fetched(fetch, tsb_run):
    assert "Stored 2 of 350" in fetch(zipped(GOOD | {"README": "ignored"})).stdout
    assert "found 2 of 350" in tsb_run("--suite", "tsb-ad-u", "--detector", "Last-1").stderr


def test_tabs_archive(fetch, tsb_run, tmp_path):
    name, _, train, length = manifest("tab").query("dataset == 'NAB'").iloc[0]
    write_long(tmp_path / "long", wave(length), np.arange(length) == length - 9)
    meta = f"file_name,dataset_name,train_lens\n{name},NAB,{train}\n"
    assert (
        fetch(zipped({"x/DETECT_META.csv": meta, f"y/{name}": (tmp_path / "long").read_text()}), "tab").returncode == 0
    )
    assert "found 1 of 361" in tsb_run("--suite", "tab", "--detector", "Last-1").stderr


@pytest.mark.parametrize("ranges", [True, False])
def test_an_interrupted_transfer_stores_nothing_and_can_be_resumed(ranges, fetch, tmp_path):
    content = zipped(GOOD | {"padding": "x" * 3_000_000})
    assert fetch(content, troubles=["cut"] * 9, ranges=ranges).returncode == 2
    assert not stored(tmp_path)
    assert "run this again" in fetch(content, troubles=["busy"] * 3).stderr
    assert fetch(content, troubles=["stall"], ranges=ranges).returncode == 0
    assert stored(tmp_path) == sorted([FIRST, SECOND])
    assert not list(tmp_path.rglob("download-*"))


def test_a_complete_download_outlives_a_full_disk(fetch, tmp_path):
    with patch("shutil.copyfileobj", side_effect=OSError(errno.ENOSPC, "No space left on device")):
        assert "is kept" in fetch(zipped(GOOD)).stderr
    assert fetch(b"the server is not asked again").returncode == 0
    assert len(stored(tmp_path)) == 2


def test_a_file_with_another_digest_is_named_and_the_real_one_is_not(fetch, real_data):
    real = next((real_data / "tsb-ad/TSB-AD-U").glob("001_NAB*"))
    said = fetch(zipped({real.name: real.read_bytes(), "other.csv": ""})).stderr
    assert "differs" not in said
    assert f"{real.name} differs" in fetch(zipped({real.name: real.read_bytes().replace(b"4", b"5")})).stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>Sign in</html>", "not a complete zip"),
        (zipped({"holiday.csv": "1"}), "not the archive of tsb-ad-u"),
        (zipped(GOOD | {"../../escaped.csv": "1"}), "escapes"),
        (zipped(GOOD).replace(b"Data,Label", b"Dada,Label"), "damaged"),
    ],
    ids=["page", "other", "escape", "damaged"],
)
def test_a_wrong_file_stores_nothing(content, message, fetch, tmp_path):
    result = fetch(content)
    assert result.returncode == 2
    assert message in result.stderr
    assert not stored(tmp_path)


def test_a_series_that_differs_from_the_manifest_is_left_out(fetch, tmp_path):
    result = fetch(zipped(GOOD | {f"any/depth/{FIRST}": series(77)}))
    assert result.returncode == 1
    assert "77 points" in result.stderr
    assert stored(tmp_path) == [SECOND]
