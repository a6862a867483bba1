"""An environment of its own for someone else's package, so that it changes nothing here and inherits no secrets.

It is no sandbox: the package can still read this machine's files. Run it where there is nothing to take.
"""

import os
import re
import site
import subprocess
import sys
import venv
from pathlib import Path

from tab_ncl.errors import TabNclError

_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|KEY|AUTH|^ACTIONS_|^GITHUB_|^AWS_|^AZURE_", re.IGNORECASE)
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/\s]*@")
_TSB_RUN = "import sys; from tab_ncl.cli.tsb_run import main; sys.exit(main())"
_LINES_SHOWN = 5


def without_secrets() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if not _SECRET_NAME.search(name) and not _PASSWORD_IN_ADDRESS.search(value)
    }


def python_with(requirement: str, folder: Path) -> Path:
    """Return a Python that has all of this one's packages and, on top of them, the requirement if there is one."""
    if not requirement.strip():
        return Path(sys.executable)
    venv.create(folder, symlinks=os.name != "nt")
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    own_packages = _run([python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]).stdout.strip()
    inherited = [f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages()]
    Path(own_packages, "inherited.pth").write_text("".join(inherited), encoding="utf-8")
    installed = _run([python, "-m", "pip", "install", "--quiet", requirement.strip()])
    if installed.returncode:
        raise TabNclError(f"pip cannot install {requirement}. {_last_lines(installed)}")
    return python


def run_apart(python: Path, run_file: Path) -> str:
    """Run `tsb-run` with that Python, and return the end of what it said."""
    # With -P, the working directory is not on the path, so a clone's files cannot stand in for installed ones.
    return _last_lines(_run([python, "-P", "-c", _TSB_RUN, "--config", run_file]))


def _run(command: list[str | Path]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", env=without_secrets(), check=False)


def _last_lines(done: subprocess.CompletedProcess[str]) -> str:
    return " ".join(done.stderr.strip().splitlines()[-_LINES_SHOWN:])
