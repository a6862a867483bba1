"""Real worker processes: every way of running gives the same results, whatever dies on the way."""

import math
import os
import signal
import subprocess
from concurrent.futures import Future
from types import SimpleNamespace

import pandas as pd
import pytest

from tab_ncl.benchmark.results.merging import read_results
from tab_ncl.benchmark.runs import cluster as ray_jobs
from tab_ncl.benchmark.runs import local
from tab_ncl.benchmark.runs.options import build_options
from tab_ncl.benchmark.runs.plan import make_plan
from tab_ncl.cli import tsb_run
from tests.helpers import command, executable, untimed, wait_until

RUN = ("--detector", "Toy+NCL", "Troubled", "--seeds", "2")


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    out = tmp_path_factory.mktemp("plain")
    assert command("tsb-run", *RUN, "--jobs", 1, "--no-cache", "--out", out).returncode == 0
    return untimed(out)


def test_a_run_with_real_weights_ends_without_a_warning(tmp_path):
    result = command("tsb-run", "--detector", "Chronos+NCL", "--set", "horizon=64", "--jobs", 1, "--out", tmp_path)
    assert result.returncode == 0
    assert "UserWarning" not in result.stderr


def test_workers_that_start_early_and_get_no_job_leave_quietly(tmp_path):
    arguments = [
        "--detector",
        "Chronos",
        "--set",
        "horizon=64",
        "--series",
        "*spikes*",
        "--jobs",
        "2",
        "--out",
        tmp_path,
    ]
    for stored in (0, 1):
        process = subprocess.Popen([executable("tsb-run"), *arguments], stderr=subprocess.PIPE, start_new_session=True)
        notes = process.communicate()[1].decode()
        assert process.returncode == 0
        assert f"{stored} already stored" in notes
        assert "Warning" not in notes
        assert "Traceback" not in notes
        wait_until(lambda group=process.pid: not running(group))


def test_shards_merge_into_the_same_results(expected, tmp_path, cli):
    for shard in (1, 2):
        assert command("tsb-run", *RUN, "--shard", f"{shard}/2", "--out", tmp_path / str(shard)).returncode == 0
    assert not set(untimed(tmp_path / "1")["series"]) & set(untimed(tmp_path / "2")["series"])
    assert cli("leaderboard", tmp_path / "1", tmp_path / "2", "--out", tmp_path / "all").returncode == 0
    pd.testing.assert_frame_equal(untimed(tmp_path / "all"), expected)


def running(group):
    listed = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True).stdout.splitlines()
    return any(int(pgid) == group and not state.startswith("Z") for pgid, state in map(str.split, listed))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_resuming_after_an_interruption(stop, expected, tmp_path):
    arguments = [executable("tsb-run"), *RUN, "--jobs", "2", "--out", str(tmp_path)]
    process = subprocess.Popen(
        arguments,
        env=os.environ | {"TROUBLE": "hang"},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),  # a background shell ignores it
    )
    wait_until(lambda: len(list(tmp_path.glob("records/*/*/*.json"))) >= 4)
    process.send_signal(stop)
    assert process.wait(30) == (-stop if stop == signal.SIGKILL else 130)
    wait_until(lambda: not running(process.pid))
    assert len(read_results([tmp_path])) == len(list(tmp_path.glob("records/*/*/*.json")))
    resumed = command("tsb-run", *arguments[1:])
    assert resumed.returncode == 0
    assert ", 0 already stored" not in resumed.stderr
    pd.testing.assert_frame_equal(untimed(tmp_path), expected)


def test_a_worker_that_dies_costs_one_series(tmp_path):
    result = command("tsb-run", *RUN, "--jobs", 1, "--out", tmp_path, env=os.environ | {"TROUBLE": "die"})
    rows = untimed(tmp_path)
    assert result.returncode == 1
    assert rows["status"].value_counts().to_dict() == {"ok": 14, "failed": 1}
    assert "worker process died" in "".join(rows["error"])


def test_a_hang_fails_that_detector_alone(tmp_path):
    (tmp_path / "slow.py").write_text("import time\ndef Slow(values):\n    time.sleep(600)\n")
    flags = ("--series", "*spikes*", "--jobs", 1, "--timeout", 0.25, "--out", "r")
    command("tsb-run", "--detector", "slow.py:Slow", "Var-100", *flags, cwd=tmp_path)
    rows = untimed(tmp_path / "r").set_index("detector")
    assert rows["status"].to_dict() == {"Slow": "failed", "Var-100": "ok"}
    assert "--timeout" in rows.loc["Slow", "error"]


@pytest.mark.parametrize(("jobs", "expected_gpus"), [(None, ["3", "5"]), (4, ["3", "5", "3", "5"])])
def test_cuda_jobs_get_a_worker_for_each_gpu(jobs, expected_gpus, monkeypatch):
    class IdleWorker:
        assignment = None
        pool = SimpleNamespace(submit=lambda *_: Future())

        def assign(self, assignment):
            self.assignment = assignment

    monkeypatch.setattr(local, "Worker", IdleWorker)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr("tab_ncl.benchmark.runs.options.cpu_count", lambda: 16)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    pool = local._Pool(local.Limits.of(build_options({"detectors": "Toy", "jobs": jobs})), [])
    waiting = [SimpleNamespace(device=device, owner="") for device in ["cuda"] * 9 + ["cpu"]]
    pool.start_what_fits(waiting)
    gpus = [each.worker.assignment.gpu for each in pool.running.values()]
    assert [gpu for gpu in gpus if gpu] == expected_gpus
    assert jobs or None in gpus


def test_a_ray_cluster_gives_the_same_results_though_a_node_stops(expected, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # makes Ray keep to the loopback address
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or its workers starve on a busy machine
    # Ray asks cloud metadata services where it is even with statistics off; a dead proxy keeps that on this machine.
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    cluster_utils = pytest.importorskip("ray.cluster_utils")
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100_000_000}
    # The node that stalls is the only one to take jobs at first, or a quicker one might take them all.
    head = node | {"num_cpus": 0, "include_dashboard": False}
    cluster = cluster_utils.Cluster(initialize_head=True, head_node_args=head)
    try:
        mark = tmp_path / "stalled"
        stalling = cluster.add_node(**node, env_vars={"STALL_MARK": str(mark)})
        arguments = [*RUN[:3], "Stalling", *RUN[3:], "--ray", cluster.address, "--out", str(tmp_path / "out")]
        process = subprocess.Popen([executable("tsb-run"), *arguments])
        wait_until(mark.exists)
        cluster.add_node(**node)
        cluster.remove_node(stalling, allow_graceful=False)
        assert process.wait(240) == 0
    finally:
        cluster.shutdown()
    rows = untimed(tmp_path / "out")
    assert rows.query("detector == 'Stalling'")["status"].tolist() == ["ok"] * 5
    pd.testing.assert_frame_equal(rows.query("detector != 'Stalling'").reset_index(drop=True), expected)


def test_a_time_limit_keeps_what_is_done_and_the_next_run_goes_on(expected, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:  # time is up as soon as there is a result
        clock = SimpleNamespace(monotonic=lambda: math.inf if any(tmp_path.rglob("records/**/*.json")) else 0)
        patch.setattr("tab_ncl.benchmark.runs.local.time", clock)
        patch.setenv("TROUBLE", "hang")
        assert tsb_run.main([*map(str, RUN), "--time-limit", "60", "--out", str(tmp_path)]) == 3
    assert 0 < len(untimed(tmp_path)) < len(expected)
    assert command("tsb-run", *RUN, "--out", tmp_path).returncode == 0
    # This process runs the checkout, and the commands run what is installed.
    pd.testing.assert_frame_equal(*(rows.drop(columns="software") for rows in (untimed(tmp_path), expected)))


@pytest.mark.parametrize(("given", "device"), [([], "cpu"), ([0], "cuda")])
def test_a_ray_worker_takes_its_device_from_what_it_was_given(given, device, monkeypatch, tmp_path):
    ray = pytest.importorskip("ray")
    flags = {"detectors": "Toy", "series": "*spikes*", "out": tmp_path, "ray": "any", "ray_gpus": 0.5, "device": "cuda"}
    (job,) = make_plan(build_options(flags)).jobs  # on a machine that may have no GPU
    monkeypatch.setattr(ray, "get_gpu_ids", lambda: given)
    monkeypatch.setattr(ray_jobs, "work", lambda job, series: job.tasks[0].params["device"])
    assert ray_jobs.work_on_node(job, None) == device
