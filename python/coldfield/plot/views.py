"""Brings an array of any shape down to what a panel shows."""

import re

import numpy as np

from coldfield.plot.fields import SPACE, TIME, Field
from coldfield.plot.request import PlotError, Request
from coldfield.plot.units import LENGTHS, TIMES

CUT = re.compile(r"\s*(\w+)\s*=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([a-zµ]*)\s*")


def with_axis_names(field: Field) -> Field:
    """An array with no names at all is (z, y, x), as the tools take it."""
    if field.dataset.ndim < 2 or any(axis.name for axis in field.all_axes):
        return field
    names = dict(zip(reversed(field.places), SPACE[:3], strict=False))
    return field.named(*(names.get(place, "") for place in range(field.dataset.ndim)))


def cuts_of(request: Request) -> list[tuple[str, float, str]]:
    """Each axis of --slice, with its number and unit."""
    found = [CUT.fullmatch(text) for text in request.slice.split(",")] if request.slice else []
    if not all(found):
        raise PlotError(
            f"cannot read the slice '{request.slice}'; write AXIS=PLACE, as in z=0 or t=5ms,z=1um"
        )
    return [(cut[1], float(cut[2]), cut[3]) for cut in found if cut]


def cut(field: Field, request: Request) -> Field:
    """Applies the slices and the column that were asked for, where the field has such axes."""
    field = with_axis_names(field)
    for name, place, suffix in cuts_of(request):
        if (number := field.find(name)) is None:
            continue
        axis = field.axes[number]
        suffixes = {"m": LENGTHS, "s": TIMES}.get(axis.unit.name.removeprefix("µ")[-1:], {})
        if suffix and suffix not in suffixes:
            raise PlotError(f"the axis {axis.label} takes no unit '{suffix}'; give the place as it is drawn")
        wanted = place * suffixes[suffix] / axis.unit.size if suffix else place
        low, high = axis.values.min(), axis.values.max()
        if abs(wanted - np.clip(wanted, low, high)) > (high - low) / max(len(axis.values) - 1, 1) + 1e-9:
            raise PlotError(f"the slice lies outside {axis.label}, which runs from {low:.4g} to {high:.4g}")
        field = field.at(number, int(np.argmin(np.abs(axis.values - wanted))))
    if request.column and (number := field.find(request.column)) is not None:
        field = field.summed_along(number)
    return field


def central(field: Field, leading: int = 0) -> Field:
    """The last two axes and the `leading` first ones, at the middle of any others."""
    while len(field.axes) > 2 + leading:
        field = field.at(leading, field.axes[leading].middle())
    return field


def space_axes(field: Field) -> list[int]:
    return [number for number, axis in enumerate(field.axes) if axis.name in SPACE]


def is_density(field: Field) -> bool:
    return field.show == "density" or field.quantity() == "density"


def flattened(field: Field) -> Field:
    """A volume as one picture: a cloud's column density along z, or else the middle plane."""
    space = space_axes(field)
    if len(space) < 3:
        return field
    cloud = is_density(field) and "grid_points" in field.dataset.file.attrs
    return field.summed_along(space[0]) if cloud else field.at(space[0], field.axes[space[0]].middle())


def last(field: Field) -> Field:
    number = field.find(*TIME)
    return field if number is None else field.at(number, -1)


def parts(field: Field, most: int = 9) -> list[Field]:
    """One field for each component, mode or the like: the axes that are neither space nor time."""
    others = {axis.name for axis in field.axes} - {*SPACE, *TIME}
    return list(field.each(*others, most=most))[:most] if space_axes(field) else [field]
