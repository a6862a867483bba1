"""What MkDocs adds to the pages in docs/: the files beside that folder, the notebooks, and the generated reference."""

import json
import re
from argparse import _SubParsersAction
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

import tab_ncl
from tab_ncl.backbones.spec import backbone_specs
from tab_ncl.benchmark.results.formats import escape_markdown, markdown_lines
from tab_ncl.catalog.family import family
from tab_ncl.catalog.registry import standalone_specs
from tab_ncl.cli import main, tsb_run

ROOT = Path(__file__).parents[1]
ROOT_PAGES = {"README.md": "index.md", "CHANGELOG.md": "CHANGELOG.md", "CONTRIBUTING.md": "CONTRIBUTING.md"}
BOARD_FILES = ("*/tables.md", "*/audit/audit.md", "*/audit/*.png", "*/against-controls.csv", "*/crossed-readings.csv")
PUBLIC_CLASSES = {
    "Detectors": ["detectors.base.Detector", "detectors.stream.Stream", "detectors.spec.DetectorSpec"],
    "Writing a method": ["detectors.method.Method", "detectors.method.Scores", "detectors.rows.Rows"],
    "Backbones": ["backbones.spec.BackboneSpec", "backbones.spec.Source", "backbones.base.Backbone"],
    "Adapters": ["adapters.spec.Adapter", "adapters.readout.Readout"],
    "Metrics and suites": [f"benchmark.{name}" for name in ("Metric", "Protocol", "Suite", "Entry", "Series")],
}


def on_files(files: Files, config: Any) -> Files:
    pages = {name: (ROOT / source).read_text(encoding="utf-8") for source, name in ROOT_PAGES.items()}
    pages |= {"reference/python.md": _python(), "reference/commands.md": _commands()}
    pages["reference/settings.md"] = _settings()
    for notebook in ROOT.glob("docs/tutorials/*.ipynb"):
        pages[f"tutorials/{notebook.stem}.md"] = _as_page(notebook)
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    for pattern in BOARD_FILES:
        for path in ROOT.glob(f"leaderboards/{pattern}"):
            files.append(File.generated(config, path.relative_to(ROOT).as_posix(), abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Turn the links that work in the repository into those of the site, where docs/ and its parent are one folder."""
    markdown = re.sub(r"\]\((docs/|\.\./(?=leaderboards/|README|CHANGELOG|CONTRIBUTING))", "](", markdown)
    return markdown.replace("](README.md", "](index.md").replace(".ipynb)", ".md)")


def _as_page(notebook: Path) -> str:
    parts = []
    for cell in json.loads(notebook.read_bytes())["cells"]:
        source = "".join(cell["source"])
        parts.append(source if cell["cell_type"] == "markdown" else f"```python\n{source}\n```")
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            if "image/png" in data:
                parts.append(f"![The figure](data:image/png;base64,{data['image/png'].strip()})")
            else:
                parts.append(f"```text\n{''.join(output.get('text') or data['text/plain']).rstrip()}\n```")
    return "\n\n".join(parts)


def _python() -> str:
    functions = [getattr(tab_ncl, name) for name in tab_ncl.__all__]
    parts = ["# Functions and classes", "## Functions", "Each is imported from `tab_ncl` itself."]
    parts += [f"::: {each.__module__}.{each.__name__}" for each in functions]
    for heading, names in PUBLIC_CLASSES.items():
        parts += [f"## {heading}", *(f"::: tab_ncl.{name}" for name in names)]
    return "\n\n".join(parts)


def _commands() -> str:
    (commands,) = (action for action in main._parser()._actions if isinstance(action, _SubParsersAction))
    parsers = [tsb_run._parser(), *commands.choices.values()]
    return "\n\n".join(["# Commands", *(f"## {each.prog}\n\n```text\n{each.format_help()}```" for each in parsers)])


def _settings() -> str:
    parts = ["# Settings", "Give these with `--set NAME=VALUE`. Chronos stands for every backbone."]
    for spec in (*family(backbone_specs()["Chronos"]), *standalone_specs()):
        rows = [(name, each.default, ", ".join(each.choices), each.help) for name, each in spec.settings.items()]
        cells = [[escape_markdown(str(cell)) for cell in row] for row in rows]
        if cells:
            parts += [
                f"## {spec.name}",
                "\n".join(markdown_lines(["Setting", "Default", "Choices", "Meaning"], *cells)),
            ]
    return "\n\n".join(parts)
