"""Sets rows of panels on a figure. Lengths are in points.

Each panel gets its size first, and the figure then grows around their labels. So nothing is laid out twice.
"""

import math
import textwrap
from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from coldfield.plot.borders import GAP, Border
from coldfield.plot.labels import Box, width_of
from coldfield.plot.page import Rows

INCH = 72
MARGIN = 8
COLUMN_GAP, ROW_GAP = 12, 12
# What labels usually take of a row.
Y_LABELS_WIDTH, BAR_WIDTH, LABELS_HEIGHT = 48, 58, 62
LEAST_WIDTH = 60


@dataclass
class Cell:
    axes: Axes
    width: float
    height: float
    room: Box  # of the axes and their labels, from the axes' lower left corner


def legend_fits(legend: Legend, width: float, height: float) -> bool:
    """An estimate, as measuring would search for the legend's best place."""
    size = legend.prop.get_size_in_points()
    longest = max((width_of(text.get_text(), size) for text in legend.texts), default=0)
    return longest + 4.5 * size < width and (1.55 * len(legend.texts) + 1) * size < height


def cell_of(axes: Axes, width: float, height: float) -> Cell:
    """As large as its shape allows. The figure is still one inch square."""
    if (aspect := axes.get_aspect()) != "auto":
        slope = float(aspect) * axes.get_data_ratio()
        width, height = min(width, height / slope), min(height, width * slope)
    axes.set_position((0, 0, width / INCH, height / INCH))
    room = Border.of(axes).fit(axes, width, height)
    legend = axes.get_legend()
    # Names come from files, and a dollar sign in one starts no formula.
    for text in (*axes.texts, *(legend.texts if legend else ())):
        text.set_parse_math(False)
    others: list[Artist] = [*axes.texts]
    if legend and not legend_fits(legend, width, height):
        legend.set_loc("upper center")
        legend.set_bbox_to_anchor((0.5, room.bottom / height))
        others.append(legend)
    extents = [np.multiply(other.get_window_extent().extents, INCH / axes.figure.dpi) for other in others]
    return Cell(axes, width, height, Box.around([room, *map(Box._make, extents)]))


def cells_of(row: list[Axes], width: float, height: float) -> list[Cell]:
    for axes in row:
        width -= COLUMN_GAP + (Y_LABELS_WIDTH if axes.get_ylabel() or axes is row[0] else 0)
        width -= BAR_WIDTH if Border.of(axes).colours else 0
    return [cell_of(axes, max(width / len(row), LEAST_WIDTH), height - LABELS_HEIGHT) for axes in row]


def align_columns(rows: list[list[Cell]]) -> None:
    """Of rows whose panels are equally wide."""
    alike: dict[tuple[int, ...], list[list[Cell]]] = {}
    for row in rows:
        alike.setdefault(tuple(round(cell.width) for cell in row), []).append(row)
    for column in (column for group in alike.values() for column in zip(*group, strict=True)):
        widest = Box.around(cell.room for cell in column)
        for cell in column:
            cell.room = cell.room._replace(left=widest.left, right=widest.right)


def span(row: list[Cell]) -> float:
    return sum(cell.room.right - cell.room.left for cell in row) + COLUMN_GAP * (len(row) - 1)


def place(figure: Figure, rows: list[list[Cell]], title: str | None) -> None:
    bands = [Box.around(cell.room for cell in row) for row in rows]
    size = 1.2 * matplotlib.rcParams["font.size"]
    width = max(map(span, rows))
    letters = max(int(width / (0.6 * size)), 40)
    lines = [line for part in (title or "").splitlines() for line in textwrap.wrap(part, letters)]
    width = math.ceil(max([width, *(width_of(line, size) for line in lines)])) + 2 * MARGIN
    top = sum(band.top - band.bottom for band in bands) + ROW_GAP * (len(rows) - 1) + MARGIN
    height = math.ceil(top + MARGIN + (1.25 * size * len(lines) + 2 * GAP if lines else 0))
    figure.set_size_inches(width / INCH, height / INCH)
    if lines:
        figure.suptitle("\n".join(lines), y=1 - MARGIN / height, fontsize=size, parse_math=False)
    for row, band in zip(rows, bands, strict=True):
        spare = (width - 2 * MARGIN - span(row)) / (len(row) + 1)
        left = MARGIN + spare
        for cell in row:
            x, y = left - cell.room.left, top - band.top
            cell.axes.set_position((x / width, y / height, cell.width / width, cell.height / height))
            left = x + cell.room.right + COLUMN_GAP + spare
        top -= band.top - band.bottom + ROW_GAP


def arrange(rows: Rows, title: str | None) -> Figure:
    """Each row fills the width, so a row of many panels is lower."""
    rows = [row for row in rows if row]
    most = max(map(len, rows))
    width = 6.8 if most == 1 else min(5.0 * most, 15)
    figure = Figure(figsize=(1, 1))
    figure.set_layout_engine("none")  # whatever a matplotlibrc says
    FigureCanvasAgg(figure)
    cells = []
    for row in rows:
        every = [figure.add_axes((0, 0, 1, 1)) for _ in row]
        for axes, panel in zip(every, row, strict=True):
            panel(axes)
        height = min(4.9 if most == 1 else 3.9, 0.85 * width / len(row) + 0.5)
        cells.append(cells_of(every, width * INCH - 2 * MARGIN, height * INCH))
    align_columns(cells)
    place(figure, cells, title)
    return figure
