"""Stationary states against independent reference values and exact results."""

from itertools import pairwise

import numpy as np
import pytest
from condensate import coordinates, distance, last, prepare, read, save, series
from pytest import approx


def ground(tools, options=""):
    tools(f"evolve start.h5 --ground-state {options} -o ground.h5")
    return last(tools, "ground.h5")


@pytest.mark.parametrize(
    ("points", "length", "trap", "g", "rotation", "energy", "mu"),
    [
        ("251", "32", "1", 62.742, 0, 6.2569758, 10.3694633),
        ("375", "40", "1", 400, 0, 21.3600697, 35.5774609),
        ("96,81", "20,19", "1,1", 500, 0, 8.5118448, 12.6783193),
        ("97,50", "20,8", "1,4", 200, 0, 11.1560194, 16.2972295),
        ("56,45,36", "15,9,6", "1,2,4", 200, 0, 8.3344987, 11.0100576),
        ("40,45,48", "13", "1", 125.484, 0, 3.0707810, 4.0141169),
        ("128,120", "18", "1", 500, 0.5, 8.0196708, 11.742269),
    ],
)
def test_reference_values(on_device, points, length, trap, g, rotation, energy, mu):
    gauge = f"--rotation {rotation}" if rotation else None
    prepare(on_device, points, length, "--gaussian 1", f"--harmonic {trap}", gauge, g)
    found = ground(on_device)
    assert found["energy"] == approx(energy, rel=1e-7)
    assert found["mu"] == approx(mu, rel=1e-6)
    dims = len(points.split(","))
    assert abs(2 * found["kinetic"] - 2 * found["potential"] + dims * found["interaction"]) < 1e-5
    assert found["norm"] == approx(1, abs=1e-12)


@pytest.mark.parametrize(
    "gauge",
    [
        "--uniform 1.5",
        "--uniform 1.5 --landau",
        "--ay 1.5*x",
        "--ax -0.75*y+cos(x)*y --ay 0.75*x+sin(x)",
        "--ax -0.75*y+0.2*x --ay 0.75*x-0.3",
    ],
)
def test_landau_level_in_every_gauge(on_device, gauge):
    prepare(on_device, "64,75", "12,13", "--gaussian 1", "--harmonic 1", gauge)
    found = ground(on_device, "--starts 2")
    assert found["energy"] == approx(np.sqrt(1 + 1.5**2 / 4), rel=1e-9)


def test_a_tilted_field_in_3d(on_device):
    prepare(on_device, "30,32,36", "10", "--gaussian 1", "--harmonic 1", "--uniform 0.4,-0.8,0.8")
    assert ground(on_device, "--starts 1")["energy"] == approx(np.sqrt(1 + 1.2**2 / 4) + 0.5, rel=1e-8)


def test_canonical_and_mechanical_angular_momentum(on_device):
    # Both gauges have the same field, so they agree on the mechanical one: -B <r^2>/2.
    for gauge, canonical in [("--uniform 1", 0), ("--ax -0.5*y+0.3*x*y --ay 0.5*x+0.15*x^2", 0)]:
        prepare(on_device, "72,80", "13", "--gaussian 1", "--harmonic 1", gauge)
        found = ground(on_device, "--starts 1")
        assert found["lz"] == approx(canonical, abs=1e-7)
        assert found["lz_mechanical"] == approx(-0.5 / np.sqrt(1.25), rel=1e-7)


def test_flux_through_a_ring_picks_the_nearest_winding(on_device):
    prepare(on_device, "33", "2*pi", "--uniform", gauge="--ax 2.3+sin(x)", g=5)
    assert ground(on_device)["kinetic"] == approx(0.3**2 / 2, rel=1e-8)


def test_a_start_with_a_vortex_still_gives_the_ground_state(on_device):
    prepare(on_device, "48,45", "13", "--gaussian 1 --winding 2", "--harmonic 1")
    assert ground(on_device)["energy"] == approx(1, rel=1e-9)
    assert ground(on_device, "--keep-start")["energy"] == approx(3, rel=1e-9)


def test_the_deeper_of_two_distant_wells_is_found(on_device):
    prepare(on_device, "400", "50", "--gaussian 1 --center -12", "--expr min((x+12)^2,(x-12)^2-0.2)/2")
    found = ground(on_device)
    assert (found["energy"], found["center_x"]) == approx((0.4, 12), rel=1e-8)


def test_a_pinned_phase_holds_an_off_centre_vortex(on_device):
    prepare(on_device, "96,90", "16", "--thomas-fermi --winding 1 --center 1.03,0.1", "--harmonic 1", g=200)
    found = ground(on_device, "--pin-phase")
    start, psi = read(on_device, "start.h5", "psi"), read(on_device, "ground.h5", "psi")
    inside = abs(psi) > 1e-3
    assert np.abs(np.angle(psi[inside] / start[inside])).max() < 1e-12
    assert 0.5 < found["lz"] < 1
    assert found["energy"] < last(on_device, "start.h5")["energy"]


@pytest.mark.parametrize("place", [0, 1.013])
def test_a_pinned_phase_holds_a_dark_soliton(on_device, place):
    prepare(on_device, "512", "24", f"--expr (x-{place})*exp(-x^2/18)", "--harmonic 1", g=100)
    ground(on_device, "--pin-phase")
    psi, (x,) = read(on_device, "ground.h5", "psi").real, coordinates(on_device)
    assert (psi[(x > place + 0.1) & (x < 4)] > 0).all()
    assert (psi[(x < place - 0.1) & (x > -4)] < 0).all()


def test_bright_soliton(on_device):
    prepare(on_device, "243", "30", "--gaussian 2", g=-4)
    found = ground(on_device)
    assert (found["energy"], found["mu"]) == approx((-(4**2) / 24, -(4**2) / 8), rel=1e-7)


def test_fast_rotation_gives_feynmans_vortex_density(on_device):
    prepare(on_device, "128,128", "22", "--gaussian 3", "--harmonic 1", "--rotation 0.9", 600)
    ground(on_device, "--starts 3 --tolerance 1e-5")
    psi, (x, y) = read(on_device, "ground.h5", "psi"), coordinates(on_device)
    corners = [psi, np.roll(psi, -1, 1), np.roll(psi, (-1, -1), (0, 1)), np.roll(psi, -1, 0), psi]
    winding = sum(np.angle(b / a) for a, b in pairwise(corners)) / (2 * np.pi)
    cores = (x + 1j * y)[(winding > 0.5) & (x**2 + y**2 < 36)]
    central = cores[np.argsort(abs(cores))[:7]]
    spacing = np.mean([np.sort(abs(cores - core))[1:7] for core in central])
    # The density's curvature thins the lattice by a few percent.
    assert 2 / (np.sqrt(3) * spacing**2) == approx(0.9 / np.pi, rel=0.08)


def test_an_imported_potential_on_coarse_grids(on_device):
    prepare(on_device, "99,96", "20,19", "--gaussian 1")
    x, y = coordinates(on_device)
    save(on_device, "mine.h5", V=(x**2 + y**2).astype(">f8"))
    on_device("gen-potential grid.h5 --from mine.h5:/V --scale 0.5 -o trap.h5")
    assert ground(on_device, "--potential trap.h5 --g 500")["energy"] == approx(8.5118448, rel=1e-7)


def test_imaginary_time_is_second_order_and_freezes_t(on_device):
    prepare(on_device, "48,45", "14", "--gaussian 1.5 --center 0.5,0", "--harmonic 1+t", "--rotation 0.4", 30)
    states = []
    for dt in (0.01, 0.005, 0.0025):
        on_device(f"evolve start.h5 --imaginary --time 0.4 --dt {dt} -o run.h5")
        states.append(read(on_device, "run.h5", "psi"))
    assert np.log2(distance(states[0], states[1]) / distance(states[1], states[2])) == approx(2, abs=0.1)
    found = series(on_device, "run.h5")
    assert (found["t"] == 0).all()
    assert found["tau"][-1] == approx(0.4)
    assert (np.diff(found["energy"]) < 0).all()


def test_imaginary_time_reaches_the_ground_state(on_device):
    prepare(on_device, "128", "24", "--gaussian 1", "--harmonic 1", g=62.742)
    on_device("evolve start.h5 --imaginary --time 8 -o run.h5")
    assert last(on_device, "run.h5")["energy"] == approx(6.2569758, rel=1e-7)


@pytest.mark.parametrize(("points", "winding"), [("64,64", 3), ("64,48", 2)])
def test_keep_start_keeps_an_unstable_vortex(on_device, points, winding):
    prepare(on_device, points, "16", f"--gaussian 1 --winding {winding}", "--harmonic 1", g=100)
    assert ground(on_device, "--keep-start")["lz"] == approx(winding, abs=1e-4)


def test_keep_start_lets_a_state_that_is_not_stationary_relax(on_device):
    prepare(on_device, "64,60", "16", "--gaussian 2 --momentum 1,0", "--harmonic 1", g=20)
    assert ground(on_device, "--keep-start")["energy"] == approx(ground(on_device)["energy"], rel=1e-12)


FLUX = "2.3*(1-exp(-r^2))/(r^2+1e-9)"


@pytest.mark.parametrize(
    ("points", "torus", "gauge", "g", "winding"),
    [("96,96", "5,5", "--rotation 0.8", 500, 21), ("64,64", "4,2", f"--ax -y*{FLUX} --ay x*{FLUX}", 100, 2)],
)
def test_a_ring_finds_its_best_winding(on_device, points, torus, gauge, g, winding):
    prepare(on_device, points, "16", "--torus 4.5,1", f"--torus {torus}", gauge, g)
    best = ground(on_device, "--starts 4")
    assert best["lz"] == approx(winding, abs=1e-3)
    for other in (winding - 1, winding + 1):
        on_device(f"init-wfc grid.h5 --from ground.h5:/psi --phase ({other - winding})*theta -o other.h5")
        options = f"--potential trap.h5 --gauge gauge.h5 --g {g} --pin-phase --allow resolution"
        on_device(f"evolve other.h5 --ground-state {options} -o other.h5")
        assert last(on_device, "other.h5")["energy"] > best["energy"]
