"""Draws one figure of a workflow: plot.py SPEC OUTPUT, where SPEC is the figure's config as JSON."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray

Spec = dict[str, Any]
Array = NDArray[Any]
MAX_FRAMES = 6
MAX_LEGEND = 12
# The phase is drawn where the density passes this share of its peak. Below, it is rounding noise.
PHASE_FLOOR = 1e-4


class PlotError(Exception):
    pass


def open_dataset(source: str, files: ExitStack) -> h5py.Dataset:
    path, mark, name = source.rpartition(":/")
    if not mark:
        raise PlotError(f"'{source}' names no dataset; write STAGE:/name")
    file = files.enter_context(h5py.File(path, "r", locking=False))
    if not isinstance(file.get(name), h5py.Dataset):
        found: list[str] = []
        file.visititems(lambda key, item: found.append("/" + key) if isinstance(item, h5py.Dataset) else None)
        raise PlotError(f"'{path}' has no dataset /{name}; it has {', '.join(found)}")
    return file[name]


def leaf(dataset: h5py.Dataset) -> str:
    return str(dataset.name).rpartition("/")[2]


def with_units(text: str, dataset: h5py.Dataset, power: str = "") -> str:
    units = dataset.attrs.get("units", "1")
    units = units.decode() if isinstance(units, bytes) else units
    return text if units == "1" else f"{text} ({units}){power}"


def coordinates(dataset: h5py.Dataset, axis: int) -> tuple[Array, str]:
    """The dimension scale of an axis, or its indices. Small SI values get a prefix."""
    scales = dataset.dims[axis % dataset.ndim]
    if len(scales) == 0:
        return np.arange(dataset.shape[axis]), "index"
    values, label = scales[0][...], with_units(leaf(scales[0]), scales[0])
    for prefix, size in (("µ", 1e-6), ("m", 1e-3)):
        if label.endswith(("(m)", "(s)")) and 0 < np.abs(values).max() < 1000 * size:
            return values / size, f"{label[:-2]}{prefix}{label[-2:]}"
    return values, label


def quantity(dataset: h5py.Dataset, spec: Spec) -> str:
    return str(spec.get("show", "density" if dataset.dtype.kind == "c" else "value"))


def quantity_label(dataset: h5py.Dataset, show: str) -> str:
    name = leaf(dataset)
    if show == "phase":
        return f"arg {name}"
    if show == "density":
        return with_units(f"|{name}|²", dataset, "²")
    return with_units(name if show == "value" else f"|{name}|", dataset)


def shown(values: Array, show: str) -> Array:
    if show == "phase":
        density = np.abs(values) ** 2
        return np.where(density >= PHASE_FLOOR * density.max(), np.angle(values), np.nan)
    return np.real(values) if show == "value" else np.abs(values) ** (2 if show == "density" else 1)


def central_plane(dataset: h5py.Dataset, start: tuple[int, ...]) -> Array:
    """The last two axes, at the middle of any others."""
    return np.asarray(dataset[start + tuple(size // 2 for size in dataset.shape[len(start) : -2])])


def draw_image(axes: Axes, dataset: h5py.Dataset, values: Array, norm: Normalize, spec: Spec) -> Any:
    (x, x_label), (y, y_label) = coordinates(dataset, -1), coordinates(dataset, -2)
    half_x, half_y = ((axis[-1] - axis[0]) / max(1, 2 * len(axis) - 2) or 0.5 for axis in (x, y))
    phase = quantity(dataset, spec) == "phase"
    signed = norm.vmin is not None and norm.vmax is not None and norm.vmin < 0 < norm.vmax
    image = axes.imshow(
        values,
        origin="lower",
        extent=(x[0] - half_x, x[-1] + half_x, y[0] - half_y, y[-1] + half_y),
        cmap="twilight" if phase else "RdBu_r" if signed else "inferno",
        norm=norm,
        aspect="equal" if x_label[1:] == y_label[1:] and y_label[0] != "t" else "auto",
        interpolation="nearest" if phase else "antialiased",
    )
    axes.set(xlabel=x_label, ylabel=y_label)
    if "window" in spec:
        axes.axis(spec["window"])
    return image


def colour_scale(values: Array, show: str, spec: Spec) -> Normalize:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if spec.get("log"):
        if high <= 0:
            raise PlotError("log needs positive values; remove it, or show the magnitude")
        low, high = spec.get("range", (max(low, 1e-6 * high), high))
        return LogNorm(low, high, clip=True)
    reach = np.pi if show == "phase" else max(-low, high)
    return Normalize(*spec.get("range", (-reach, reach) if low < 0 or show == "phase" else (0, high)))


def draw_maps(datasets: list[h5py.Dataset], spec: Spec) -> Figure:
    """One panel a dataset."""
    figure = Figure(figsize=(5.6 * len(datasets), 4.6), layout="compressed")
    for axes, dataset in zip(figure.subplots(1, len(datasets), squeeze=False)[0], datasets, strict=True):
        if dataset.ndim < 2:
            draw_lines(axes, [dataset], None, spec)
            continue
        show = quantity(dataset, spec)
        values = shown(central_plane(dataset, ()), show)
        image = draw_image(axes, dataset, values, colour_scale(values, show, spec), spec)
        figure.colorbar(image, ax=axes, label=quantity_label(dataset, show))
        if len(datasets) > 1:
            axes.set_title(Path(dataset.file.filename).stem + ":" + dataset.name)
    return figure


def draw_frames(datasets: list[h5py.Dataset], spec: Spec) -> Figure:
    """One row a dataset, with evenly spaced entries of its first axis on one colour scale."""
    if any(dataset.ndim < 3 for dataset in datasets):
        return draw_maps(datasets, spec)
    columns = min(MAX_FRAMES, *(len(dataset) for dataset in datasets))
    figure = Figure(figsize=(2.6 * columns + 1.4, 3.1 * len(datasets)), layout="compressed")
    for row, dataset in zip(figure.subplots(len(datasets), columns, squeeze=False), datasets, strict=True):
        show = quantity(dataset, spec)
        picks = np.linspace(0, len(dataset) - 1, columns).round().astype(int)
        planes = np.array([shown(central_plane(dataset, (pick,)), show) for pick in picks])
        norm = colour_scale(planes, show, spec)
        times, label = coordinates(dataset, 0)
        for axes, pick, plane in zip(row, picks, planes, strict=True):
            image = draw_image(axes, dataset, plane, norm, spec)
            axes.set_title(f"{label} = {times[pick]:.4g}")
            axes.label_outer()
        figure.colorbar(image, ax=row, label=quantity_label(dataset, show))
    return figure


def draw_lines(axes: Axes, datasets: list[h5py.Dataset], abscissa: h5py.Dataset | None, spec: Spec) -> None:
    """Each dataset against its last axis. Other axes give more lines."""
    several_files = len({dataset.file.filename for dataset in datasets}) > 1
    for dataset in datasets:
        if dataset.ndim == 0:
            raise PlotError(f"{dataset.name} is a single number; name an array")
        x, x_label = coordinates(dataset, -1)
        if abscissa is not None:
            x, x_label = abscissa[...], with_units(leaf(abscissa), abscissa)
            if x.shape != dataset.shape[-1:]:
                raise PlotError(f"x has the shape {x.shape}, but {dataset.name} has {dataset.shape}")
        show = quantity(dataset, spec)
        label = quantity_label(dataset, show)
        name = f"{Path(dataset.file.filename).stem}: {label}" if several_files else label
        rows = shown(dataset[...], show).reshape(-1, len(x))
        for number, row in enumerate(rows):
            axes.plot(
                x, row, ".-" if len(x) < 40 else "-", label=f"{name} {number}" if len(rows) > 1 else name
            )
    axes.set(xlabel=x_label, yscale="log" if spec.get("log") else "linear")
    axes.set(ylabel=label if len(datasets) == 1 else "", ylim=spec.get("range"))
    axes.grid(alpha=0.3)
    if 1 < len(axes.lines) <= MAX_LEGEND:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def draw(spec: Spec, output: str) -> None:
    with ExitStack() as files:
        datasets = [open_dataset(source, files) for source in spec["data"]]
        if spec["plot"] == "series":
            figure = Figure(figsize=(7.5, 4.4), layout="constrained")
            draw_lines(
                figure.subplots(), datasets, open_dataset(spec["x"], files) if "x" in spec else None, spec
            )
        else:
            figure = (draw_maps if spec["plot"] == "map" else draw_frames)(datasets, spec)
    if "title" in spec:
        figure.suptitle(spec["title"], parse_math=False)
    figure.savefig(output, dpi=130, bbox_inches="tight")


if __name__ == "__main__":
    try:
        draw(json.loads(sys.argv[1]), sys.argv[2])
    except (PlotError, OSError) as error:
        sys.exit(f"plot: error: {error}")
