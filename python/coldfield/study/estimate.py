"""Estimates a run's time and memory from its grid. The rates are the manual's measured ones."""

import math
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py

from coldfield.plot.units import TIMES
from coldfield.study.model import Run, Study
from coldfield.study.process import is_script, output_of
from coldfield.study.units import CONSTANTS
from coldfield.study.values import as_text, quantity

SECONDS = {"": 1.0} | TIMES
# Tools whose files set the pace, so that a GPU would wait, with their bytes a grid point.
LIGHT_TOOLS = {
    "gen-grid": 0,
    "gen-potential": 32,
    "gen-gauge": 48,
    "init-wfc": 64,
    "analyze-curl": 96,
    "differentiate": 96,
    "gen-harmonics": 96,
    "analyze-ensemble": 96,
    "analyze-lattice": 0,
    "analyze-multipoles": 64,
    "analyze-vortices": 64,
}
# So many of a study's grids are made ahead, to learn their size. The rest count as the largest of those.
MAX_PROBES = 40
START_SECONDS = 0.02


@dataclass(frozen=True)
class Grid:
    points: int
    # The largest kinetic energy over hbar, which sets the default step.
    frequency: float
    # A state carries these on to all that is made from it.
    components: int = 1
    dipolar: bool = False
    open_system: bool = False
    rotates: bool = False

    def after(self, options: dict[str, Any], command: list[str]) -> "Grid":
        """With what a stage's options add."""
        counts = [as_text(options.get(name, 1)).count(",") + 1 for name in ("populations", "atoms")]
        counts.append(sum(word.startswith("--combine=") for word in command))
        return replace(
            self,
            components=max(self.components, *counts),
            dipolar=self.dipolar or bool({"gdd", "dipolar-length"} & options.keys()),
            open_system=self.open_system or bool({"damping", "cutoff", "temperature"} & options.keys()),
            rotates=self.rotates or any(word.startswith(("--gauge=", "--gauge-of=")) for word in command),
        )


@dataclass(frozen=True)
class Cost:
    # On one core, and on an H100. None if unknown, or if the tool gains nothing from a GPU.
    cpu_seconds: float | None
    gpu_seconds: float | None
    size_bytes: float
    light: bool = False


def read_grid(path: str) -> Grid | None:
    try:
        with h5py.File(path, "r", locking=False) as file:
            points, lengths = file.attrs["grid_points"], file.attrs["grid_length"]
            scale = CONSTANTS["hbar"] / float(file.attrs["mass"]) if "mass" in file.attrs else 1
            psi = file.get("psi")
            components = len(psi) if isinstance(psi, h5py.Dataset) and psi.ndim > len(points) else 1
            targets = {str(term.attrs.get("target")) for term in file.get("terms", {}).values()}
    except (OSError, KeyError):
        return None
    squares = sum((math.pi * count / length) ** 2 for count, length in zip(points, lengths, strict=False))
    return Grid(
        math.prod(map(int, points)),
        float(scale * squares / 2),
        components,
        dipolar="gdd" in targets,
        open_system=bool({"damping", "cutoff"} & targets),
        rotates=bool({"Omega", "Ax", "Ay", "Az"} & targets),
    )


def probe_grid(run: Run) -> Grid | None:
    """gen-grid takes milliseconds, and knows its own units and its choice of points."""
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "grid.h5"))
        words = [word for word in run.command if not word.startswith(("--output=", "--device="))]
        output_of(*words, f"--output={path}")
        return read_grid(path)


def number(value: Any) -> float:
    """Raises ValueError for a formula or an unknown unit."""
    parts = quantity(value)
    if parts is None or parts[1] not in SECONDS:
        raise ValueError(value)
    return abs(float(parts[0])) * SECONDS[parts[1]]


def numbers(value: Any) -> list[float]:
    return [number(item) for item in as_text(value).split(",")]


def evolve_cost(options: dict[str, Any], grid: Grid) -> Cost:
    points = grid.points * grid.components
    size = points * (
        (120 if options.get("ground-state") else 88 if grid.open_system else 64) + 232 * grid.dipolar
    )
    try:
        if options.get("ground-state"):
            # An iteration costs about five steps. A gauge field brings vortices, and several starts.
            steps = 5 * (1000 * number(options.get("starts", 8)) if grid.rotates else 50)
        else:
            step = number(options["dt"]) if "dt" in options else 0.6 * math.pi / grid.frequency
            factor = 5 if as_text(options.get("order")) == "4" or options.get("imaginary") else 1
            steps = factor * number(options["time"]) / step
    except (ValueError, KeyError, ZeroDivisionError):
        return Cost(None, None, size)
    # Both take several transforms of the whole grid a step, and dipoles may pad it.
    steps *= (10 if grid.dipolar else 1) * (5 if grid.open_system else 1)
    return Cost(START_SECONDS + steps * points * 22e-9, 2 + steps * (4e-6 + points * 3e-11), size)


def lattice_cost(options: dict[str, Any]) -> Cost:
    try:
        temperature = as_text(options.get("temperature", 4))
        scan = number(temperature.rpartition(":")[2]) if ":" in temperature else temperature.count(",") + 1
        replicas = scan * number(options.get("replicas", 10))
        sites = replicas * math.prod(numbers(options.get("points", "64,64")))
        measured = number(options.get("steps", 50000))
        steps = measured + sum(numbers(options.get("thermalize", 51500)))
        series = 250 * replicas * measured / number(options.get("measure-every", 10))
    except (ValueError, ZeroDivisionError):
        return Cost(None, None, 0)
    work = sites * steps * (2 if options.get("precision") == "double" else 1)
    return Cost(START_SECONDS + work * 8e-9, 2 + steps * 2e-6 + work * 3e-11, 100 * sites + series)


class Estimator:
    def __init__(self, study: Study, pending: frozenset[str]) -> None:
        self.study, self.pending = study, pending
        self.grids: dict[str, Grid | None] = {}
        due = [run for key, run in study.runs.items() if key in pending and run.command[0] == "gen-grid"]
        chosen = (
            sorted({round(n * (len(due) - 1) / (MAX_PROBES - 1)) for n in range(MAX_PROBES)}) if due else []
        )
        probed = {due[place].key: probe_grid(due[place]) for place in chosen}
        largest = max(filter(None, probed.values()), key=lambda grid: grid.points, default=None)
        self.grids |= {run.key: probed.get(run.key, largest) for run in due}
        self.makers = {path: key for key, run in study.runs.items() for path in run.outputs}

    def grid(self, run: Run) -> Grid | None:
        """That of the run's first input that has one."""
        if run.key not in self.grids:
            if run.command[0] == "gen-grid":
                self.grids[run.key] = read_grid(run.outputs[0])
            else:
                grid = next(filter(None, map(self.grid_in, run.inputs)), None)
                self.grids[run.key] = grid.after(run.options, run.command) if grid else None
        return self.grids[run.key]

    def grid_in(self, path: str) -> Grid | None:
        if path in self.makers:
            return self.grid(self.study.runs[self.makers[path]])
        if path not in self.grids:
            self.grids[path] = read_grid(path)
        return self.grids[path]

    def cost(self, run: Run) -> Cost:
        if self.study.steps[run.step].stage is None:
            return Cost(1.5, None, 0, light=True)
        tool, options = run.command[0], run.options
        if tool == "lattice-sim":
            return lattice_cost(options)
        grid = self.grid(run)
        points = grid.points * grid.components if grid else 0
        if tool == "evolve" and grid and "config" not in options:
            return evolve_cost(options, grid)
        if tool == "analyze-modes" and grid:
            count = as_text(options.get("count", 8))
            values = points * (3 + 1.2 * (int(count) if count.isdigit() else 8))
            return Cost(START_SECONDS + values * 8e-6, 2 + values * 1e-7, 192 * values)
        if tool in LIGHT_TOOLS:
            # An analysis reads frames and series of a length that only its input tells.
            seconds = 10 if tool.startswith("analyze-") else START_SECONDS
            return Cost(seconds + points * 2e-7, None, points * LIGHT_TOOLS[tool], light=True)
        # A script would hold a GPU that it most likely cannot use.
        return Cost(None, None, 400 * points, light=is_script(tool))
