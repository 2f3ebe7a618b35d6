"""Vortices: marks on the maps of a state, and the overview of their own file."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from coldfield.plot import views
from coldfield.plot.borders import Border
from coldfield.plot.fields import TIME, Array, Axis, Field, leaf, text_of
from coldfield.plot.page import Page, Rows, in_rows
from coldfield.plot.panels import Lines, Panel
from coldfield.plot.request import Request

SIGNS = {1: ("o", "#00c853", "vortex"), -1: ("s", "#00b0ff", "antivortex")}
DEFECTS = {-1: ("#d50000", "fivefold"), 1: ("#2962ff", "sevenfold")}
MAX_TRACK_POINTS = 200_000


def rows_of(found: h5py.File, frame: int) -> slice:
    first, count = (int(found["vortex_counts"][name][frame]) for name in ("first", "count"))
    return slice(first, first + count)


def plane_of(found: h5py.File) -> list[str]:
    """The axes that the columns x and y, or the points of lines, lie along."""
    usual = "x,y" if "vortices" in found else "x,y,z"
    return text_of(found.attrs.get("vortex_axes", usual)).split(",")


def mark_size(count: int) -> float:
    return float(np.clip(60 / np.sqrt(max(count, 1)), 1, 7))


def draw_points(axes: Axes, found: h5py.File, frame: int, x: Axis, y: Axis) -> list[Any]:
    rows, table = rows_of(found, frame), found["vortices"]
    places = table["x"][rows] / x.unit.size, table["y"][rows] / y.unit.size
    size = mark_size(len(places[0]))
    drawn: list[Any] = []
    for sign, (marker, colour, name) in SIGNS.items():
        if (kept := np.sign(table["charge"][rows]) == sign).any():
            style: dict[str, Any] = {"ms": size, "mfc": "none", "mec": colour, "mew": size / 6, "label": name}
            drawn += axes.plot(places[0][kept], places[1][kept], marker, **style)
    return drawn


def projected_lines(found: h5py.File, frame: int, x: Axis, y: Axis) -> list[Array]:
    rows, table = rows_of(found, frame), found["vortex_lines"]
    firsts, counts = table["first"][rows], table["count"][rows]
    if not len(firsts):
        return []
    points = table["points"][firsts[0] : firsts[-1] + counts[-1]]
    points = points[:, ["xyz".index(x.name), "xyz".index(y.name)]] / [x.unit.size, y.unit.size]
    return np.split(points, np.cumsum(counts)[:-1])


class Marks:
    """Marks a given file's vortices on every map. Without one, it finds those of phases and 3D clouds."""

    def __init__(self, files: ExitStack, given: h5py.File | None = None) -> None:
        self.files, self.given = files, given
        self.analysed: dict[tuple[str, ...], h5py.File | None] = {}

    def __call__(self, axes: Axes, shown: Field) -> Sequence[Any]:
        y, x = shown.axes
        found = self.given or self.find(shown)
        frame = self.frame_of(found, shown) if found else None
        if not found or frame is None:
            return []
        if "vortices" in found:
            return draw_points(axes, found, frame, x, y) if plane_of(found) == [x.name, y.name] else []
        if not {x.name, y.name} <= set("xyz"):
            return []
        lines = LineCollection(projected_lines(found, frame, x, y), colors=SIGNS[1][1], linewidths=1.2)
        return [axes.add_collection(lines, autolim=False)]

    @staticmethod
    def component_of(shown: Field) -> int | None:
        pairs = zip(shown.all_axes, shown.held, strict=True)
        return next((at + 1 for axis, at in pairs if axis.name == "component" and at is not None), None)

    @staticmethod
    def frame_of(found: h5py.File, shown: Field) -> int | None:
        if found.attrs.get("param_component", 0) not in (0, Marks.component_of(shown) or 1):
            return None
        held = shown.held_at(*TIME)
        series = shown.dataset.file.get("observables", {})
        times = [series[name][-1] for name in ("tau", "t") if name in series] if held is None else [held]
        known = found["vortex_counts/t"][...]
        # A field with no time of its own, such as a potential, gets the last.
        matches = (np.flatnonzero(np.isclose(known, time, rtol=1e-9, atol=0)) for time in times or known[-1:])
        return next((int(frames[-1]) for frames in matches if frames.size), None)

    def find(self, shown: Field) -> h5py.File | None:
        state = shown.dataset.file
        volume = sum(axis.name in ("x", "y", "z") for axis in shown.all_axes) == 3
        wanted = shown.summed is not None and views.is_density(shown) if volume else shown.show == "phase"
        if not wanted or leaf(shown.dataset) != "psi" or text_of(state.attrs.get("kind", "")) != "state":
            return None
        if not all(axis.name in ("x", "y", "z") for axis in shown.axes):
            return None
        component = self.component_of(shown)
        if not component and "vortex_counts" in state and self.frame_of(state, shown) is not None:
            return state
        words = (
            str(Path(state.filename).absolute()),
            *(["--last"] if shown.dataset.name == "/psi" else []),
            *([f"--component={component}"] if component else []),
        )
        if words not in self.analysed:
            self.analysed[words] = self.analyse(words)
        return self.analysed[words]

    def analyse(self, words: Sequence[str]) -> h5py.File | None:
        tool = shutil.which("analyze-vortices", path=os.environ.get("COLDFIELD_BIN"))
        cause = "analyze-vortices is not in $COLDFIELD_BIN"
        if tool:
            output = Path(self.files.enter_context(tempfile.TemporaryDirectory()), "vortices.h5")
            command = [tool, *words, "--quiet", "--device=cpu", f"--output={output}"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode == 0:
                return self.files.enter_context(h5py.File(output, "r", locking=False))
            cause = done.stderr.strip()
        print(f"coldfield-plot: the vortices are not marked: {cause}", file=sys.stderr)
        return None


def set_box(axes: Axes, page: Page, x: Axis, y: Axis, heading: str) -> None:
    box = page.request.window or (x.values[0], -x.values[0], y.values[0], -y.values[0])
    axes.set(xlabel=x.label, ylabel=y.label, aspect=y.unit.size / x.unit.size, xlim=box[:2], ylim=box[2:])
    axes.set_title(heading, fontsize="medium")


def chosen_frame(page: Page) -> tuple[int, str]:
    """The last, or that of a slice at some t."""
    counts = views.last(page.field("vortex_counts/count"))
    return counts.held[0] or 0, f"{counts.notes()[0]}: {counts.values():.0f} found"


def lattice_panel(page: Page, x: Axis, y: Axis) -> Panel:
    frame, heading = chosen_frame(page)
    rows, table = rows_of(page.root, frame), page.root["vortices"]
    places = np.stack([table["x"][rows] / x.unit.size, table["y"][rows] / y.unit.size], axis=1)

    def draw(axes: Axes) -> None:
        if page.has("lattice_bonds/t"):
            bonds = page.root["lattice_bonds"]
            now = bonds["t"][...] == page.root["vortex_counts/t"][frame]
            row_of = {identity: row for row, identity in enumerate(table["id"][rows])}
            ends = np.array(
                [[row_of[end] for end in bonds[name][...][now]] for name in ("id", "neighbour")], int
            )
            segments = places[ends.T]
            # A bond across a periodic edge is left out.
            short = np.all(
                np.abs(segments[:, 0] - segments[:, 1]) < -np.array([x.values[0], y.values[0]]), axis=1
            )
            axes.add_collection(LineCollection(list(segments[short]), colors="0.75", linewidths=0.8))
            for sign, (colour, name) in DEFECTS.items():
                if (kept := np.sign(table["defect"][rows]) == sign).any():
                    axes.plot(*places[kept].T, "o", ms=mark_size(len(places)), color=colour, label=name)
        if draw_points(axes, page.root, frame, x, y):
            axes.legend(fontsize="small", framealpha=0.6)
        set_box(axes, page, x, y, heading)

    return draw


def track_panel(page: Page, x: Axis, y: Axis) -> Panel:
    """Where the vortices were, coloured by time."""
    clock = Axis.of_values(page.root["vortex_counts/t"])
    norm = Normalize(clock.values[0], clock.values[-1])

    def draw(axes: Axes) -> None:
        drawn: Any
        if "vortices" in page.root:
            table = page.root["vortices"]
            stride = len(table["t"]) // MAX_TRACK_POINTS + 1
            columns = [
                table[name][...][::stride] / axis.unit.size
                for name, axis in zip("xyt", (x, y, clock), strict=True)
            ]
            drawn = axes.scatter(
                columns[0], columns[1], c=columns[2], s=5, linewidths=0, norm=norm, rasterized=True
            )
        else:
            frames = np.unique(np.linspace(0, len(clock.values) - 1, 12).round().astype(int))
            lines = [
                (line, clock.values[at]) for at in frames for line in projected_lines(page.root, at, x, y)
            ]
            drawn = LineCollection([line for line, _ in lines], array=[time for _, time in lines], norm=norm)
            axes.add_collection(drawn)
        if len(clock.values) > 1:
            Border.of(axes).add_colour_bar(drawn, clock.label)
        set_box(axes, page, x, y, "tracks" if "vortices" in page.root else "vortex lines")

    return draw


def history(page: Page) -> Rows:
    """Tracks and counts, as a run may hold them too."""
    axes = [Axis.of_values(page.root[name]) for name in plane_of(page.root)]
    pairs = [(0, 1)] if len(axes) == 2 else [(0, 1), (0, 2), (1, 2)]
    tracks = [track_panel(page, axes[across], axes[up]) for across, up in pairs]
    if len(page.root["vortex_counts/t"]) < 2:
        return [tracks] if len(axes) == 3 else []
    counts = page.lines(*(f"vortex_counts/{name}" for name in ("count", "charge", "rings")), label="vortices")
    return in_rows(tracks + counts + page.lines("vortex_counts/length"))


def overview(page: Page) -> Rows:
    if "vortices" not in page.root:
        return history(page)
    x, y = (Axis.of_values(page.root[name]) for name in plane_of(page.root))
    panels = [lattice_panel(page, x, y), *(panel for row in history(page) for panel in row)]
    if page.has("lattice_order/g6"):
        panels.append(Lines([views.last(page.field("lattice_order/g6"))], Request()))
        if len(page.root["lattice_order/t"]) > 1:
            panels += page.lines("lattice_order/psi6", "lattice_order/psi6_local", label="order")
            panels += page.lines("lattice_order/fivefold", "lattice_order/sevenfold", label="defects")
    return in_rows(panels)
