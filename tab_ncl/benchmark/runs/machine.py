"""What a row says about where it was computed. It never holds the name of a host or a user."""

import platform
import re
import shutil
from functools import cache
from importlib.metadata import version
from pathlib import Path
from subprocess import run


@cache
def software() -> str:
    """Return the versions of tab-ncl and torch, with the commit when running from a clone."""
    ours = version("tab-ncl")
    root = Path(__file__).parents[3]
    if (root / ".git").exists() and shutil.which("git"):
        command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--exclude=*"]
        commit = run(command, capture_output=True, text=True, check=False).stdout.strip()
        if commit:
            ours += f"+{commit}"
    return f"tab-ncl {ours} torch {version('torch')}"


@cache
def machine() -> str:
    """Return the kind of processor and the system. Times can be compared only within one of these."""
    processor = platform.processor() or platform.machine()
    details = Path("/proc/cpuinfo")  # on Linux, `platform` does not know the model
    if details.is_file():
        model = re.search(r"model name\s*: (.*)", details.read_text())
        if model:
            processor = model[1]
    return f"{processor} ({platform.system()})"
