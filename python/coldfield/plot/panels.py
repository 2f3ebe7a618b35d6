"""The things that one pair of axes can show."""

import itertools
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import MaxNLocator

from coldfield.plot import units
from coldfield.plot.borders import Border
from coldfield.plot.fields import SPACE, Array, Axis, Field
from coldfield.plot.raster import MapImage
from coldfield.plot.request import PlotError, Request

Panel = Callable[[Axes], Any]
# Draws over a map of the field, and returns what it drew.
Overlay = Callable[[Axes, Field], Sequence[Any]]
MAX_LEGEND = 12
MAX_LINES = 100
# Pictures whose peaks differ by more than this are each scaled to their own.
MAX_FADING = 4


def finite_range(values: Array) -> tuple[float, float]:
    if values.size and np.isfinite(ends := [values.min(), values.max()]).all():
        return float(ends[0]), float(ends[1])
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)


def unit_for(shown: Field, largest: float, request: Request) -> units.Unit:
    """A range is given in the file's units, which then stay."""
    return units.Unit(shown.units()) if request.range else units.handy(shown.units(), largest)


@dataclass(frozen=True)
class Colours:
    """One colour scale, for one or many pictures."""

    norm: Normalize
    map: str
    label: str
    size: float | None  # of the unit, or None if each picture's own peak is 1

    @staticmethod
    def of(shown: Field, pictures: Iterable[Array], request: Request) -> "Colours":
        if shown.show == "phase":
            low, high = request.range or (-np.pi, np.pi)
            return Colours(Normalize(low, high), "twilight", shown.quantity(), 1)
        ranges = np.array([finite_range(picture) for picture in pictures])
        low, high = ranges.min(), ranges.max()
        unit = unit_for(shown, max(-low, high), request)
        label, size = unit.label(shown.quantity()), unit.size
        # A little below zero is noise on an amount.
        signed = min(-low, high) >= 0.03 * max(-low, high)
        fades = (
            not (request.range or request.log) and not signed and 0 < MAX_FADING * ranges[:, 1].min() < high
        )
        if fades:
            return Colours(Normalize(0, 1), "inferno", f"{shown.quantity()} over its peak", None)
        low, high = low / size, high / size
        if request.log:
            if high <= 0:
                raise PlotError("log needs positive values; remove it, or show the magnitude")
            low, high = request.range or (max(low, 1e-6 * high), high)
            if low <= 0:
                raise PlotError("log needs a positive range; raise its low end")
            return Colours(LogNorm(low, high, clip=True), "inferno", label, size)
        reach = max(-low, high) or 1
        default = (-reach, reach) if signed else (min(low, 0), max(high, 0))
        low, high = request.range or default
        signed = low < 0 < high if request.range else signed
        name = "twilight" if unit.name == "rad" else "RdBu_r" if signed else "inferno"
        return Colours(Normalize(low, high), name, label, size)

    def scaled(self, values: Array) -> Array:
        return values if self.size == 1 else values / (self.size or finite_range(values)[1])


def edges(centres: Array) -> Array:
    if len(centres) == 1:
        return np.asarray(centres[0] + np.array([-0.5, 0.5]) * (abs(centres[0]) or 1))
    middles = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])


def count_on_whole_numbers(axis: Axis, drawn: Any) -> None:
    if not axis.name or (len(axis.values) < 40 and np.all(np.diff(axis.values) == 1)):
        drawn.set_major_locator(MaxNLocator(nbins="auto", integer=True, min_n_ticks=1))


def same_axes(first: Field, second: Field) -> bool:
    return all(np.array_equal(a.values, b.values) for a, b in zip(first.axes, second.axes, strict=True))


@dataclass
class Map:
    """A picture of a field with two axes. `update` shows another on the same axes."""

    shown: Field
    request: Request = field(default_factory=Request)
    overlay: Overlay | None = None
    heading: str = ""
    colours: Colours | None = None
    bar: bool = True
    values: Array | None = None
    image: Any = None
    drawn: Sequence[Any] = ()

    def __call__(self, axes: Axes) -> None:
        values = self.shown.values() if self.values is None else self.values
        self.colours = self.colours or Colours.of(self.shown, [values], self.request)
        y, x = self.shown.axes
        x_edges, y_edges = (edges(np.sort(axis.values).astype(float)) for axis in (x, y))
        style: dict[str, Any] = {"cmap": self.colours.map, "norm": self.colours.norm}
        if all(np.ptp(np.diff(cells)) < 1e-3 * np.diff(cells).mean() for cells in (x_edges, y_edges)):
            self.image = MapImage(
                axes, origin="lower", extent=(*x_edges[[0, -1]], *y_edges[[0, -1]]), **style
            )
            axes.add_image(self.image)
        else:
            self.image = axes.pcolormesh(x_edges, y_edges, np.zeros(values.shape), rasterized=True, **style)
        lengths = x.name in SPACE and y.name in SPACE
        stretch = y.unit.size / x.unit.size
        true_shape = lengths and 1 / 8 < stretch * np.ptp(y_edges) / np.ptp(x_edges) < 8
        axes.set(xlabel=x.label, ylabel=y.label, aspect=stretch if true_shape else "auto", facecolor="0.62")
        axes.axis(tuple(self.request.window or (*x_edges[[0, -1]], *y_edges[[0, -1]])))  # type: ignore[arg-type]
        count_on_whole_numbers(x, axes.xaxis)
        count_on_whole_numbers(y, axes.yaxis)
        if self.bar:
            Border.of(axes).add_colour_bar(self.image, self.colours.label)
        axes.title.set_fontsize("medium")
        self.update(self.shown, values)

    def update(self, shown: Field, values: Array) -> None:
        assert self.colours
        if not same_axes(shown, self.shown):  # a flight grows into its last box
            self.image.set_extent([end for axis in shown.axes[::-1] for end in edges(axis.values)[[0, -1]]])
        self.shown, axes = shown, self.image.axes
        # Wave numbers come in the order of an FFT.
        for number, axis in enumerate(shown.axes):
            if np.any(np.diff(axis.values) < 0):
                values = values.take(np.argsort(axis.values, kind="stable"), number)
        self.image.set_array(self.colours.scaled(values))
        axes.title.set_text(", ".join(filter(None, [self.heading, *shown.notes()])))
        for artist in self.drawn:
            artist.remove()
        self.drawn = self.overlay(axes, shown) if self.overlay else ()


def strip(pictures: list[Field], request: Request, overlay: Overlay | None = None) -> list[Panel]:
    """Maps side by side, on one colour scale."""
    values = [picture.values() for picture in pictures]
    colours = Colours.of(pictures[0], values, request)

    def panel(number: int) -> Panel:
        def draw(axes: Axes) -> None:
            last = number == len(pictures) - 1
            Map(pictures[number], request, overlay, colours=colours, bar=last, values=values[number])(axes)
            if number > 0:
                axes.set_ylabel("")
                axes.yaxis.set_tick_params(labelleft=not same_axes(pictures[number], pictures[0]))

        return draw

    return [panel(number) for number in range(len(pictures))]


@dataclass(frozen=True)
class Curve:
    x: Array
    y: Array
    label: str
    errors: Array | None = None


def draw_curves(axes: Axes, curves: list[Curve], request: Request, joined: bool = True) -> None:
    for curve in curves:
        y = np.where(curve.y > 0, curve.y, np.nan) if request.log else curve.y
        steps = np.diff(curve.x)
        # A line through unordered points means nothing.
        line = "-" if joined and (np.all(steps > 0) or np.all(steps < 0)) else ""
        dots = "o" if np.isfinite(y).sum() < 40 or not line else ""
        size = 3.5 if len(curve.x) < 400 else 1.2
        [drawn] = axes.plot(curve.x, y, dots + line, markersize=size, linewidth=1.2, label=curve.label)
        if curve.errors is not None and dots:
            axes.errorbar(curve.x, y, curve.errors, fmt="none", color=drawn.get_color())
        elif curve.errors is not None:
            low, high = y - curve.errors, y + curve.errors
            axes.fill_between(curve.x, low, high, color=drawn.get_color(), alpha=0.25, linewidth=0)
    if request.logx:
        axes.set_xscale("log", nonpositive="mask")
    if request.log:
        peak = max(finite_range(curve.y)[1] for curve in curves)
        if peak <= 0:
            raise PlotError("log needs positive values; remove it, or show the magnitude")
        axes.set_yscale("log")
        axes.set_ylim(max(axes.get_ylim()[0], 1e-16 * peak), min(axes.get_ylim()[1], 5 * peak))
    if request.range:
        axes.set_ylim(*request.range)
    if request.window:
        axes.axis(tuple(request.window))  # type: ignore[arg-type]
    if request.slope is not None:
        draw_power_law(axes, curves[0], request.slope)
    axes.grid(alpha=0.3)
    if 1 < len(axes.get_legend_handles_labels()[1]) <= MAX_LEGEND:
        axes.legend(fontsize="small", framealpha=0.6)


def draw_power_law(axes: Axes, curve: Curve, slope: float) -> None:
    """A guide to the eye, just clear of the curve."""
    seen = (curve.x > 0) & (curve.y > 0)
    if seen.any():
        x = curve.x[seen]
        limits = axes.get_ylim()
        height = 1.5 * np.max(curve.y[seen] / x**slope)
        axes.plot(x, height * x**slope, "k--", linewidth=1, label=f"slope {slope:g}")
        axes.set_ylim(limits)


def single_lines(shown: Field) -> list[Field]:
    """Each line along the last axis, or an even choice of them."""
    if not shown.axes:
        raise PlotError(f"{shown.dataset.name} is a single number; name an array")
    lines = [shown]
    while len(lines[0].axes) > 1:
        lines = [*itertools.chain(*(line.spread(0, max(MAX_LINES // len(lines), 1)) for line in lines))]
    return lines


@dataclass(frozen=True)
class Lines:
    """Each field against its last axis, or against `abscissa`. Other axes give more lines."""

    fields: Sequence[Field]
    request: Request = field(default_factory=Request)
    abscissa: Axis | None = None
    heading: str = ""
    label: str = ""
    joined: bool = True

    def __call__(self, axes: Axes) -> None:
        lines = [line for shown in self.fields for line in single_lines(shown)]
        values = [line.values() for line in lines]
        one_unit = len({line.units() for line in lines}) == 1
        unit = unit_for(lines[0], max(np.max(np.abs(finite_range(y))) for y in values), self.request)
        unit = unit if one_unit else units.Unit()
        x_axis = self.abscissa or lines[0].axes[0]
        several_files = len({line.dataset.file.filename for line in lines}) > 1
        one_quantity = len({line.quantity() for line in lines}) == 1
        shared = set.intersection(*(set(line.notes()) for line in lines))
        curves = []
        for line, y in zip(lines, values, strict=True):
            own = self.abscissa or line.axes[0]
            if own.values.shape != y.shape:
                raise PlotError(f"x has the shape {own.values.shape}, but {line.source()} has {y.shape}")
            x = own.values * own.unit.size / x_axis.unit.size
            order = np.argsort(x) if own.name in SPACE and not self.abscissa else slice(None)
            name = line.quantity() if one_unit else units.Unit(line.units()).label(line.quantity())
            words = [line.source().partition(":/")[0]] if several_files else []
            words += [] if one_quantity else [name]
            words += [note for note in line.notes() if note not in shared]
            errors = line.errors()
            bars = errors.values()[order] / unit.size if errors else None
            curves.append(Curve(x[order], y[order] / unit.size, ", ".join(words) or name, bars))
        draw_curves(axes, curves, self.request, self.joined)
        quantity = self.label or (lines[0].quantity() if one_quantity else "")
        axes.set(xlabel=x_axis.label, ylabel=unit.label(quantity).strip())
        if not self.request.logx:
            count_on_whole_numbers(x_axis, axes.xaxis)
        if x_axis.entries and len(x_axis.entries) <= 40:
            axes.set_xticks(x_axis.values, x_axis.entries, rotation=90)
        notes = [note for note in lines[0].notes() if note in shared]
        axes.set_title(", ".join(filter(None, [self.heading, *notes])), fontsize="medium")


def picture(shown: Field, request: Request, overlay: Overlay | None = None, heading: str = "") -> Panel:
    """A map, or a line if the field has one axis."""
    if len(shown.axes) < 2:
        return Lines([shown], request, heading=heading)
    return Map(shown, replace(request, log=request.log and shown.show != "phase"), overlay, heading)


def words(lines: list[str]) -> Panel:
    def draw(axes: Axes) -> None:
        text = "\n".join(
            textwrap.fill(line, 44, subsequent_indent="    ", max_lines=3) for line in lines[:14]
        )
        axes.text(0, 1, text, va="top", transform=axes.transAxes)
        axes.set_axis_off()

    return draw
