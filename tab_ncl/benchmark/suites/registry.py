"""From a name to a suite."""

from pathlib import Path

from tab_ncl.benchmark.suites.base import Suite
from tab_ncl.benchmark.suites.demo import Demo
from tab_ncl.benchmark.suites.folder import Folder
from tab_ncl.benchmark.suites.tab import Tab
from tab_ncl.benchmark.suites.tsb_ad import TsbAd
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.reading.options import ReadOptions

SUITES: dict[str, Suite] = {
    suite.name: suite
    for suite in (
        Demo(),
        Tab(),
        TsbAd("tsb-ad-u", "TSB-AD-U"),
        TsbAd("tsb-ad-u-tuning", "TSB-AD-U", tunes_for="tsb-ad-u"),
        TsbAd("tsb-ad-m", "TSB-AD-M"),
        TsbAd("tsb-ad-m-tuning", "TSB-AD-M", tunes_for="tsb-ad-m"),
    )
}


def protocol_of(name: str) -> Suite | type[Suite]:
    """What decides the metrics and the averaging of rows whose suite is `name`."""
    return SUITES.get(name, Folder)


def find_suite(
    name: str, train_size: float | None = None, reading: ReadOptions | None = None, out: Path | None = None
) -> Suite:
    """`train_size` and `reading` are for a folder, in which nothing under `out` is a series."""
    if name.lower() in SUITES:
        if train_size is not None:
            raise TabNclError(f"{name} has its own split; --train-size is for a folder of your own files.")
        if reading not in (None, ReadOptions()):
            raise TabNclError(f"{name} has its own layout; the column options are for a folder of your own files.")
        return SUITES[name.lower()]
    if Path(name).expanduser().is_dir():
        return Folder(Path(name).expanduser(), train_size, reading, out)
    raise TabNclError(f"{name!r} is neither a suite nor a folder. {suggest(name, SUITES)}")
