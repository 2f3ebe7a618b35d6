"""Datasets with their axes and units. Only what a picture shows is read."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from coldfield.plot import units
from coldfield.plot.request import PlotError

Array = NDArray[Any]
SPACE = ("x", "y", "z", "kx", "ky", "kz")
TIME = ("t", "tau", "time")
IMAGINARY = re.compile(r"^[iy]$|^im|_im$|imag", re.IGNORECASE)
# The phase is drawn where the density passes this share of its peak. Below, it is rounding noise.
PHASE_FLOOR = 1e-4
BLOCK_SIZE = 2**18


def text_of(value: Any) -> str:
    """An attribute's text, however it is stored."""
    item = np.ravel(value)[0] if np.size(value) else ""
    return item.decode(errors="replace") if isinstance(item, bytes) else str(item)


def leaf(node: h5py.HLObject) -> str:
    return str(node.name).rpartition("/")[2]


def units_of(dataset: h5py.Dataset) -> str:
    return text_of(dataset.attrs.get("units", "1"))


def complex_members(dataset: h5py.Dataset) -> list[str]:
    """The real and the imaginary member of a pair that h5py does not know as complex."""
    names = list(dataset.dtype.names or ())
    if len(names) != 2 or any(dataset.dtype[name].kind not in "iuf" for name in names):
        return []
    return sorted(names, key=lambda name: bool(IMAGINARY.search(name)))


def holds_numbers(node: h5py.HLObject | None) -> bool:
    return isinstance(node, h5py.Dataset) and (node.dtype.kind in "biufc" or bool(complex_members(node)))


def datasets_in(group: h5py.Group) -> list[h5py.Dataset]:
    found: list[h5py.Dataset] = []
    group.visititems(lambda _, item: found.append(item) if holds_numbers(item) else None)
    return [dataset for dataset in found if not dataset.name.startswith("/VTKHDF/")]


def open_source(source: str, files: ExitStack) -> h5py.Dataset | h5py.Group:
    """FILE, FILE:/group or FILE:/dataset."""
    path, _, name = source.rpartition(":/") if ":/" in source else (source, "", "")
    if not Path(path).is_file():
        raise PlotError(f"there is no file '{path}'; check the path")
    if not h5py.is_hdf5(path):
        raise PlotError(f"'{path}' is not an HDF5 file; name a file that a tool wrote")
    file = files.enter_context(h5py.File(path, "r", locking=False))
    node = file.get(name or "/")
    if not isinstance(node, h5py.Group) and not holds_numbers(node):
        found = ", ".join(dataset.name for dataset in datasets_in(file))
        raise PlotError(f"'{path}' has no dataset /{name} of numbers; it has {found}")
    return node


def sums_along_each_axis(planes: Iterator[Array]) -> list[Array]:
    total: Any = 0
    down, across = [], []
    for plane in planes:
        total += plane
        down.append(plane.sum(0))
        across.append(plane.sum(1))
    return [total, np.array(down), np.array(across)]


@dataclass(frozen=True)
class Axis:
    name: str  # empty if the file gives none
    values: Array  # in `unit`
    unit: units.Unit = units.Unit()  # noqa: RUF009 (it is frozen)
    entries: tuple[str, ...] = ()  # a name for each, if they have names

    @staticmethod
    def of_values(dataset: h5py.Dataset) -> "Axis":
        if dataset.dtype.kind not in "biuf":
            return Axis(leaf(dataset), np.arange(dataset.size), entries=tuple(map(text_of, dataset[...])))
        values = np.asarray(dataset[...], float)
        unit = units.handy(units_of(dataset), np.nanmax(np.abs(values), initial=0))
        return Axis(leaf(dataset), values / unit.size, unit)

    @staticmethod
    def of(dataset: h5py.Dataset, place: int) -> "Axis":
        scales, size = dataset.dims[place], dataset.shape[place]
        axis = Axis(scales.label, np.arange(size))
        if len(scales) and scales[0].shape == (size,):
            axis = Axis.of_values(scales[0])
        if place == 0 and np.size(names := dataset.attrs.get("components", ())) == size:
            return replace(axis, name="component", entries=tuple(map(text_of, np.ravel(names))))
        return axis

    @property
    def label(self) -> str:
        return self.unit.label(self.name or "index")

    def note(self, entry: int) -> str:
        """Such as "z = 0.5 µm"."""
        if self.entries:
            return self.entries[entry]
        return f"{self.name or 'index'} = {self.unit.amount(self.values[entry])}"

    def middle(self) -> int:
        return int(np.argmin(np.abs(self.values))) if self.name in SPACE[3:] else len(self.values) // 2


@dataclass(frozen=True)
class Field:
    """A dataset, perhaps held at one entry of some axes, and perhaps integrated along one."""

    dataset: h5py.Dataset
    all_axes: tuple[Axis, ...]
    held: tuple[int | None, ...]
    show: str
    summed: int | None = None
    # Shared with the fields made from this one, as the three sides of a volume come from one reading.
    last_sums: dict[Any, list[Array]] = field(default_factory=dict, compare=False, repr=False)

    @staticmethod
    def of(dataset: h5py.Dataset, show: str | None = None) -> "Field":
        if not dataset.size:
            raise PlotError(f"{dataset.name} is empty; name another dataset")
        axes = tuple(Axis.of(dataset, place) for place in range(dataset.ndim))
        # Other programs pad arrays with axes of one entry.
        held = tuple(0 if len(axis.values) == 1 and not axis.name else None for axis in axes)
        whole = Field(dataset, axes, held if None in held else (None,) * len(axes), "value")
        return whole.showing(show or ("density" if whole.is_complex else "value"))

    @property
    def is_complex(self) -> bool:
        return self.dataset.dtype.kind in "cV"

    @property
    def places(self) -> list[int]:
        return [place for place, entry in enumerate(self.held) if entry is None and place != self.summed]

    @property
    def axes(self) -> list[Axis]:
        return [self.all_axes[place] for place in self.places]

    def find(self, *names: str) -> int | None:
        return next((number for number, axis in enumerate(self.axes) if axis.name in names), None)

    def showing(self, show: str) -> "Field":
        return replace(self, show=show)

    def named(self, *names: str) -> "Field":
        """Names those of the last axes that have no name."""
        padded = ("",) * len(self.all_axes) + names
        pairs = zip(self.all_axes, padded[len(names) :], strict=True)
        return replace(self, all_axes=tuple(replace(axis, name=axis.name or name) for axis, name in pairs))

    def with_entries(self, number: int, entries: list[str]) -> "Field":
        axes = list(self.all_axes)
        axes[self.places[number]] = replace(self.axes[number], entries=tuple(entries))
        return replace(self, all_axes=tuple(axes))

    def at(self, number: int, entry: int) -> "Field":
        held = list(self.held)
        held[self.places[number]] = int(entry) % len(self.axes[number].values)
        moved = replace(self, held=tuple(held))
        return moved._in_own_box() if self.grows and not moved.grows else moved

    @property
    def grows(self) -> bool:
        """Whether it runs through the frames of a flight, each of which has a box of its own."""
        flight = self.dataset.parent.name == "/frames" and "scale_x" in self.dataset.parent
        return flight and self.dataset.ndim > 1 and self.held[0] is None

    def _in_own_box(self) -> "Field":
        """One frame of a flight, on its own axes. A slice keeps its place."""
        axes, held = list(self.all_axes), list(self.held)
        for place, axis in enumerate(self.all_axes):
            if axis.name in SPACE:
                scale = self.dataset.parent[f"scale_{axis.name}"][self.held[0]]
                axes[place] = replace(axis, values=scale * axis.values)
                if (entry := held[place]) is not None:
                    held[place] = int(np.argmin(np.abs(axes[place].values - axis.values[entry])))
        return replace(self, all_axes=tuple(axes), held=tuple(held))

    def in_last_box(self, entry: int) -> Array:
        """That frame's nearest values on this field's axes."""
        frame = self.at(0, entry)
        values = frame.values()
        for number, (own, wanted) in enumerate(zip(frame.axes, self.axes[1:], strict=True)):
            places = np.interp(wanted.values, own.values, np.arange(len(own.values)), left=-1, right=-1)
            outside = np.full_like(values.take([0], number), np.nan if self.show == "phase" else 0)
            values = np.concatenate([values, outside], number).take(places.round().astype(int), number)
        return values

    def summed_along(self, number: int) -> "Field":
        if self.show == "phase":
            raise PlotError("a phase has no column integral; show the density, or take a slice")
        return replace(self, summed=self.places[number])

    def spread(self, number: int, most: int) -> list["Field"]:
        """At evenly spaced entries of an axis, with the first and the last."""
        count = len(self.axes[number].values)
        return [self.at(number, entry) for entry in np.linspace(0, count - 1, min(most, count)).round()]

    def held_at(self, *names: str) -> float | None:
        """Where such an axis is held, in the file's units."""
        for axis, entry in zip(self.all_axes, self.held, strict=True):
            if axis.name in names and entry is not None:
                return float(axis.values[entry] * axis.unit.size)
        return None

    def notes(self) -> list[str]:
        pairs = zip(self.all_axes, self.held, strict=True)
        return [axis.note(at) for axis, at in pairs if at is not None and (axis.name or len(axis.values) > 1)]

    def raw(self, rows: Any = ...) -> Array:
        """`rows` is a slice of the first axis."""
        index = [slice(None) if entry is None else entry for entry in self.held]
        if rows is not ...:
            index[self.places[0]] = rows
        values = self.dataset[tuple(index)]
        if members := complex_members(self.dataset):
            return np.asarray(values[members[0]] + 1j * values[members[1]])
        return np.asarray(values, complex if self.is_complex else float)

    def values(self) -> Array:
        """Real, and in the file's units."""
        if self.grows:
            return np.stack([self.in_last_box(entry) for entry in range(len(self.axes[0].values))])
        if self.summed is not None:
            return self._column(self.summed)
        if self.show in ("value", "imaginary"):
            return np.real(self.raw()) if self.show == "value" else np.imag(self.raw())
        density = np.empty([len(axis.values) for axis in self.axes])
        phase = np.empty(density.shape if self.show == "phase" else 0)
        for rows in self._blocks(density):
            values = self.raw(rows)
            density[rows] = np.real(values) ** 2 + np.imag(values) ** 2
            if self.show == "phase":
                phase[rows] = np.angle(values)
        if self.show == "phase":
            phase[density < PHASE_FLOOR * np.nanmax(density)] = np.nan
            return phase
        return density if self.show == "density" else np.sqrt(density, out=density)

    def _blocks(self, whole: Array) -> list[Any]:
        """Rows to read at a time. Compressed data are read at once, or each block would unpack them again."""
        if whole.size <= BLOCK_SIZE or self.dataset.compression:
            return [...]
        step = max(BLOCK_SIZE * len(whole) // whole.size, 1)
        return [slice(first, first + step) for first in range(0, len(whole), step)]

    def _column(self, place: int) -> Array:
        """A plane at a time, so that a volume need not fit in memory."""
        whole, axis = replace(self, summed=None), self.all_axes[place]
        number = whole.places.index(place)
        step = np.ptp(axis.values) * axis.unit.size / max(len(axis.values) - 1, 1)
        planes = (whole.at(0, entry).values() for entry in range(len(whole.axes[0].values)))
        if len(whole.axes) != 3:
            total = sum(planes) if number == 0 else [plane.sum(number - 1) for plane in planes]
            return np.asarray(step * np.asarray(total))
        if (key := (self.dataset.name, self.held, self.show)) not in self.last_sums:
            self.last_sums.clear()
            self.last_sums[key] = sums_along_each_axis(planes)
        return np.asarray(step * self.last_sums[key][number])

    def units(self) -> str:
        if self.show == "phase":
            return "rad"
        name = units.squared(units_of(self.dataset)) if self.show == "density" else units_of(self.dataset)
        if self.summed is not None and self.all_axes[self.summed].unit.name.endswith("m"):
            return units.integrated(name)
        return name

    def quantity(self) -> str:
        forms = {"phase": "arg {}", "density": "|{}|²", "magnitude": "|{}|", "imaginary": "Im {}"}
        text = forms.get(self.show, "Re {}" if self.is_complex else "{}").format(leaf(self.dataset))
        return text if self.summed is None else f"∫ {text} d{self.all_axes[self.summed].name}"

    def source(self) -> str:
        return f"{Path(self.dataset.file.filename).stem}:{self.dataset.name}"

    def errors(self) -> "Field | None":
        """NAME_error beside it, or an ensemble's /errors/NAME."""
        name, parent = leaf(self.dataset), self.dataset.parent
        other = parent.get(f"{name}_error")
        if other is None and parent.name == "/observables":
            other = parent.get(f"/errors/{name}")
        fits = holds_numbers(other) and other.shape == self.dataset.shape
        return replace(self, dataset=other) if fits else None

    def each(self, *names: str, most: int = 9) -> Iterator["Field"]:
        """One field for each of the first entries of such axes, or itself if it has none."""
        number = self.find(*names)
        if number is None:
            yield self
            return
        for entry in range(min(most, len(self.axes[number].values))):
            yield from self.at(number, entry).each(*names, most=most)
