"""Reads what the table holds of one run's file, with its units."""

from collections.abc import Callable
from typing import Any

import h5py
import numpy as np

from coldfield.plot.fields import text_of, units_of
from coldfield.study.columns import FITS
from coldfield.study.model import StudyError, suggestion
from coldfield.study.oscillation import MAX_SAMPLES, fit_oscillation
from coldfield.study.units import ANGULAR, UNITS, conversion, in_si

REDUCTIONS: dict[str, Callable[[Any], Any]] = {
    "mean": np.mean,
    "std": np.std,
    "min": np.min,
    "max": np.max,
    "sum": np.sum,
}
MAX_ROWS = 5_000_000
# An attribute cannot carry its own.
SI_ATTRIBUTES = {"param_dt": "s", "grid_length": "m", "mass": "kg"}
# By the kind of file: angular frequencies that it labels s^-1.
ANGULAR_DATASETS = {"modes": ("/frequency", "/grid_error"), "multipoles": ("/mode/frequency",)}


def units_in_table(dataset: h5py.Dataset) -> str:
    units = units_of(dataset)
    if units != "s^-1":
        return units
    kind = text_of(dataset.file.attrs.get("kind", ""))
    return ANGULAR if dataset.name in ANGULAR_DATASETS.get(kind, ()) else units


def plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def read_fit(series: Any, name: str, take: str) -> tuple[float, str]:
    if not isinstance(series, h5py.Dataset) or series.ndim != 1 or series.dtype.kind not in "biuf":
        raise StudyError(f"{name} has no {take}; name a dataset of numbers along one axis")
    if series.size > MAX_SAMPLES:
        raise StudyError(f"{name} has {series.size:,} entries, and a fit takes {MAX_SAMPLES:,}; record fewer")
    times = series.dims[0][0] if len(series.dims[0]) else series.parent.get("t")
    if not isinstance(times, h5py.Dataset) or times.shape != series.shape or times.dtype.kind not in "iuf":
        raise StudyError(f"{name} has no times; give it a dimension scale, or a dataset t beside it")
    base, size = in_si(units_of(times))
    try:
        fit = fit_oscillation(size * times[()].astype(float), series[()].astype(float))
    except StudyError as error:
        raise StudyError(f"{name} {error}") from None
    if take == "amplitude":
        return fit.amplitude, units_of(series)
    if fit.frequency is None:
        raise StudyError(f"{name} is constant, and has no frequency; excite it, or name another series")
    return fit.frequency, {"1": "1", "s": ANGULAR}.get(base, f"rad {base}^-1")


def read_entry(file: h5py.File, name: str, take: str | int) -> tuple[Any, str]:
    """A value, or a list of them for `all`, with its unit. GROUP@NAME is an attribute."""
    path, mark, attribute = name.partition("@")
    node = file.get(path)
    data = node.attrs.get(attribute) if mark and node is not None else node
    if data is None or isinstance(data, h5py.Group):
        parent = node if mark else file.get(path.rpartition("/")[0] or "/")
        known = [] if not isinstance(parent, h5py.Group) else list(parent.attrs if mark else parent)
        cure = suggestion(attribute if mark else path.rpartition("/")[2], known or file)
        raise StudyError(f"there is no {'attribute' if mark else 'dataset'} {name}; {cure}")
    if isinstance(take, str) and take in FITS:
        return read_fit(data, name, take)
    if mark:
        is_si = text_of(file.attrs.get("unit_system", "")) == "SI"
        data, units = np.asarray(data), SI_ATTRIBUTES.get(attribute, "1") if is_si else "1"
    else:
        units = units_in_table(data)
    if take == "count":
        return int(data.size), "1"
    if data.dtype.kind in "cV":
        raise StudyError(f"{name} is not real")
    if take == "all":
        if data.size > MAX_ROWS:
            raise StudyError(f"{name} has {data.size:,} entries, too many for a row each")
        return [plain(item) for item in np.ravel(data[()])], units
    if data.size == 0:
        return (0 if take == "sum" else None), units
    if isinstance(take, str) and take in REDUCTIONS:
        if data.dtype.kind not in "biuf":
            raise StudyError(f"{name} is text, and has no {take}")
        return plain(REDUCTIONS[take](data[()])), units
    if sum(size > 1 for size in data.shape) > 1:
        raise StudyError(f"{name} has the shape {data.shape}; take its mean, min, max, sum or all")
    index = {"first": 0, "last": -1}.get(take, 0) if isinstance(take, str) else take
    if not -data.size <= index < data.size:
        raise StudyError(f"{name} has no entry {index}, but {data.size} in all")
    return plain(np.ravel(data[()])[index]), units


def read_in_units(file: h5py.File, name: str, take: str | int, wanted: str | None) -> tuple[Any, str]:
    """A value that has no unit only gets the label."""
    value, units = read_entry(file, name, take)
    if take == "frequency" and units == "1" and wanted in UNITS:
        raise StudyError(
            f"the times of {name} have no unit, so its frequency is not in {wanted}; remove units"
        )
    if wanted is None or units in ("1", wanted) or value is None:
        return value, wanted or units
    if np.asarray(value).dtype.kind not in "biuf":
        raise StudyError(f"{name} is text; remove units")
    return np.multiply(value, conversion(units, wanted)).tolist(), wanted


def summary_of(file: h5py.File, units: dict[str, str], prefix: str) -> dict[str, Any]:
    """The last entry of each observable, a table's only row, and single numbers. Adds their units.

    It reads thousands of small files, for which h5py's low level is three times as fast.
    """
    found = {}
    groups = [b"/", *(b"/" + name + b"/" for name in file.id if name not in (b"terms", b"frames", b"rows"))]
    for group in groups:
        node = h5py.h5o.open(file.id, group)
        for leaf in node if isinstance(node, h5py.h5g.GroupID) else []:
            data = h5py.h5o.open(node, leaf)
            if not isinstance(data, h5py.h5d.DatasetID) or data.get_type().get_class() not in (0, 1):
                continue
            shape = data.shape
            is_series = group == b"/observables/" and len(shape) == 1 and shape[0] > 0 and leaf != b"replica"
            if is_series or shape == () or (group == b"/table/" and shape == (1,)):
                values = np.empty(shape, data.dtype)
                data.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
                path = leaf if group in (b"/observables/", b"/table/") else group[1:] + leaf
                name = prefix + path.decode().replace("/", ".")
                found[name] = values.flat[-1].item()
                if name not in units:
                    units[name] = units_in_table(h5py.Dataset(data))
    return found
