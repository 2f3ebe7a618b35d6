"""What surrounds a panel: its ticks, labels and colour bar. Lengths are in points from its lower left corner.

Matplotlib makes five artists for each tick, and measures them again whenever it needs a position. That takes
most of the time of a figure, so a border takes the settings from the axes and draws in their place.
"""

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from coldfield.plot.labels import DESCENT, Box, Label, Side
from coldfield.plot.ticks import MAJOR_LENGTH, MINOR_LENGTH, Ticks

GAP = 4
Segment = tuple[float, float, float, float]


def path_of(segments: Sequence[Segment]) -> Path:
    return Path(np.reshape(segments, (-1, 2)), [Path.MOVETO, Path.LINETO] * len(segments))


def marks_of(ticks: Ticks) -> list[tuple[float, float]]:
    """Each tick's place and length."""
    return [(at, MAJOR_LENGTH) for at in ticks.major] + [(at, MINOR_LENGTH) for at in ticks.minor]


def pen_of(renderer: RendererBase, colour: Any, alpha: float = 1) -> GraphicsContextBase:
    pen = renderer.new_gc()
    pen.set_foreground(colour)
    pen.set_alpha(alpha)
    pen.set_linewidth(matplotlib.rcParams["axes.linewidth"])
    return pen


class Border(Artist):
    zorder = 1.5  # grid lines lie over a map and under curves

    def __init__(self) -> None:
        super().__init__()
        self.colours: ScalarMappable | None = None
        self.bar_label = ""
        self.bar: Box | None = None
        self.labels: list[Label] = []
        self.marks: list[Segment] = []
        self.grid: list[Segment] = []
        self.grid_alpha = 1.0
        self.taken: list[Box] = []

    @staticmethod
    def of(axes: Axes) -> "Border":
        border = next((artist for artist in axes.artists if isinstance(artist, Border)), None)
        if border is None:
            axes.add_artist(border := Border())
        return border

    def add_colour_bar(self, colours: ScalarMappable, label: str) -> None:
        norm: Any = colours.norm
        low, high = sorted((norm.vmin, norm.vmax))
        if high - low <= 1e-14 * max(abs(low), abs(high)):
            reach = 0.1 * (abs(high) or 1)
            low, high = (low / 10, high * 10) if isinstance(norm, LogNorm) else (low - reach, high + reach)
        norm.vmin, norm.vmax = low, high
        self.colours, self.bar_label = colours, label

    def fit(self, axes: Axes, width: float, height: float) -> Box:
        """Places everything around axes of that size, and returns the room that it all takes."""
        self.taken = [Box(0, 0, width, height)]
        if axes.axison:
            self.fit_axes(axes, width, height)
        if self.colours:
            self.fit_bar(self.colours, width, height)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_visible(False)
        self.fit_title(axes, width, height)
        return Box.around(self.taken)

    def fit_axes(self, axes: Axes, width: float, height: float) -> None:
        x, y = Ticks.of_axis(axes.xaxis, width), Ticks.of_axis(axes.yaxis, height)
        [x_style], [y_style] = axes.xaxis.get_major_ticks(1), axes.yaxis.get_major_ticks(1)
        self.marks += [(at, 0, at, -length) for at, length in marks_of(x)]
        self.marks += [(0, at, -length, at) for at, length in marks_of(y)]
        self.taken.append(Box(-MAJOR_LENGTH, -MAJOR_LENGTH, width, height))
        if x_style.gridline.get_visible():
            self.grid += [(at, 0, at, height) for at in x.major]
        if y_style.gridline.get_visible():
            self.grid += [(0, at, width, at) for at in y.major]
        self.grid_alpha = y_style.gridline.get_alpha() or 1
        size = matplotlib.rcParams["font.size"]
        if y_style.label1.get_visible():
            self.add(y.labels_beside(0, on_right=False))
            self.add_beyond("top", Label(y.offset, size, 0, 0, anchor=0))
        if x_style.label1.get_visible():
            self.add(x.labels_below(x_style.label1.get_rotation()))
            self.add_beyond("bottom", Label(x.offset, size, width, 0, anchor=1))
        self.add_beyond("bottom", Label(axes.get_xlabel(), size, width / 2, 0))
        self.add_beyond("left", Label(axes.get_ylabel(), size, 0, height / 2, angle=90))

    def fit_bar(self, colours: ScalarMappable, width: float, height: float) -> None:
        left, size = width + 5, matplotlib.rcParams["font.size"]
        right = left + float(np.clip(0.045 * height, 6, 12))
        self.bar = Box(left, 0, right, height)
        ticks = Ticks.of_colours(colours.norm, height)
        self.marks += [(right, at, right + length, at) for at, length in marks_of(ticks)]
        self.marks += [(x, 0, x, height) for x in (left, right)] + [(left, y, right, y) for y in (0, height)]
        self.taken.append(Box(left, 0, right + MAJOR_LENGTH, height))
        self.add(ticks.labels_beside(right, on_right=True))
        self.add_beyond("top", Label(ticks.offset, size, left, 0, anchor=0))
        self.add_beyond("right", Label(self.bar_label, size, 0, height / 2, angle=90))

    def fit_title(self, axes: Axes, width: float, height: float) -> None:
        """The axes draw it, as it changes in a film. A fixed y keeps them from measuring their ticks."""
        text, size = axes.get_title(), float(axes.title.get_fontsize())
        box = Label(text, size, width / 2, 0).beyond(self.taken, "top", GAP).box
        axes.set_title(text, fontsize=size, y=1, pad=box.bottom + DESCENT * size - height, parse_math=False)
        self.taken += [box] if text else []

    def add(self, labels: list[Label]) -> None:
        """As one block, so that nothing is put between them."""
        self.labels += labels
        self.taken += [Box.around(label.box for label in labels)] if labels else []

    def add_beyond(self, side: Side, label: Label) -> None:
        if label.text:
            self.add([label.beyond(self.taken, side, GAP / 2 if side == "top" else GAP)])

    def draw(self, renderer: RendererBase) -> None:
        assert self.axes
        origin, style = self.axes.bbox.p0, matplotlib.rcParams
        scale: Any = renderer.points_to_pixels(1.0)
        to_canvas = Affine2D().scale(scale).translate(*origin)
        if self.colours and self.bar:
            zoom = renderer.get_image_magnification()
            corner, far = np.round(zoom * to_canvas.transform(np.reshape(self.bar, (2, 2)))).astype(int)
            width, height = np.maximum(far - corner, 1)
            column = self.colours.cmap((np.arange(height)[:, None] + 0.5) / height, bytes=True)
            pen = pen_of(renderer, "none")
            renderer.draw_image(pen, corner[0] / zoom, corner[1] / zoom, np.repeat(column, width, axis=1))
            pen.restore()
        for segments, colour, alpha in (
            (self.grid, style["grid.color"], self.grid_alpha),
            (self.marks, style["axes.edgecolor"], 1),
        ):
            if segments:
                pen = pen_of(renderer, colour, alpha)
                renderer.draw_path(pen, path_of(segments), to_canvas)
                pen.restore()
        pen = pen_of(renderer, style["text.color"])
        for label in self.labels:
            label.draw(renderer, pen, origin)
        pen.restore()
