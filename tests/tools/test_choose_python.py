"""scripts/choose-python takes an environment by its folder names only where they meet the requirements."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "choose-python"


@pytest.mark.parametrize(
    ("python", "package", "wanted", "taken"),
    [
        ("3.11", "some_thing-3.10.0rc1", ["some-thing"], True),
        ("3.11", "some_thing-3.9", ["some-thing"], True),
        ("3.11", "some_thing-3.8.12", ["some-thing"], False),
        ("3.11", "some_thing-4.0.0", ["some-thing"], False),
        ("3.11", "some_thing_else-3.9", ["some-thing"], False),
        ("3.10", "some_thing-3.9", ["some-thing"], False),
        ("3.11", "some_thing-3.9", [], False),
    ],
)
def test_versions_are_read_from_folder_names(python, package, wanted, taken, tmp_path):
    venv = tmp_path / ".venv"
    (venv / f"lib/python{python}/site-packages/{package}.dist-info").mkdir(parents=True)
    for folder in (venv / "bin", tmp_path / "scripts", tmp_path / "requirements"):
        folder.mkdir()
    (venv / "pyvenv.cfg").touch()
    (venv / "bin/python").symlink_to(shutil.which("false"))
    (tmp_path / "requirements/run.txt").write_text("# A note\nsome-thing>=3.9,<4  # why\nother>=1,<2\n")
    settings = {"PATH": os.defpath, "HOME": str(tmp_path), "COLDFIELD_NO_INSTALL": "1"}
    command = ["bash", shutil.copy(SCRIPT, tmp_path / "scripts"), *wanted]
    done = subprocess.run(command, env=settings, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == ((0, f"{venv}/bin/python\n") if taken else (1, ""))
