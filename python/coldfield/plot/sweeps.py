"""Draws results against swept parameters. Its arguments are the table, the figure as JSON, and the output."""

import gc
import json
import math
import sys
from typing import Any

import h5py
import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from coldfield.plot.units import Unit, handy
from coldfield.study.formula import parsed
from coldfield.study.model import StudyError, suggestion
from coldfield.study.units import in_si, ratio
from coldfield.study.values import as_list

Array = NDArray[Any]
MAX_LEGEND = 10
MAX_PANELS = 24
MAX_TICKS = 7
CURVE_POINTS = 400
DASHES = ["-", "--", ":", "-."]


def shown(value: Any, digits: int) -> str:
    """Text stays text, where Matplotlib would read a formula."""
    return value.replace("$", r"\$") if isinstance(value, str) else f"{value:.{digits}g}"


class Results:
    def __init__(self, path: str) -> None:
        with h5py.File(path, "r", locking=False) as file:
            table = file["table"]
            names = list(table.attrs["columns"])
            self.parameters: list[str] = [
                *table.attrs["parameters"],
                *(["index"] if "index" in names else []),
            ]
            self.units = {name: table[name].attrs["units"] for name in names}
            self.columns: dict[str, Array] = {
                name: table[name].asstr()[()].astype(str) if table[name].dtype == object else table[name][()]
                for name in names
            }
            self.formulas = {
                name: parsed(table[name].attrs["formula"]) for name in names if "formula" in table[name].attrs
            }
            self.scales = {name: table[name].attrs["scale"] for name in self.formulas}
        # The unit in which a column is drawn, where it is not its own.
        self.drawn_in: dict[str, Unit] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self.columns:
            raise StudyError(f"the table has no column '{name}'; {suggestion(name, self.columns)}")
        return self.columns[name]

    def numbers(self, name: str) -> Array:
        if self[name].dtype.kind == "U":
            raise StudyError(f"the column '{name}' holds text; plot one of numbers")
        if np.isnan(self[name]).all():
            raise StudyError(f"the column '{name}' is empty, as no point gave it")
        return self[name].astype(float)

    def unit(self, name: str) -> Unit:
        return self.drawn_in.get(name) or Unit(self.units[name])

    def drawn(self, name: str) -> Array:
        return self[name] / self.unit(name).size if name in self.drawn_in else self[name]

    def label(self, name: str) -> str:
        return shown(self.unit(name).label(name), 0)

    def share_axis(self, names: list[str], curves: list[str], rescale: bool = True) -> Unit | None:
        """Gives the columns one unit, if they can have one. A curve of pure numbers is in SI."""
        largest = float(np.nanmax(np.abs(self.numbers(names[0]))))
        own = self.units[names[0]]
        ratios = {}
        for name in [*names, *curves]:
            is_bare = self.units[name] == "1" and name not in names
            if (found := ratio(in_si(own)[0] if is_bare else self.units[name], own)) is None:
                return None
            ratios[name] = found
        unit = handy(own, largest) if rescale and names[0] not in self.parameters else Unit(own)
        self.drawn_in |= {name: Unit(unit.name, unit.size / each) for name, each in ratios.items()}
        return unit

    def along(self, name: str, x: str, places: Array, rows: Array) -> Any:
        """A column in SI at any places of x. None if it also depends on what varies among the rows."""
        size = in_si(self.units[name])[1]
        if name == x:
            return places * size
        if formula := self.formulas.get(name):
            values = {
                used: self.along(used, x, places, rows) for used in formula.names if used in self.columns
            }
            is_known = all(value is not None for value in values.values())
            return formula(values) * self.scales[name] * size if is_known else None
        if self[name].dtype.kind == "U":
            return None
        first = self[name][rows[0]]
        return first * size if (self[name][rows] == first).all() else None

    def describe(self, names: list[str], row: int) -> str:
        units = {name: "" if self.units[name] == "1" else self.units[name] for name in names}
        return ", ".join(f"{name} = {shown(self[name][row], 12)}{units[name]}" for name in names)

    def groups(self, names: list[str], rows: Array | None = None) -> list[Array]:
        """The rows that agree in those columns, in the order of the table."""
        found: dict[tuple[str, ...], list[int]] = {}
        for row in range(len(self["status"])) if rows is None else rows:
            found.setdefault(tuple(str(self[name][row]) for name in names), []).append(row)
        return [np.array(members) for members in found.values()]

    def splitting(self, axes: list[str], averaged: list[str]) -> list[str]:
        """The parameters that the axes leave open, but for those that follow from others."""
        fixed = [name for name in axes if name in self.parameters]
        if not fixed:
            # Against a result, a line runs along the entries of a series, or else along the first parameter.
            fixed = (
                ["index"]
                if "index" in self.parameters
                else [n for n in self.parameters if n not in averaged][:1]
            )
        fixed += averaged
        names: list[str] = []
        for name in self.parameters:
            if len(self.groups([*fixed, *names, name])) > len(self.groups([*fixed, *names])):
                names.append(name)
        return names


def mean_and_error(values: Array) -> tuple[float, float]:
    """The mean of those that exist, and its standard error."""
    values = values[~np.isnan(values)]
    error = float(values.std(ddof=1) / math.sqrt(len(values))) if len(values) > 1 else math.nan
    return (float(values.mean()) if len(values) else math.nan), error


def draw_line(
    axes: Axes, results: Results, rows: Array, name: str, spec: dict[str, Any], **style: Any
) -> None:
    x, y = results.drawn(spec["x"]), results.numbers(name) / results.unit(name).size
    averaged = as_list(spec.get("average", []))
    cells = results.groups([spec["x"]], rows) if averaged else list(rows[:, None])
    means, errors = np.array([mean_and_error(y[cell]) for cell in cells]).T
    if "error" in spec and not averaged:
        errors = results.numbers(spec["error"])[rows] / results.unit(name).size
        errors *= ratio(results.units[spec["error"]], results.units[name]) or 1
    places = x[[cell[0] for cell in cells]]
    order = np.arange(len(places)) if x.dtype.kind == "U" else np.argsort(places, kind="stable")
    bars = None if np.isnan(errors).all() else errors[order]
    if x.dtype.kind == "U":
        places, style["linestyle"] = np.char.replace(places, "$", r"\$"), "none"
    style.setdefault("marker", "o" if len(places) <= 60 or style["linestyle"] == "none" else None)
    axes.errorbar(places[order], means[order], bars, markersize=4, **style)


def draw_curve(
    axes: Axes, results: Results, rows: Array, name: str, spec: dict[str, Any], **style: Any
) -> None:
    """Smooth where the formula holds between the points, and else from point to point."""
    x, is_text = spec["x"], results[spec["x"]].dtype.kind == "U"
    ends = np.empty(0) if is_text else results[x][rows].astype(float)
    ends = ends[ends > 0 if spec.get("logx") else np.isfinite(ends)]
    if len(ends) and ends.min() < ends.max():
        places = (np.geomspace if spec.get("logx") else np.linspace)(ends.min(), ends.max(), CURVE_POINTS)
        if (values := results.along(name, x, places, rows)) is not None:
            size = in_si(results.units[name])[1] * results.unit(name).size
            axes.plot(places / results.unit(x).size, np.broadcast_to(values / size, places.shape), **style)
            return
    plain = {key: value for key, value in spec.items() if key != "error"}
    draw_line(axes, results, rows, name, plain, marker="_" if len(set(ends)) < 2 else None, **style)


def draw_lines(results: Results, spec: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(7.5, 4.4), layout="constrained")
    axes = figure.subplots()
    names, curves = as_list(spec["y"]), as_list(spec.get("curve", []))
    if results[spec["x"]].dtype.kind != "U" and spec["x"] not in results.parameters:
        results.share_axis([spec["x"]], [])
    unit = results.share_axis(names, curves, rescale="range" not in spec)
    split = results.splitting([spec["x"]], as_list(spec.get("average", [])))
    groups = results.groups(split)
    # Too many lines for a legend take their colour from their first parameter.
    scale = None
    if len(groups) > MAX_LEGEND and results[split[0]].dtype.kind != "U":
        scale = mpl.cm.ScalarMappable(Normalize(np.nanmin(results[split[0]]), np.nanmax(results[split[0]])))
        figure.colorbar(scale, ax=axes, label=results.label(split[0]))
    for kind, name in enumerate(every := [*names, *curves]):
        is_curve = kind >= len(names)
        for number, rows in enumerate(groups):
            color = scale.to_rgba(results[split[0]][rows[0]]) if scale else f"C{number if split else kind}"
            own = "" if len(every) == 1 else name if unit else results.label(name)
            label = ", ".join(filter(None, [own, results.describe(split, rows[0])]))
            style: dict[str, Any] = {"color": color, "label": label}
            if curves and not is_curve:
                style |= {"linestyle": "none", "marker": "osD^"[kind % 4]}
            else:
                style["linestyle"] = DASHES[(kind - is_curve * len(names)) % 4 if split else 0]
            (draw_curve if is_curve else draw_line)(axes, results, rows, name, spec, **style)
    ylabel = results.label(names[0]) if len(names) == 1 else shown(unit.label("").strip(), 0) if unit else ""
    axes.set(xlabel=results.label(spec["x"]), ylabel=ylabel)
    axes.set(yscale="log" if spec.get("log") else "linear", ylim=spec.get("range"))
    if spec.get("logx"):
        axes.set_xscale("log")
    elif results[spec["x"]].dtype.kind == "i":
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    if 1 < len(groups) * len(every) <= 2 * MAX_LEGEND and not scale:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def cell_edges(axis: Axis, values: Array) -> Array:
    """Cells are equally wide. Values that are not evenly spaced become their labels."""
    steps = np.diff(values) if values.dtype.kind != "U" else np.empty(0)
    if len(values) > MAX_TICKS and len(steps) and np.allclose(steps, steps[0], rtol=1e-6, atol=0):
        return np.linspace(values[0] - steps[0] / 2, values[-1] + steps[0] / 2, len(values) + 1)
    places = range(0, len(values), math.ceil(len(values) / MAX_TICKS))
    axis.set_ticks(places, [shown(values[place], 6) for place in places])
    return np.arange(len(values) + 1) - 0.5


def draw_map(axes: Axes, results: Results, rows: Array, spec: dict[str, Any], norm: Normalize) -> Any:
    """Cells where the points fill most of a grid, and dots where they are scattered."""
    x, y, values = (results.drawn(spec[key]) for key in ("x", "y", "color"))
    cells = results.groups([spec["x"], spec["y"]], rows)
    first = [cell[0] for cell in cells]
    means = np.array([mean_and_error(values[cell])[0] for cell in cells])
    (xs, column), (ys, row) = (np.unique(axis[first], return_inverse=True) for axis in (x, y))
    axes.set(xlabel=results.label(spec["x"]), ylabel=results.label(spec["y"]))
    if len(xs) * len(ys) > 2 * len(cells):
        if spec.get("logx"):
            axes.set_xscale("log")
        return axes.scatter(x[first], y[first], c=means, norm=norm)
    image = np.full((len(ys), len(xs)), np.nan)
    image[row, column] = means
    return axes.pcolormesh(cell_edges(axes.xaxis, xs), cell_edges(axes.yaxis, ys), image, norm=norm)


def draw_maps(results: Results, spec: dict[str, Any]) -> Figure:
    if isinstance(spec["y"], list):
        raise StudyError("with color, y is one parameter")
    split = results.splitting([spec["x"], spec["y"]], as_list(spec.get("average", [])))
    groups = results.groups(split)
    if len(groups) > MAX_PANELS:
        raise StudyError(f"{', '.join(split)} would give {len(groups)} panels; average over some")
    results.share_axis([spec["color"]], [], rescale="range" not in spec)
    values = results.drawn(spec["color"])
    values = values[values > 0] if spec.get("log") else values
    if not len(values):
        raise StudyError("log needs positive values")
    norm = (LogNorm if spec.get("log") else Normalize)(
        *spec.get("range", (np.nanmin(values), np.nanmax(values)))
    )
    width = min(len(groups), 4)
    height = math.ceil(len(groups) / width)
    figure = Figure(figsize=(4.4 * width + 1.4, 4 * height), layout="constrained")
    for number, rows in enumerate(groups):
        axes = figure.add_subplot(height, width, number + 1)
        image = draw_map(axes, results, rows, spec, norm)
        axes.set_title(results.describe(split, rows[0]))
    figure.colorbar(image, ax=figure.axes, label=results.label(spec["color"]))
    return figure


def draw(table: str, spec: dict[str, Any], output: str) -> Figure:
    with mpl.rc_context({"axes.formatter.limits": (-3, 5)}):
        figure = (draw_maps if "color" in spec else draw_lines)(Results(table), spec)
        if "title" in spec:
            figure.suptitle(spec["title"], parse_math=False)
    figure.savefig(output, dpi=130, bbox_inches="tight")
    return figure


if __name__ == "__main__":
    gc.freeze()  # spares the exit a walk through all of Matplotlib
    try:
        draw(sys.argv[1], json.loads(sys.argv[2]), sys.argv[3])
    except (StudyError, OSError) as error:
        sys.exit(f"plot: error: {error}")
