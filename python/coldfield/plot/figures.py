"""Turns a request into a figure."""

from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import h5py
from matplotlib.figure import Figure

from coldfield.plot import overviews, views
from coldfield.plot.fields import Axis, Field
from coldfield.plot.layout import arrange
from coldfield.plot.page import MAX_FRAMES, Page, Rows, any_dataset, in_rows
from coldfield.plot.panels import Lines, Overlay, picture, strip
from coldfield.plot.request import PlotError, Request

Node: TypeAlias = h5py.Dataset | h5py.Group


def fields_of(nodes: list[Node], request: Request) -> list[Field]:
    for node in nodes:
        if not isinstance(node, h5py.Dataset):
            raise PlotError(f"'{node.file.filename}' names no dataset; write FILE:/name, or STAGE:/name")
    return [views.cut(Field.of(node, request.show), request) for node in nodes]


def rows_of(nodes: list[Node], request: Request, abscissa: Axis | None, overlay: Overlay | None) -> Rows:
    pages = [Page(node.file if isinstance(node, h5py.Dataset) else node, request, overlay) for node in nodes]
    if request.plot == "auto" and any(isinstance(node, h5py.Group) for node in nodes):
        rows: Rows = []
        for page, node in zip(pages, nodes, strict=True):
            whole = isinstance(node, h5py.Group)
            rows += overviews.overview(page) if whole else any_dataset(page, page.field(node.name))
        return rows
    fields = fields_of(nodes, request)
    flat = all(len(shown.axes) < 2 or not views.space_axes(shown) for shown in fields)
    if request.plot in ("series", "points") or (request.plot == "auto" and (flat or abscissa)):
        return [[Lines(fields, request, abscissa, joined=request.plot != "points")]]
    if request.plot == "auto":
        rows = [row for pair in zip(pages, fields, strict=True) for row in any_dataset(*pair)]
        return in_rows([row[0] for row in rows]) if max(map(len, rows)) == 1 else rows
    parts = [part for shown in fields for part in shown.each("component")]
    if request.plot == "frames" and all(len(part.axes) > 2 for part in parts):
        strips = [[views.central(each) for each in part.spread(0, MAX_FRAMES)] for part in parts]
        return [strip(pictures, request, overlay) for pictures in strips]
    headings = [part.source() if len(fields) > 1 else "" for part in parts]
    return [[picture(views.central(p), request, overlay, h) for p, h in zip(parts, headings, strict=True)]]


def figure_of(nodes: list[Node], request: Request, abscissa: Axis | None, overlay: Overlay | None) -> Figure:
    if request.title is None and request.plot == "auto":
        request = replace(request, title=", ".join(dict.fromkeys(Path(n.file.filename).name for n in nodes)))
    return arrange(rows_of(nodes, request, abscissa, overlay), request.title)
