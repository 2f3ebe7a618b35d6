"""Draws the Binder crossing of a lattice table, and z."""

import itertools
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.polynomial import Polynomial
from numpy.typing import NDArray

from coldfield.plot.layout import arrange
from coldfield.plot.request import PlotError

Array = NDArray[np.float64]
Table = dict[str, Array]
COLUMNS = ("nx", "temperature", "binder", "binder_error", "tau_sigma", "tau_sigma_error")
DOUBTS = ("too_short", "not_thermalized")
MODEL = ("field", "msq_a", "lambda", "msq_b", "coupling", "coupling_sq")
RESAMPLES = 200


@dataclass(frozen=True)
class Crossing:
    """Of the two largest sizes. z is from all sizes: there, and at each temperature of the largest."""

    temperature: float
    binder: float
    z: float
    taus: Array
    z_by_temperature: Array


def read_table(files: list[h5py.File]) -> Table:
    parts = []
    for file in files:
        if "table/binder" not in file:
            raise PlotError(f"'{file.filename}' is not a table of analyze-lattice; name that stage")
        parts.append({name: file["table"][name][...] for name in COLUMNS + DOUBTS + MODEL})
    table = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if not all(np.isfinite(table[name]).all() for name in COLUMNS):
        raise PlotError("a row has no Binder cumulant or no error; leave out driven runs, and run longer")
    for name in MODEL:
        if np.ptp(table[name]) != 0:
            raise PlotError(f"the runs differ in {name}; give each model a table of its own")
    return table


def by_size(table: Table) -> dict[int, Table]:
    sizes = {
        int(size): {name: column[table["nx"] == size] for name, column in table.items()}
        for size in np.unique(table["nx"])
    }
    if len(sizes) < 2 or any(len(set(rows["temperature"])) < 2 for rows in sizes.values()):
        raise PlotError("a crossing needs two sizes or more, each at two temperatures or more")
    return sizes


def fit(rows: Table, values: Array, errors: Array) -> Polynomial:
    count = len(set(rows["temperature"]))
    degree = min(count - 1, 2 if count < 5 else 3)
    return Polynomial.fit(rows["temperature"], values, degree, w=1 / errors)


def binder_curve(rows: Table) -> Polynomial:
    return fit(rows, rows["binder"], rows["binder_error"])


def meeting(small: Table, large: Table) -> float:
    """Where the larger lattice's cumulant falls below the smaller one's; NaN outside the scan."""
    low = max(small["temperature"].min(), large["temperature"].min())
    high = min(small["temperature"].max(), large["temperature"].max())
    gap = binder_curve(large).convert() - binder_curve(small).convert()
    roots = [root.real for root in gap.roots() if root.imag == 0 and low <= root.real <= high]
    return float(next((root for root in roots if gap.deriv()(root) < 0), np.nan))


def slowing(sizes: dict[int, Table], temperatures: Array) -> tuple[Array, Array]:
    """z, the slope of log tau against log L, and each size's tau, at each temperature."""
    logs = []
    for rows in sizes.values():
        tau = np.abs(rows["tau_sigma"])
        logs.append(fit(rows, np.log(tau), rows["tau_sigma_error"] / tau)(temperatures))
    centred = np.log(list(sizes)) - np.log(list(sizes)).mean()
    return centred @ np.array(logs) / (centred @ centred), np.exp(logs)


def find_crossing(sizes: dict[int, Table]) -> Crossing:
    *_, small, large = sizes.values()
    temperature = meeting(small, large)
    z, taus = slowing(sizes, np.array([temperature, *np.unique(large["temperature"])]))
    return Crossing(temperature, float(binder_curve(large)(temperature)), z[0], taus[:, 0], z[1:])


def resampled(table: Table) -> list[Crossing]:
    """Rows are independent, so each is redrawn within its errors."""
    random = np.random.default_rng(1)
    tables = (
        table | {name: random.normal(table[name], table[f"{name}_error"]) for name in ("binder", "tau_sigma")}
        for _ in range(RESAMPLES)
    )
    return [find_crossing(by_size(redrawn)) for redrawn in tables]


def draw_cumulants(axes: Axes, sizes: dict[int, Table]) -> None:
    for size, rows in sizes.items():
        fine = np.linspace(rows["temperature"].min(), rows["temperature"].max(), 100)
        colour = axes.plot(fine, binder_curve(rows)(fine), linewidth=1)[0].get_color()
        axes.errorbar(
            rows["temperature"],
            rows["binder"],
            rows["binder_error"],
            fmt="o",
            ms=4,
            color=colour,
            label=f"L = {size}",
        )
        doubted = sum(rows[name] for name in DOUBTS) > 0
        if np.any(doubted):
            axes.plot(
                rows["temperature"][doubted],
                rows["binder"][doubted],
                "kx",
                ms=9,
                label="too short or unsettled",
            )
    axes.set(xlabel="T", ylabel="Binder cumulant U")
    handles, labels = axes.get_legend_handles_labels()
    once = dict(zip(labels, handles, strict=True))
    axes.legend(once.values(), once.keys())


def figure_of(files: list[h5py.File], title: str | None) -> Figure:
    """Also prints all crossings, and z at each temperature."""
    table = read_table(files)
    sizes = by_size(table)
    best = find_crossing(sizes)
    if np.isnan(best.temperature):
        raise PlotError(
            "the cumulants of the two largest sizes do not cross; scan a wider range, or run longer"
        )
    others = resampled(table)

    def error(name: str) -> Any:
        return np.nanstd([getattr(other, name) for other in others], axis=0)

    found = {name: f"{getattr(best, name):.4f} ± {error(name):.4f}" for name in ("temperature", "binder")}
    found["z"] = f"{best.z:.3f} ± {error('z'):.3f}"

    def cumulants(axes: Axes) -> None:
        draw_cumulants(axes, sizes)
        axes.axvspan(*(best.temperature + np.array([-1, 1]) * error("temperature")), color="0.8")
        axes.set_title(f"crossing at T = {found['temperature']}, U = {found['binder']}", fontsize="medium")

    def times(axes: Axes) -> None:
        lengths = np.array(list(sizes))
        axes.errorbar(lengths, best.taus, error("taus"), fmt="o", ms=4)
        axes.loglog(
            lengths, np.exp(np.log(best.taus / lengths**best.z).mean()) * lengths**best.z, linewidth=1
        )
        axes.set_xticks(lengths, map(str, lengths))
        axes.set(xlabel="L", ylabel="autocorrelation time at the crossing")
        axes.set_title(f"z = {found['z']}", fontsize="medium")

    for small, large in itertools.pairwise(sizes):
        print(f"L = {small} and {large} cross at {meeting(sizes[small], sizes[large]):.4f}")
    scan = np.unique(sizes[max(sizes)]["temperature"])
    for point, z, z_error in zip(scan, best.z_by_temperature, error("z_by_temperature"), strict=True):
        print(f"at T = {point:g}, z would be {z:.2f} ± {z_error:.2f}")
    print(", ".join(f"{name} = {text}" for name, text in found.items()))
    return arrange([[cumulants, times]], title)
