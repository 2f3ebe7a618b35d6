"""A film of a run's frames."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from coldfield.plot import condensates, figures, films, overviews, views
from coldfield.plot.fields import SPACE, Field
from coldfield.plot.layout import arrange
from coldfield.plot.page import Page, in_rows
from coldfield.plot.panels import Colours, Lines, Map, Overlay, Panel, finite_range, unit_for
from coldfield.plot.pictures import pixels_of
from coldfield.plot.request import PlotError, Request

FORMATS = (".gif", ".mp4")
# Longer runs are thinned, unless `every` says otherwise.
MAX_FRAMES = 500


def moving_fields(node: figures.Node, request: Request) -> list[Field]:
    """What changes along its first axis, in a file or a dataset: a field for each panel."""
    name = node.name if isinstance(node, h5py.Dataset) else condensates.frames_of(node)
    name = name or ("field" if "field" in node else None)
    if not name:
        raise PlotError(f"'{node.file.filename}' has no frames; give evolve --frames, or name FILE:/dataset")
    page = Page(node.file, request)
    lattice = "snapshots/" in name
    shown = overviews.first_replica(node.file, name, request) if lattice else page.field(name)
    stack = shown.axes and shown.axes[0].name == "z" and len(shown.axes) == 3
    if len(shown.axes) < 2 or (shown.axes[0].name in (*SPACE, "component") and not stack):
        raise PlotError(f"{shown.source()} has no axis to run along; name frames, as in FILE:/frames/psi")
    parts = [part if stack else views.flattened(part) for part in shown.each("component")]
    pairs = [page.with_phase(part) if isinstance(node, h5py.Group) else [part] for part in parts]
    return [views.central(field, leading=1) for row in zip(*pairs, strict=True) for field in row]


class Reel:
    """One panel, whose scale holds for all frames."""

    def __init__(self, frames: list[Field], request: Request, overlay: Overlay | None) -> None:
        self.frames, self.request, self.overlay = frames, request, overlay
        self.show: Callable[[Field], None]

    def __call__(self, axes: Axes) -> None:
        last = self.frames[-1]  # whose box is the largest, in a flight
        self.show = self.start_map(axes, last) if len(last.axes) == 2 else self.start_line(axes, last)
        # The layout must leave room for any frame's title.
        axes.title.set_text(max((", ".join(frame.notes()) for frame in self.frames), key=len))

    def start_map(self, axes: Axes, last: Field) -> Callable[[Field], None]:
        colours = Colours.of(last, (frame.values() for frame in self.frames), self.request)
        drawn = Map(last, self.request, self.overlay, colours=colours)
        drawn(axes)
        return lambda frame: drawn.update(frame, frame.values())

    def start_line(self, axes: Axes, last: Field) -> Callable[[Field], None]:
        ranges = np.array([finite_range(frame.values()) for frame in self.frames])
        unit = unit_for(last, np.abs(ranges).max(), self.request)
        Lines([last], self.request)(axes)
        axes.set_ylabel(unit.label(last.quantity()))
        if not (self.request.range or self.request.window or self.request.log) and np.ptp(ranges):
            axes.set_ylim(
                (np.array([ranges.min(), ranges.max()]) + np.ptp(ranges) * np.array([-0.05, 0.05]))
                / unit.size
            )

        def show(frame: Field) -> None:
            axes.lines[0].set_data(frame.axes[0].values, frame.values() / unit.size)
            axes.title.set_text(", ".join(frame.notes()))

        return show


def moving_parts(axes: Axes) -> list[Artist]:
    """With the outline, which lies over them."""
    parts = [*axes.images, *axes.collections, *axes.lines, *axes.spines.values(), axes.title]
    return sorted(parts, key=lambda part: part.zorder)


def pictures_of(figure: Figure, reels: list[Reel]) -> Iterator[Image.Image]:
    """Ticks and labels are drawn once."""
    canvas: Any = figure.canvas
    parts = [part for axes in figure.axes for part in moving_parts(axes)]
    for part in parts:
        part.set_visible(False)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    for part in parts:
        part.set_visible(True)
    for number in range(len(reels[0].frames)):
        canvas.restore_region(background)
        for reel, axes in zip(reels, figure.axes, strict=True):
            reel.show(reel.frames[number])
            for part in moving_parts(axes):
                axes.draw_artist(part)
        yield pixels_of(figure)


def animate(nodes: list[figures.Node], request: Request, overlay: Overlay | None, path: Path) -> int:
    """Returns the number of frames."""
    fields = [field for node in nodes for field in moving_fields(node, request)]
    counts = {len(field.axes[0].values) for field in fields}
    if len(counts) > 1:
        raise PlotError(f"the data have {' and '.join(map(str, counts))} frames; animate them apart")
    count = counts.pop()
    entries = range(count - 1, -1, -(request.every or -(-count // MAX_FRAMES)))[::-1]
    both = len({field.show for field in fields}) > 1
    reels = [
        Reel(
            [field.at(0, entry) for entry in entries],
            replace(request, range=None, log=False) if both and field.show == "phase" else request,
            overlay,
        )
        for field in fields
    ]
    panels: list[Panel] = list(reels)
    figure = arrange(in_rows(panels, max(len(panels) // (1 + both), 2)), request.title)
    figure.set_dpi(request.dpi or 100)
    write = films.write_gif if path.suffix.lower() == ".gif" else films.write_mp4
    write(pictures_of(figure, reels), path, request.fps)
    return len(entries)
