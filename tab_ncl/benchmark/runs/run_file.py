"""Reading a run file, within limits that keep a mistake from hanging the command."""

from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from tab_ncl.errors import TabNclError, describe

# Each limit is far above what a real run file needs.
MAX_BYTES = 1_000_000
MAX_NESTING = 10
MAX_EXPANDED_ITEMS = 100_000


class _Loader(yaml.SafeLoader):
    """A YAML loader that refuses a repeated key. PyYAML's own lets the last one win, and drops the others unseen."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        twice = [key for key, count in Counter(keys).items() if count > 1]
        if twice:
            raise yaml.YAMLError(f"the key {twice[0]!r} is given twice; join the two into one")
        return node


def read_run_file(path: Path) -> Any:
    """Return what a YAML run file holds, as plain lists and dictionaries."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TabNclError(f"The run file {path} is larger than the limit of {MAX_BYTES:,} bytes.")
        content = path.read_bytes()
        _check_size(content, path)
        return yaml.load(content, _Loader)
    except (OSError, yaml.YAMLError) as error:
        raise TabNclError(f"The run file {path} cannot be read: {describe(error)}") from error


def _check_size(content: bytes, path: Path) -> None:
    """Refuse a run file that is too deep or too large.

    The items are counted on the parser's stream of events, before anything is built. A YAML alias counts as all the
    items that it stands for.
    """
    items = 0
    sizes = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(content, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, items))
            sizes[event.anchor] = MAX_EXPANDED_ITEMS  # until it closes: an alias inside it would never end
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = items - before
        if isinstance(event, yaml.AliasEvent):
            items += sizes.get(event.anchor, 1)
        else:
            items += 1
        if len(opened) > MAX_NESTING:
            raise TabNclError(f"The run file {path} is nested deeper than the limit of {MAX_NESTING} levels.")
        if items > MAX_EXPANDED_ITEMS:
            raise TabNclError(
                f"With its aliases expanded, the run file {path} passes the limit of {MAX_EXPANDED_ITEMS:,} items."
            )
