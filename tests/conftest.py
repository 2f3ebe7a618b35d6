"""Fixtures for the black-box tests, which run the real executables in a scratch folder."""

import functools
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

BIN = Path(os.environ.get("COLDFIELD_BIN", Path(__file__).parents[1] / "build" / "bin")).resolve()


class Tools:
    """Runs command lines in one folder, on one device."""

    def __init__(self, folder, device="cpu"):
        self.folder = folder
        self.device = device

    def command(self, line, *more):
        """Splits `line` at blanks; `more` holds arguments that contain some."""
        name, *arguments = [*line.split(), *map(str, more)]
        device = [] if "--device" in arguments else ["--device", self.device]
        return [str(BIN / name), *arguments, *device]

    def call(self, line, *more, **options):
        return subprocess.run(
            self.command(line, *more), cwd=self.folder, capture_output=True, text=True, check=False, **options
        )

    def __call__(self, line, *more, **options):
        done = self.call(line, *more, **options)
        assert done.returncode == 0, done.stderr
        return done

    def fails(self, line, *more, says, keeps=(), **options):
        """Asserts a clean failure whose message has `says`, and which adds only the files in `keeps`."""
        before = {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}
        done = self.call(line, *more, **options)
        assert done.returncode in (1, 2), done.stderr
        for text in [says] if isinstance(says, str) else says:
            assert text in done.stderr
        after = {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}
        for name in keeps:
            before.pop(name, None)
            after.pop(name)
        assert after == before
        return done


@functools.cache
def gpu_absence():
    with tempfile.TemporaryDirectory() as folder:
        return Tools(folder, "gpu").call("gen-grid --points 4 --length 1 -o grid.h5").stderr


@pytest.fixture
def run(tmp_path):
    """The tools, on the CPU."""
    return Tools(tmp_path)


@pytest.fixture
def gpu(tmp_path):
    """The tools, on the GPU; skipped where there is none."""
    if "no usable GPU" in gpu_absence():
        pytest.skip("no GPU")
    return Tools(tmp_path, "gpu")


@pytest.fixture(params=["cpu", "gpu"])
def on_device(request):
    """The tools, once on each device."""
    return request.getfixturevalue("run" if request.param == "cpu" else "gpu")
