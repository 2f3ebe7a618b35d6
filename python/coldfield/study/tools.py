"""Finds a stage's tool or script, and learns its options."""

import functools
import os
import re
import shutil
from pathlib import Path

from coldfield.study.model import ROOT, StudyError, suggestion
from coldfield.study.process import is_own_tool, is_script, output_of

# In --help: an option that takes a file, and the rest of its line.
FILE_OPTION = re.compile(r"^ +--([\w-]+) (?:I=)?(?:FILE|IMAGE|CSV)\b(.*)", re.MULTILINE)


def put_first(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


def find_tools() -> list[str]:
    """Puts the tools first on PATH and this package first on PYTHONPATH, and lists the tools."""
    own = ROOT / "build" / "bin" if (ROOT / "CMakeLists.txt").exists() else ROOT.parents[1] / "bin"
    folder = Path(os.environ.get("COLDFIELD_BIN", own)).resolve()
    # Moving /usr/bin forward would hide the user's own programs.
    if Path(shutil.which("gen-grid") or "/").parent.resolve() != folder:
        put_first("PATH", folder)
    put_first("PYTHONPATH", ROOT / "python")
    return [path.name for path in folder.glob("*") if not path.name.startswith(("bench-", "coldfield-"))]


def check_script(path: Path) -> None:
    """The system's own messages for these faults name neither the cause nor the cure."""
    try:
        with path.open("rb") as file:
            first = file.readline(4096)
    except OSError as error:
        raise StudyError(f"cannot read '{path}': {error.strerror}") from None
    if not os.access(path, os.X_OK):
        raise StudyError(f"'{path}' is not executable; run chmod +x on it")
    if first.startswith(b"\x7fELF"):
        return
    if not first.startswith(b"#!") or not (words := first[2:].split()):
        raise StudyError(
            f"'{path}' names no interpreter; start it with a line such as #!/usr/bin/env python3"
        )
    if first.endswith(b"\r\n"):
        raise StudyError(f"'{path}' has Windows line ends; convert it, as with dos2unix")
    if not os.access(words[0], os.X_OK):
        raise StudyError(f"'{path}' needs {os.fsdecode(words[0])}, which is not here; change its first line")


def located(tool: str, config_folder: Path, tools: list[str]) -> str:
    """The first word of the tool's command. A script's is the same however the config's path was written."""
    if not is_script(tool):
        if shutil.which(tool):
            return tool
        cure = suggestion(tool, tools) if tools else "run `make`, or set COLDFIELD_BIN"
        if "." in tool or os.path.isfile(config_folder / tool):  # noqa: PTH113 (Path raises for a long name)
            cure = f"for a script beside the config, write ./{tool}"
        raise StudyError(f"there is no tool '{tool}'; {cure}")
    path = config_folder / os.path.expanduser(tool)  # noqa: PTH111 (Path raises for an unknown user)
    if not os.path.isfile(path):  # noqa: PTH113
        raise StudyError(f"there is no script '{tool}'; its path starts from {config_folder.resolve()}")
    path = path.parent.resolve() / path.name
    check_script(path)
    return str(path) if tool.startswith(("/", "~")) else f"./{os.path.relpath(path)}"


@functools.cache
def help_of(tool: str) -> str:
    """Empty for a tool that cannot be asked."""
    done = output_of(tool, "--help") if is_own_tool(tool) else None
    return done.stdout if done else ""


def options_of(tool: str) -> set[str]:
    return set(re.findall(r"--([a-zA-Z][\w-]*)", help_of(tool)))


def file_options_of(tool: str) -> set[str]:
    """Those that name a file to read."""
    return {name for name, rest in FILE_OPTION.findall(help_of(tool)) if "write" not in rest.lower()}
