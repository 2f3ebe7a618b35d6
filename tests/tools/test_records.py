"""The series that evolve records: their spacing, and the means of users' formulas."""

import numpy as np
import pytest
from condensate import attributes, coordinates, prepare, read, series
from pytest import approx


@pytest.mark.parametrize("order", [2, 4])
def test_default_records_show_rabi_flopping(on_device, order):
    prepare(on_device, "45", "12", "--gaussian 1 --populations 1,0", "--harmonic 1")
    on_device(f"evolve start.h5 --rabi 40 --time 3 --order {order} -o run.h5")
    found = series(on_device, "run.h5")
    assert np.diff(found["t"]).max() <= 2 * np.pi / 40 / 6
    assert found["norm_2"] == approx(np.sin(20 * found["t"]) ** 2, abs=1e-9)


def test_default_records_show_breathing_in_a_long_run(run):
    prepare(run, "30", "12", "--gaussian 1.1", "--harmonic 1")
    run("evolve start.h5 --time 500 -o run.h5")
    found = series(run, "run.h5")
    spectrum = np.abs(np.fft.rfft(found["width_x"][1:] - found["width_x"].mean()))
    assert 2 * np.pi * np.argmax(spectrum) / 500 == approx(2, abs=0.01)


def test_default_records_show_breathing_after_a_quench(run):
    prepare(run, "128", "12", "--gaussian 1", "--harmonic 6")
    run("evolve start.h5 --time 60 -o run.h5")
    found = series(run, "run.h5")
    assert np.diff(found["t"]).max() <= 2 * np.pi / 12 / 6
    phase = 6 * found["t"]
    assert found["width_x"] ** 2 == approx((np.cos(phase) ** 2 + np.sin(phase) ** 2 / 36) / 2, abs=1e-3)


def test_an_emptied_component_has_no_place(on_device):
    prepare(on_device, "45", "12", "--gaussian 1 --center 0.5 --populations 1,0", "--harmonic 1")
    on_device("evolve start.h5 --rabi 2*pi --time 0.5 --observe place=x -o run.h5")
    found = series(on_device, "run.h5")
    assert found["norm_1"][-1] < 1e-24
    assert [found[name][-1] for name in ("center_x_1", "width_x_1", "mu_1", "place_1")] == [0, 0, 0, 0]
    assert found["place_2"][1:] == approx(0.5 * np.cos(found["t"][1:]), abs=1e-3)


@pytest.mark.parametrize("options", ["", "--precision single", "--imaginary", "--populations 2,1 --rabi x"])
def test_observed_means_are_those_of_the_frames(on_device, options):
    prepare(on_device, "45,40", "13,12", "--gaussian 1.2,0.9 --center 0.4,-0.3", "--harmonic 1")
    line = "evolve start.h5 --start-time 2 --time 0.3 --dt 0.01 --frames 3 --records 3"
    on_device(f"{line} --observe q=x*y*t --observe right=x>0 {options} --scan g=0,3,6 -o run-{{}}.h5")
    x, y = coordinates(on_device)
    found = series(on_device, "run-3.h5")
    densities = np.abs(read(on_device, "run-3.h5", "frames/psi").reshape(3, -1, 40, 45)) ** 2
    parts = {"": densities.sum(axis=1)}
    if "rabi" in options:
        parts |= {"_1": densities[:, 0], "_2": densities[:, 1]}
    for suffix, density in parts.items():
        weights = density / density.sum(axis=(1, 2), keepdims=True)
        tolerance = 1e-6 if "single" in options else 1e-12
        assert found["q" + suffix][1:] == approx(
            np.sum(weights * x * y, axis=(1, 2)) * found["t"][1:], abs=tolerance
        )
        assert found["right" + suffix][1:] == approx(np.sum(weights * (x > 0), axis=(1, 2)), abs=tolerance)


def test_observed_means_follow_a_flight_in_si(on_device):
    prepare(on_device, "60", "20um", "--gaussian 1um", grid="--species Rb87")
    on_device("evolve start.h5 --flight --time 10ms --observe spread=x^2 -o run.h5")
    found = series(on_device, "run.h5")
    speed = 1.054571817e-34 / (86.90918 * 1.66053907e-27 * 1e-6)
    assert found["spread"] == approx((1e-12 + (speed * found["t"]) ** 2) / 2, rel=1e-3, abs=0)
    assert attributes(on_device, "run.h5", "observables/spread")["units"] == "m^2"


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("x^2", "NAME=FORMULA"),
        ("a/b=x", "NAME=FORMULA"),
        ("energy=x", "taken"),
        ("a=x --observe a=x^2", "taken"),
        ("a=x --observe a_2=x --populations 1,1", "taken"),
        ("a=y", "no y"),
        ("a=i*x", "real"),
        ("a=1/x", "--observe a"),
    ],
)
def test_a_bad_formula_to_observe(run, options, says):
    prepare(run, "40", "12", "--gaussian 1", "--harmonic 1")
    run.fails(f"evolve start.h5 --time 1 --observe {options} -o run.h5", says=says)
