"""The library as its documentation shows it."""

import doctest
import inspect
import subprocess
import sys

import pytest

import tab_ncl
from tab_ncl.detectors import Detector

FUNCTIONS = [getattr(tab_ncl, name) for name in tab_ncl.__all__ if name != "TabNclError"] + [Detector.stream]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_each_function_documents_its_parameters_and_its_example_runs(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [name for name in inspect.signature(function).parameters if f" {name}:" not in function.__doc__] in (
        [],
        ["self"],
    )
    (example,) = doctest.DocTestFinder().find(function, globs={})
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted
    assert not outcome.failed


def test_run_works_in_a_plain_script_with_a_detector_that_is_defined_there(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, tab_ncl\nprint('started')\nbefore = dict(os.environ)\n"
        "def size(values):\n    return abs(values).max(1)\n"
        "rows = tab_ncl.run([size, 'Last-1'], jobs=2)\nprint(set(rows.status), len(rows), before == dict(os.environ))\n"
    )
    for command in (["script.py"], ["-c", (tmp_path / "script.py").read_text()]):  # as in a notebook, there is no file
        result = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, text=True)
        assert result.stdout == "started\n{'ok'} 10 True\n", result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["script.py"]


def test_a_list_for_a_setting_of_one_text_is_refused():
    with pytest.raises(tab_ncl.TabNclError, match="checkpoint takes one value"):
        tab_ncl.create("Chronos", checkpoint=["a", "b"])
