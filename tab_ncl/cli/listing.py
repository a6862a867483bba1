"""`tab-ncl list`."""

from argparse import Namespace

from tab_ncl.backbones.spec import BackboneSpec, backbone_specs
from tab_ncl.benchmark.metrics.registry import registered_metrics
from tab_ncl.benchmark.suites.registry import registered_suites
from tab_ncl.catalog.family import family
from tab_ncl.catalog.registry import TAB_PREFIX, TSB_AD_PREFIX, find_detector, standalone_specs, suites_own_specs
from tab_ncl.cli.output import show_table
from tab_ncl.errors import TSB_AD_INSTALL


def show(arguments: Namespace) -> None:
    """Print the settings of the named detector, or else all that is installed."""
    if arguments.name:
        _show_settings(arguments.name)
        return
    backbones = list(backbone_specs().values())
    _show_backbones(backbones)
    print()
    _show_our_detectors(backbones)
    _show_the_benchmarks_detectors()
    print(f"\nSuites: {', '.join(registered_suites())}, or a folder of labelled files.")
    print(f"\nMetrics that any suite can be given with --metric: {', '.join(registered_metrics())}.")


def _show_backbones(backbones: list[BackboneSpec]) -> None:
    rows = []
    for spec in backbones:
        installed = "yes" if spec.installed else f"no: {spec.install_command}"
        rows.append((spec.name, spec.task, _checkpoint_of(spec), spec.licence, spec.verified, installed))
    show_table(("backbone", "task", "checkpoint", "licence", "verified with", "installed"), rows)


def _checkpoint_of(spec: BackboneSpec) -> str:
    if spec.checkpoint:
        return spec.checkpoint
    if spec.repository:
        return f"yours, from {spec.repository}"
    return "none"


def _show_our_detectors(backbones: list[BackboneSpec]) -> None:
    """Print the detectors of one backbone, as an example of every backbone's, and those that need no backbone."""
    installed = [spec for spec in backbones if spec.installed]
    example = family((installed or backbones)[0])
    show_table(("detector", "score"), [(spec.name, spec.summary) for spec in [*example, *standalone_specs()]])
    adapted = ", ".join(f"{spec.name}+NCL" for spec in backbones)
    print(f"\nEvery backbone has the same variants as {example[0].name}: {adapted}, and so on.")


def _show_the_benchmarks_detectors() -> None:
    specs = suites_own_specs()
    of_tsb_ad = sorted(spec.name for spec in specs[TSB_AD_PREFIX].values())
    of_tab = sorted(spec.name for spec in specs[TAB_PREFIX].values())
    if of_tsb_ad:
        print(f"\nTSB-AD's own: {', '.join(of_tsb_ad)}.")
    else:
        print(f"\nTSB-AD is not installed. {TSB_AD_INSTALL}")
    print(f"\nTAB's own, from your clone of it (--set checkout=DIR): {', '.join(of_tab)}.")
    print("\nSome of the suites' own need further packages, weights or a GPU, and say so when they run.")


def _show_settings(name: str) -> None:
    spec = find_detector(name)
    print(f"{spec.name}: {spec.summary}")
    rows = []
    for key, setting in spec.settings.items():
        meaning = setting.help
        if setting.choices:
            meaning += f" ({', '.join(setting.choices)})"
        rows.append((key, str(setting.default), meaning))
    if rows:
        show_table(("setting", "default", "meaning"), rows)
