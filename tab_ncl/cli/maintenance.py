"""`tab-ncl fetch`, `cache`, `check-backbone` and `check-adapter`."""

from argparse import Namespace

import tab_ncl
from tab_ncl.backbones.cache import DEFAULT_GIGABYTES, FeatureCache, default_folder
from tab_ncl.backbones.spec import find_backbone
from tab_ncl.catalog.family import weight_settings
from tab_ncl.cli.output import note, show_table
from tab_ncl.settings import parse_assignments, resolve


def fetch(arguments: Namespace) -> int:
    from tab_ncl.benchmark.suites import download

    fetched = download.fetch(arguments.suite, arguments.url, arguments.data)
    for name, problem in sorted(fetched.rejected.items()):
        note(f"Left out {name}: {problem}")
    for name in sorted(fetched.differing):
        note(f"Warning: {name} differs from the manifest's digest, so results on it may not match the committed rows.")
    if fetched.kept:
        note(f"The download is kept as {fetched.kept}.")
    print(f"Stored {fetched.stored} of {fetched.wanted} series of {arguments.suite} in {fetched.folder}.")
    return 1 if fetched.rejected else 0


def cache(arguments: Namespace) -> None:
    features = FeatureCache(arguments.cache_dir or default_folder())
    if arguments.action == "clear":
        features.clear()
    sizes = [path.stat().st_size for path in features.entries()]
    print(f"{features.folder}: {len(sizes):,} entries, {sum(sizes):,} bytes (default budget {DEFAULT_GIGABYTES:g} GB)")


def check_backbone(arguments: Namespace) -> int:
    from tab_ncl.backbones.check import run_checks

    spec = find_backbone(arguments.name)
    settings = resolve(spec.name, weight_settings(spec), parse_assignments(arguments.settings))
    return _report(spec.name, run_checks(spec, arguments.device, settings, bool(arguments.debug)))


def check_adapter(arguments: Namespace) -> int:
    settings = parse_assignments(arguments.settings) | {"device": arguments.device}
    return _report(arguments.name, tab_ncl.check_adapter(arguments.name, settings, bool(arguments.debug)))


def _report(subject: str, problems: dict[str, str]) -> int:
    """Print each check with its problem, which is empty if it passed. Return the exit code."""
    rows = [(name, f"FAILED: {problem}" if problem else "passed") for name, problem in problems.items()]
    show_table((subject, "result"), rows)
    return 1 if any(problems.values()) else 0
