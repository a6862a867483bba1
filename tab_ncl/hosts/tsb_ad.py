"""Our detectors inside TSB-AD.

python -m tab_ncl.hosts.tsb_ad Run_Detector_U.py --AD_Name Chronos+NCL [its other flags] [--set KEY=VALUE ...]
"""

import runpy
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tab_ncl.catalog.registry import create, detector_specs
from tab_ncl.catalog.tsb_ad import identifier, tsb_ad_specs
from tab_ncl.errors import describe, require_tsb_ad
from tab_ncl.settings import parse_assignments

require_tsb_ad("Running inside TSB-AD")
from TSB_AD import HP_list, model_wrapper  # noqa: E402

_PUBLISHED_SETTINGS = (HP_list.Optimal_Uni_algo_HP_dict, HP_list.Optimal_Multi_algo_HP_dict)
_their_dispatcher = model_wrapper.run_Semisupervise_AD
_ours: dict[str, str] = {}


def register() -> None:
    """Make `run_Semisupervise_AD` and TSB-AD's runner scripts know every detector, as `Chronos+NCL` or `Chronos_NCL`.

    TSB-AD's own `Chronos` and `TimesFM` stay its own; ours are `TabNCL_Chronos` and `TabNCL_TimesFM`.
    """
    theirs = set(tsb_ad_specs())
    for spec in detector_specs():
        for alias in sorted({spec.name, identifier(spec.name)} - theirs - set(_ours)):
            _ours[alias] = spec.name
            setattr(model_wrapper, f"run_{alias}", partial(_run_and_report, spec.name))
            model_wrapper.Semisupervise_AD_Pool.append(alias)
            for published in _PUBLISHED_SETTINGS:
                published.setdefault(alias, {})
    model_wrapper.run_Semisupervise_AD = _dispatch


def _run(name: str, train: np.ndarray, values: np.ndarray, **settings: Any) -> np.ndarray:
    return create(name, **settings).fit(train).decision_function(values)


def _run_and_report(name: str, train: np.ndarray, values: np.ndarray, **settings: Any) -> np.ndarray:
    """For callers that imported TSB-AD's dispatcher before `register`: it turns any error into "not defined"."""
    try:
        return _run(name, train, values, **settings)
    except Exception as error:
        print(f"{name} failed: {describe(error)}", file=sys.stderr)
        raise


def _dispatch(model_name: str, data_train: np.ndarray, data_test: np.ndarray, **settings: Any) -> Any:
    if model_name in _ours:
        return _run(_ours[model_name], data_train, data_test, **settings)
    return _their_dispatcher(model_name, data_train, data_test, **settings)


def main(argv: Sequence[str] | None = None) -> None:
    """Register our detectors, and then run one of TSB-AD's scripts with the arguments that are not ours."""
    parser = ArgumentParser(description="Run one of TSB-AD's scripts, unmodified, with our detectors registered.")
    parser.add_argument("script", help="the path of Run_Detector_U.py or Run_Detector_M.py")
    parser.add_argument("--AD_Name", required=True)
    parser.add_argument("--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE")
    arguments, theirs = parser.parse_known_args(argv)
    register()
    if arguments.AD_Name in _ours:
        for published in _PUBLISHED_SETTINGS:
            published[arguments.AD_Name] = parse_assignments(arguments.set)
    sys.argv = [arguments.script, "--AD_Name", arguments.AD_Name, *theirs]
    runpy.run_path(arguments.script, run_name="__main__")


if __name__ == "__main__":
    main()
