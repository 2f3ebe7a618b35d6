"""The overviews of states, of their Hamiltonians, and of what is measured on them."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import h5py
import numpy as np
from matplotlib.axes import Axes

from coldfield.plot import views, vortices
from coldfield.plot.fields import Axis, Field, text_of
from coldfield.plot.page import Page, Rows, in_rows
from coldfield.plot.panels import Lines, Panel, picture, words
from coldfield.plot.request import Request

# The series of a state that share a panel.
SERIES = {
    "energy": r"energy|kinetic|potential|interaction|rotation|dipolar|lhy|rabi|spin",
    "mu": r"mu(_\d+)?",
    "norm": r"norm(_\d+)?",
    "magnetisation": r"magnetisation",
    "lz": r"lz(_mechanical|_\d+)?",
    "width": r"width_[xyz](_\d+)?",
    "center": r"center_[xyz](_\d+)?",
}
# Every series that the tools record by themselves.
BUILT_IN = re.compile(
    "|".join([*SERIES.values(), r"t|tau|(norm_variance|(momentum|tail|edge)_[xyz])(_\d+)?"])
)
MAX_OWN_PANELS = 9


def own_series(page: Page, clock: Axis) -> list[Panel]:
    """Those of evolve --observe. A mixture's NAME_1, NAME_2 and so on join NAME."""
    group = page.root["observables"]
    names = [name for name in group if not BUILT_IN.fullmatch(name) and group[name].shape == group["t"].shape]
    components = range(1, 1 + sum(bool(re.fullmatch(r"mu_\d+", name)) for name in group))
    families = {name: [name, *(f"{name}_{number}" for number in components)] for name in names}
    families = {name: members for name, members in families.items() if set(members) <= set(names)}
    panels: list[Panel] = []
    for name, members in list(families.items())[:MAX_OWN_PANELS]:
        panels += page.lines(*(f"observables/{member}" for member in members), abscissa=clock, label=name)
    if len(families) > MAX_OWN_PANELS:
        panels[-1] = words(["Not shown:", *list(families)[MAX_OWN_PANELS - 1 :]])
    return panels


def observables(page: Page) -> list[Panel]:
    """Those that tell something: none of a single record, and no built-in one that is always 0 or 1."""
    group = page.root.get("observables", {})
    if "t" not in group or len(group["t"]) < 2:
        return []
    clock = Axis.of_values(group["tau" if "tau" in group else "t"])
    box = np.max(page.root.attrs.get("grid_length", 1))
    noise = {"center": 1e-7 * box, "lz": 1e-7, "norm": 1e-7, "magnetisation": 1e-7}
    panels: list[Panel] = []
    for label, pattern in SERIES.items():
        names: list[str] = []
        for name in sorted(filter(re.compile(pattern).fullmatch, group), key=lambda name: name != label):
            values = group[name][...]
            copy = label in ("energy", "lz") and any(
                np.allclose(values, group[other], 1e-9, 0) for other in names
            )
            if not copy and np.abs(values - (name == "norm")).max() > noise.get(label, 0):
                names.append(name)
        panels += page.lines(*(f"observables/{name}" for name in names), abscissa=clock, label=label)
    return panels + own_series(page, clock)


def frames_of(root: h5py.Group) -> str | None:
    """The dataset that changes from frame to frame."""
    names = ("frames/psi", "frames/density", "frames/column_density", "snapshots/sigma")
    return next((name for name in names if name in root and root[name].size), None)


def state(page: Page) -> Rows:
    """Also of an ensemble, which has a mean density for psi."""
    rows: Rows = []
    components = views.parts(page.field("psi" if page.has("psi") else "density"), 32)
    for part in components:
        plane = page.with_phase(views.central(part))
        volume = len(part.axes) == 3
        if volume and len(components) == 1:
            rows += [page.maps(*page.sides(part)), page.maps(*plane)]
        else:
            rows.append(page.maps(*([views.flattened(part)] if volume else []), *plane))
    if len(components) > 1:
        rows = [row for alike in zip(*rows, strict=True) for row in in_rows(alike, 5)]
    if name := frames_of(page.root):
        frames = page.field(name)
        strips = [page.frames(part) for part in views.parts(frames)]
        rows += strips if len(strips[0]) > 1 else [[*itertools.chain(*strips)]]
    return rows + (vortices.history(page) if page.has("vortex_counts/t") else []) + in_rows(observables(page))


def grid(page: Page) -> Rows:
    """The box and its cells, with the terms of a file that has no samples."""
    axes_ = [Axis.of_values(page.root[name]) for name in "xyz" if name in page.root]

    def box(x: Axis, y: Axis) -> Panel:
        def draw(axes: Axes) -> None:
            stride = -(-max(len(x.values), len(y.values)) // 48)
            axes.plot(*np.meshgrid(x.values[::stride], y.values[::stride]), "C0.", markersize=2)
            axes.set(xlabel=x.label, ylabel=y.label if y.name else "")
            axes.set_title("every point" if stride == 1 else f"one point in {stride}", fontsize="medium")
            axes.set_aspect(y.unit.size / x.unit.size) if y.name else axes.set_yticks([])

        return draw

    facts = [
        f"{axis.name}: {len(axis.values)} points, {axis.unit.amount(axis.values[1] - axis.values[0])} apart"
        for axis in axes_
    ]
    for term in page.root.get("terms", {}).values():
        facts.append(f"{text_of(term.attrs['target'])}: {text_of(term.attrs['label'])}")
    return [[*(box(axes_[0], other) for other in axes_[1:] or [Axis("", np.zeros(1))]), words(facts)]]


def potential(page: Page) -> Rows:
    return [page.maps(*page.sides(page.field("V")))] if page.has("V") else grid(page)


def vector_field(page: Page, prefix: str) -> list[Panel]:
    """Each component, under arrows for those in the plane."""
    parts = {axis: page.field(prefix + axis) for axis in "xyz" if page.has(prefix + axis)}

    def arrows(axes: Axes, shown: Field) -> Sequence[Any]:
        y, x = shown.axes
        rows, columns = (slice(step // 2, None, step) for step in (-(-len(a.values) // 14) for a in (y, x)))
        u, v = (replace(shown, dataset=parts[a.name].dataset).values()[rows, columns] for a in (x, y))
        size = np.hypot(u, v).max() * 14
        return (
            [
                axes.quiver(
                    x.values[columns],
                    y.values[rows],
                    u / size,
                    v / size,
                    color="0.35",
                    scale=1,
                    pivot="middle",
                )
            ]
            if size
            else []
        )

    planes = [views.central(part) for part in parts.values()]
    return [picture(plane, page.request, arrows) for plane in planes]


def gauge(page: Page) -> Rows:
    return [vector_field(page, "A")] if page.has("Ax") else grid(page)


def spectrum(page: Page) -> Rows:
    """Of the last frame, with the energies of all."""
    names = ("kinetic", "incompressible", "compressible", "quantum_pressure")
    curves = [views.last(page.field(f"spectrum/{name}")) for name in names]
    positive = any(np.any(curve.values() > 0) for curve in curves)
    panels: list[Panel] = [Lines(curves, replace(page.request, log=positive, logx=True), label="E(k)")]
    if len(page.root["energies/t"]) > 1:
        panels += page.lines(*(f"energies/{name}" for name in names), label="energy")
    if not page.has("momentum/density"):
        return [panels]
    momentum = views.central(page.field("momentum/density"))
    return [panels, [picture(momentum, Request(log=True), heading="momentum"), *vector_field(page, "j")]]


def modes(page: Page) -> Rows:
    rates = ["growth_rate"] if np.any(page.root["growth_rate"][...]) else []
    panels = page.lines("frequency", *rates, joined=False, label="angular frequency")
    if not page.has("u"):
        return [panels]
    frequency = Axis.of_values(page.root["frequency"])
    names = [
        f"mode {number}: {frequency.unit.amount(value)}" for number, value in enumerate(frequency.values)
    ]
    functions = views.cut(
        Field.of(page.root["u"], page.request.show or "value").with_entries(0, names), page.request
    )
    clouds = [views.flattened(part) for part in views.parts(page.field("psi"))]
    return [panels + page.maps(*clouds), *in_rows(page.maps(*views.parts(functions, 8)), 4)]
