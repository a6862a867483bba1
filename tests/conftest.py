import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from tab_ncl.adapters.spec import adapters
from tab_ncl.backbones.spec import backbone_specs
from tab_ncl.benchmark.metrics.registry import registered_metrics
from tab_ncl.benchmark.suites.registry import registered_suites
from tab_ncl.catalog.registry import standalone_specs
from tab_ncl.cli import main
from tab_ncl.cli import tsb_run as tsb_run_command
from tests.helpers import ROOT
from tests.toys import ENTRY_POINTS

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def surroundings(tmp_path_factory):
    """Install the toy plugins, here and for subprocesses, and keep away from the user's cache and data."""
    site = tmp_path_factory.mktemp("site")
    (site / "toys-0.dist-info").mkdir()
    (site / "toys-0.dist-info" / "METADATA").write_text("Name: toys\nVersion: 0\n")
    (site / "toys-0.dist-info" / "entry_points.txt").write_text(ENTRY_POINTS)
    (site / "tests").symlink_to(ROOT / "tests")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", str(site))
        patch.setenv("TAB_NCL_CACHE", str(tmp_path_factory.mktemp("features")))
        patch.setenv("TAB_NCL_DATA", str(tmp_path_factory.mktemp("data")))
        # On a busy machine, threads spin while they wait for each other, and the tests take many times as long.
        patch.setenv("OMP_NUM_THREADS", "1")
        torch.set_num_threads(1)
        backbone_specs.cache_clear()
        adapters.cache_clear()
        standalone_specs.cache_clear()
        registered_metrics.cache_clear()
        registered_suites.cache_clear()
        yield


def _in_process(entry, capsys):
    def call(*arguments):
        code = entry(list(map(str, arguments)))
        return subprocess.CompletedProcess(arguments, code, *capsys.readouterr())

    return call


@pytest.fixture
def cli(capsys):
    return _in_process(main.main, capsys)


@pytest.fixture
def tsb_run(capsys, monkeypatch, tmp_path):
    """`tsb-run` with its jobs in this process, which saves starting workers. tests/benchmark/runs starts real ones."""
    from tab_ncl.benchmark.runs.worker import work

    monkeypatch.setattr(
        "tab_ncl.benchmark.runs.execution.run_locally", lambda jobs, *_: ((job, work(job)) for job in jobs)
    )
    monkeypatch.chdir(tmp_path)
    return _in_process(tsb_run_command.main, capsys)


@pytest.fixture(scope="session")
def real_data(tmp_path_factory):
    """A folder that holds `tab` and `tsb-ad` with some real series."""
    if given := os.environ.get("TAB_NCL_TEST_DATA"):
        return Path(given)
    unpack = ROOT.parent / "shared" / "data" / "unpack.py"
    if not unpack.exists():
        pytest.skip("no real series: set TAB_NCL_TEST_DATA to a folder that `tab-ncl fetch` filled")
    folder = tmp_path_factory.mktemp("real")
    subprocess.run([sys.executable, unpack, folder, "NAB", "MSL"], check=True, capture_output=True)
    return folder


@pytest.fixture
def checkout():
    """Finds a clone of another project in the folder that TAB_NCL_CHECKOUTS names."""

    def find(name):
        path = Path(os.environ.get("TAB_NCL_CHECKOUTS", ""), name).resolve()
        if not os.environ.get("TAB_NCL_CHECKOUTS") or not path.is_dir():
            pytest.skip(f"needs a clone of {name} in the folder that TAB_NCL_CHECKOUTS names")
        return path

    return find
