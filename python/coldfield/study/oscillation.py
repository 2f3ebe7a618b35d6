"""Fits y = offset + amplitude cos(frequency t + phase) to a series, and refuses a fit that means nothing."""

import math
from dataclasses import dataclass

import numpy as np

from coldfield.plot.fields import Array
from coldfield.study.model import StudyError

MIN_SAMPLES = 8
MAX_SAMPLES = 1_000_000
# Across a longer gap, as a share of the whole time, the count of periods is a guess.
MAX_GAP = 0.5
MIN_PERIODS = 0.9
# Two would do in theory. The margin also catches half of the aliases of a faster oscillation.
MIN_SAMPLES_A_PERIOD = 4
# A series that varies by less than this share of its size shows only rounding.
ROUNDING = 1e-10
# The largest rms misfit over the series' own rms, at one period and from two on. A single bump or step
# looks much like one period, so a short series must fit closely.
MISFIT_AT_PERIODS = ((1, 2), (0.02, 0.5))
# The largest chance that noise would fit as well.
FALSE_ALARM = 1e-4


@dataclass(frozen=True)
class Oscillation:
    frequency: float | None  # angular
    amplitude: float


def periodogram_peak(times: Array, values: Array) -> float:
    """The angular frequency whose sinusoid explains most, to an eighth of a period over the whole series.

    Times run from 0 to 1, and values have the mean 0. The times are rounded to a fine lattice, so that FFTs
    give the means W(w) = <exp(-i w t)> and Y(w) = <y exp(-i w t)>. With v = 1 - |W(w)|^2 and
    p = W(2w) - W(w)^2, least squares explain the variance 2 (v |Y|^2 - Re(p* Y^2)) / (v^2 - |p|^2).
    """
    cells = 4 * (len(times) - 1)
    size = 1 << (4 * cells).bit_length()
    places = np.rint(cells * times).astype(int)
    window, signal = (np.fft.rfft(np.bincount(places, each), size) / len(times) for each in (None, values))
    k = np.arange(1, size // 8)  # up to the Nyquist frequency of the mean step
    v, p, y = 1 - np.abs(window[k]) ** 2, window[2 * k] - window[k] ** 2, signal[k]
    explained = (v * np.abs(y) ** 2 - np.real(p.conj() * y**2)) / np.maximum(v**2 - np.abs(p) ** 2, 1e-12)
    return float(2 * math.pi * cells * k[np.argmax(explained)] / size)


def least_squares(times: Array, values: Array, frequency: float) -> tuple[float, float, float]:
    """The frequency, the amplitude and the rms misfit, by Gauss-Newton steps from that frequency."""
    for _ in range(50):
        cos, sin = np.cos(frequency * times), np.sin(frequency * times)
        basis = np.stack([cos, sin, np.ones_like(times)], axis=1)
        a, b, offset = np.linalg.lstsq(basis, values)[0]
        misfit = values - (a * cos + b * sin + offset)
        slope = times * (b * cos - a * sin)
        step = np.linalg.lstsq(np.column_stack([basis, slope]), misfit)[0][-1]
        frequency += float(np.clip(step, -1, 1))
        if abs(step) < 1e-12 * abs(frequency):
            break
    return abs(frequency), math.hypot(a, b), float(np.sqrt(np.mean(misfit**2)))


def check_series(times: Array, values: Array) -> None:
    if not (np.isfinite(times).all() and np.isfinite(values).all()):
        raise StudyError("has entries or times that are not finite")
    if (count := len(np.unique(times))) < MIN_SAMPLES:
        raise StudyError(f"has {count} distinct times, and a fit needs {MIN_SAMPLES}; record it more often")
    if np.diff(np.sort(times)).max() > MAX_GAP * np.ptp(times):
        raise StudyError("has a gap of over half its time; record it more evenly")


def check_fit(count: int, periods: float, misfit: float) -> None:
    if periods < MIN_PERIODS:
        raise StudyError("does not oscillate, or for less than a period; run for longer")
    samples_a_period = (count - 1) / periods
    # Noise leaves so small a misfit with the chance misfit^(count - 3), at each of about `count` frequencies.
    allowed = min(np.interp(periods, *MISFIT_AT_PERIODS), (FALSE_ALARM / count) ** (1 / (count - 3)))
    if misfit > allowed:
        cure = "run for longer" if periods < 2 else "plot it, and record it more often if it is jagged"
        raise StudyError(
            f"is no single oscillation: the best sinusoid, of {periods:.1f} periods, misses it by "
            f"{misfit:.0%} of its rms, and {allowed:.0%} is allowed; {cure}"
        )
    if samples_a_period < 0.99 * MIN_SAMPLES_A_PERIOD:
        raise StudyError(
            f"has {samples_a_period:.1f} entries a period, and a fit needs {MIN_SAMPLES_A_PERIOD}; "
            "record it more often"
        )


def fit_oscillation(times: Array, values: Array) -> Oscillation:
    """A constant has the amplitude 0 and no frequency. An error's message continues the series' name."""
    check_series(times, values)
    if np.ptp(values) <= ROUNDING * np.abs(values).max():
        return Oscillation(None, 0.0)
    duration, size = float(np.ptp(times)), float(np.ptp(values))
    times, values = (times - times.min()) / duration, (values - values.mean()) / size
    frequency, amplitude, misfit = least_squares(times - 0.5, values, periodogram_peak(times, values))
    check_fit(len(np.unique(times)), frequency / (2 * math.pi), misfit / values.std())
    return Oscillation(frequency / duration, amplitude * size)
