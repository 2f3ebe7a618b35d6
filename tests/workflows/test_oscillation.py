"""The fit behind `take: frequency` and `take: amplitude`, on exact signals."""

import h5py
import numpy as np
import pytest

from coldfield.study.entries import read_in_units
from coldfield.study.model import StudyError
from coldfield.study.oscillation import fit_oscillation

EVEN = np.linspace(0, 1, 101)
RANDOM = np.random.default_rng(1).uniform(size=101)
NOISE = np.random.default_rng(2).normal(size=101)


def wave(times, periods):
    return 3 + 0.5 * np.cos(2 * np.pi * periods * times + 1)


@pytest.mark.parametrize("times", [EVEN, RANDOM, np.geomspace(1e-3, 1, 101)], ids=["even", "random", "log"])
def test_an_exact_signal_at_any_scale(times):
    for periods in (1.05, 2.5, 7.3, 24.9):
        fit = fit_oscillation(5 + 1e-3 * times, 1e-31 * wave(times, periods))
        np.testing.assert_allclose(
            [fit.frequency, fit.amplitude], [2e3 * np.pi * periods, 0.5e-31], rtol=1e-9
        )


def test_noise_costs_no_more_than_it_must():
    """The Cramer-Rao bounds are sqrt(24/N) sigma/(A T) for the frequency, and sqrt(2/N) sigma for A."""
    noises = np.random.default_rng(3).normal(scale=0.1, size=(200, 101))
    fits = [fit_oscillation(EVEN, wave(EVEN, 7.3) + noise) for noise in noises]
    errors = [(fit.frequency - 2 * np.pi * 7.3, fit.amplitude - 0.5) for fit in fits]
    bounds = np.sqrt([24 / 101, 2 / 101]) * [0.1 / 0.5, 0.1]
    np.testing.assert_allclose(np.sqrt(np.mean(np.square(errors), axis=0)), bounds, rtol=0.15)


def test_a_damped_signal_and_the_stronger_of_two():
    damped = np.exp(-EVEN) * (wave(EVEN, 10) - 3)
    for values in (damped, wave(EVEN, 10) + 0.3 * wave(EVEN, 17)):
        assert fit_oscillation(EVEN, values).frequency == pytest.approx(20 * np.pi, rel=2e-3)


GAP = np.r_[0.1 * EVEN, 0.9 + 0.1 * EVEN]


@pytest.mark.parametrize(
    ("times", "values", "message"),
    [
        (EVEN, wave(EVEN, 0.6), "less than a period"),
        (EVEN, EVEN, "less than a period"),
        (EVEN[:7], wave(EVEN[:7], 20), "has 7 distinct times"),
        (EVEN, wave(EVEN, 40), "2.5 entries a period"),
        (EVEN, wave(EVEN, 70), "3.3 entries a period"),
        (RANDOM, wave(RANDOM, 93), "no single oscillation"),
        (EVEN, NOISE, "no single oscillation"),
        (EVEN, np.exp(-50 * (EVEN - 0.5) ** 2), "no single oscillation"),
        (GAP, wave(GAP, 12), "has a gap"),
        (EVEN, np.where(EVEN < 1, wave(EVEN, 5), np.nan), "not finite"),
    ],
    ids=["short", "drift", "few", "thin", "alias", "uneven alias", "noise", "bump", "gap", "nan"],
)
def test_a_fit_that_means_nothing_is_refused(times, values, message):
    with pytest.raises(StudyError, match=message):
        fit_oscillation(times, values)


def test_a_series_in_a_file(tmp_path):
    with h5py.File(tmp_path / "series.h5", "w") as file:
        file.update({"t": EVEN, "x": wave(EVEN, 5), "flat": 1 + 1e-15 * NOISE, "lone/x": EVEN})
        assert read_in_units(file, "/x", "frequency", None) == (pytest.approx(10 * np.pi), "1")
        assert read_in_units(file, "/flat", "amplitude", None) == (0, "1")
        for name, units, message in [
            ("/flat", None, "is constant"),
            ("/lone/x", None, "has no times"),
            ("/x", "Hz", "have no unit"),
        ]:
            with pytest.raises(StudyError, match=message):
                read_in_units(file, name, "frequency", units)
        file["t"].attrs["units"], file["x"].attrs["units"] = "ms", "m"
        assert read_in_units(file, "/x", "frequency", None) == (pytest.approx(1e4 * np.pi), "rad s^-1")
        assert read_in_units(file, "/x", "frequency", "kHz") == (pytest.approx(5), "kHz")
        assert read_in_units(file, "/x", "amplitude", "cm") == (pytest.approx(50), "cm")
        with pytest.raises(StudyError, match="m cannot be given in Hz; choose from m, cm"):
            read_in_units(file, "/x", "amplitude", "Hz")
