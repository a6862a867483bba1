"""`tab-ncl list`."""

from argparse import Namespace

from tab_ncl.backbones.spec import backbone_specs
from tab_ncl.benchmark.metrics.registry import registered_metrics
from tab_ncl.benchmark.suites.registry import registered_suites
from tab_ncl.catalog.family import family
from tab_ncl.catalog.registry import find_detector, standalone_specs, suites_own_specs
from tab_ncl.cli.output import show_table
from tab_ncl.errors import TSB_AD_INSTALL


def show(arguments: Namespace) -> None:
    if arguments.name:
        _show_settings(arguments.name)
        return
    backbones = backbone_specs().values()
    show_table(
        ("backbone", "task", "checkpoint", "licence", "verified with", "installed"),
        (
            (
                spec.name,
                spec.task,
                spec.checkpoint or (f"yours, from {spec.repository}" if spec.repository else "none"),
                spec.licence,
                spec.verified,
                "yes" if spec.installed else f"no: {spec.install_command}",
            )
            for spec in backbones
        ),
    )
    print()
    example = family(next((spec for spec in backbones if spec.installed), next(iter(backbones))))
    show_table(("detector", "score"), ((spec.name, spec.summary) for spec in [*example, *standalone_specs()]))
    adapted = ", ".join(f"{spec.name}+NCL" for spec in backbones)
    print(f"\nEvery backbone has the same variants as {example[0].name}: {adapted}, and so on.")
    of_tsb_ad, of_tab = (sorted(spec.name for spec in specs.values()) for specs in suites_own_specs().values())
    print(f"\nTSB-AD's own: {', '.join(of_tsb_ad)}." if of_tsb_ad else f"\nTSB-AD is not installed. {TSB_AD_INSTALL}")
    print(f"\nTAB's own, from your clone of it (--set checkout=DIR): {', '.join(of_tab)}.")
    print("\nSome of the suites' own need further packages, weights or a GPU, and say so when they run.")
    print(f"\nSuites: {', '.join(registered_suites())}, or a folder of labelled files.")
    print(f"\nMetrics that any suite can be given with --metric: {', '.join(registered_metrics())}.")


def _show_settings(name: str) -> None:
    spec = find_detector(name)
    print(f"{spec.name}: {spec.summary}")
    if spec.settings:
        show_table(
            ("setting", "default", "meaning"),
            (
                (
                    key,
                    str(setting.default),
                    f"{setting.help} ({', '.join(setting.choices)})" if setting.choices else setting.help,
                )
                for key, setting in spec.settings.items()
            ),
        )
