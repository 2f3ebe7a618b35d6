"""init-wfc's vortices, rings and solitons, and gen-potential's triangular lattice."""

import numpy as np
import pytest
from condensate import coordinates, distance, last, prepare, read, series
from scipy.integrate import solve_bvp
from vortex_states import (
    analyse,
    line_points,
    make_grid,
    misplacement,
    store,
    triangular_sites,
    with_vortices,
)


@pytest.mark.parametrize("charge", [1, -2, 5])
def test_a_core_solves_the_radial_equation(run, charge):
    """f'' + f'/r - l^2 f/r^2 + 2 (1 - f^2) f = 0"""
    r = np.geomspace(0.01, 200, 2000)
    exact = solve_bvp(
        lambda r, f: [f[1], -f[1] / r + (charge**2 / r**2 - 2 + 2 * f[0] ** 2) * f[0]],
        lambda a, b: [0.01 * a[1] - abs(charge) * a[0], b[0] - 1 + charge**2 / 16e4],
        r,
        [np.tanh(r / abs(charge)), 0 * r],
        tol=1e-7,
        max_nodes=100000,
    )
    assert exact.success
    prepare(run, "96,81", "24,20", f"--uniform --imprint 0.1,0.2,{charge}", g=4 * 24 * 20)
    x, y = coordinates(run)
    z = 2 * (x - 0.1 + 1j * (y - 0.2))
    psi = read(run, "start.h5", "psi")
    expected = exact.sol(abs(z))[0] * (z / abs(z)) ** charge
    assert distance(psi / np.linalg.norm(psi), expected / np.linalg.norm(expected)) < 1e-5


def ground_state(tools):
    prepare(tools, "96,90", "18,18", "--thomas-fermi", "--harmonic 1", g=1000)
    tools("evolve start.h5 --ground-state --start-time 2 -o ground.h5")


def test_imprint_flip_and_erase(run):
    ground_state(run)
    made = [(1.03, 0.5, 1), (-2, -1.1, -1), (0, 3, 2)]
    run("init-wfc ground.h5 --imprint 1.03,0.5 --imprint=-2,-1.1,-1 --imprint 0,3,charge=2 -o three.h5")
    found = analyse(run, "three.h5")["vortices"]
    assert misplacement(found, made, (0.2, 0.2)) < 0.05
    assert last(run, "three.h5")["t"] == 2
    assert last(run, "three.h5")["interaction"] > 0
    number = found["id"][found["charge"] == -1][0]
    run(f"init-wfc three.h5 --flip {number} --erase 0.2,2.8 -o two.h5")
    assert misplacement(analyse(run, "two.h5")["vortices"], [made[0], (-2, -1.1, 1)], (0.2, 0.2)) < 0.05
    run("init-wfc two.h5 --erase 0 --erase 1 -o none.h5")
    assert distance(read(run, "none.h5", "psi"), read(run, "ground.h5", "psi")) < 0.01
    assert last(run, "none.h5")["energy"] == pytest.approx(last(run, "ground.h5")["energy"], abs=0.01)


def test_a_proper_core_is_nearly_stationary_and_a_bare_phase_is_not(run):
    ground_state(run)
    run("init-wfc ground.h5 --imprint 0,0 -o proper.h5")
    run("init-wfc ground.h5 --imprint 0,0 --core 0 -o bare.h5")
    run("evolve proper.h5 --ground-state --keep-start -o exact.h5")
    assert distance(abs(read(run, "bare.h5", "psi")), abs(read(run, "ground.h5", "psi"))) < 1e-14
    proper, bare, exact = (last(run, f"{name}.h5")["energy"] for name in ("proper", "bare", "exact"))
    assert 0 < proper - exact < 0.01 * (bare - exact)
    run("init-wfc exact.h5 --erase 0 -o erased.h5")
    ground = last(run, "ground.h5")["energy"]
    assert last(run, "erased.h5")["energy"] - ground < 0.02 * (exact - ground)


def test_ids_of_a_run_come_from_its_analysis(run):
    ground_state(run)
    run("init-wfc ground.h5 --imprint 2,0.3 --imprint=-2,-0.3 -o pair.h5")
    run("evolve pair.h5 --time 2 --frames 10 -o run.h5")
    rows = analyse(run, "run.h5")["vortices"]
    run.fails("init-wfc run.h5 --erase 0 -o out.h5", says="--vortices")
    run.fails("init-wfc pair.h5 --erase 0 --vortices found.h5 -o out.h5", says="does not have the vortex")
    run("init-wfc run.h5 --erase 0 --vortices found.h5 -o one.h5")
    kept = np.flatnonzero(rows["id"] == 1)[-1]
    assert misplacement(analyse(run, "one.h5")["vortices"], [(rows["x"][kept], rows["y"][kept], 1)]) < 0.01


@pytest.mark.parametrize("length", ["24,15", "15,24"])
def test_a_pair_in_a_periodic_box_has_no_seam(run, length):
    prepare(run, "96,96", length, "--uniform --imprint 7.2,1 --imprint=-3,-6.9,-1", g=360)
    assert misplacement(analyse(run, "start.h5")["vortices"], [(7.2, 1, 1), (-3, -6.9, -1)]) < 1e-3
    state = last(run, "start.h5")
    assert max(state["tail_x"], state["tail_y"]) < 1e-8
    assert "must add up to 0" in run("init-wfc grid.h5 --uniform --imprint 0,0 -o lone.h5").stderr


def test_a_vortex_in_a_channel_has_no_seam(run):
    prepare(run, "64,96", "12,20", "--expr exp(-(y/5)^4) --imprint 5,1 --core 0.7")
    assert last(run, "start.h5")["tail_x"] < 1e-8


@pytest.mark.parametrize("speed", [0, 0.5])
def test_a_dark_soliton_keeps_its_shape_and_speed(on_device, speed):
    prepare(on_device, "512", "100", f"--uniform --soliton=-20,{speed} --soliton 20,{-speed}", g=100)
    on_device("evolve start.h5 --time 10 -o run.h5")
    (x,) = coordinates(on_device)
    density = abs(read(on_device, "run.h5", "psi")) ** 2
    sound = np.sqrt(100 * density[0])
    depth = 1 - speed**2
    exact = 1 - depth / np.cosh(np.sqrt(depth) * sound * (abs(x) - 20 + 10 * speed * sound)) ** 2
    assert abs(density / density[0] - exact).max() < 0.03


@pytest.mark.parametrize(("along", "charge"), [("z", 1), ("x", -1)])
def test_a_ring_travels_along_its_axis(on_device, along, charge):
    """At (ln(8 R/xi) - 0.268)/(2 R), once sound has carried its flow round it."""
    prepare(on_device, "40,40,40", "24", f"--uniform --ring 4,{charge},along={along},y=0.5", g=24**3)
    axis = "xyz".index(along)
    (ring,) = line_points(analyse(on_device, "start.h5"))
    assert abs(np.linalg.norm(ring - [0, 0.5, 0], axis=1) - 4).max() < 0.03
    assert last(on_device, "start.h5")[f"tail_{along}"] < 1e-5
    assert np.linalg.norm(np.diff(ring, axis=0), axis=1).sum() == pytest.approx(8 * np.pi, rel=2e-3)
    on_device("evolve start.h5 --time 12 --frames 2 -o run.h5")
    early, late = line_points(analyse(on_device, "run.h5"))
    speed = (late[:, axis].mean() - early[:, axis].mean()) / 6
    radius = np.linalg.norm(np.diff(late, axis=0), axis=1).sum() / (2 * np.pi)
    images = 2 * np.pi**2 * radius**2 / 24**3  # the mean flow that its impulse gives the box
    assert speed == pytest.approx(charge * ((np.log(8 * radius) - 0.268) / (2 * radius) + images), rel=0.05)


def test_a_phase_pattern_on_a_state(run):
    ground_state(run)
    run("init-wfc ground.h5 --phase 0.3*x*y -o out.h5")
    x, y = coordinates(run)
    assert distance(read(run, "out.h5", "psi"), read(run, "ground.h5", "psi") * np.exp(0.3j * x * y)) < 1e-14
    assert list(series(run, "out.h5")["t"]) == [2]


def beams(x, y, spacing, angle, site):
    z = (x + 1j * y - site) * np.exp(-1j * angle)
    return sum(
        np.cos(2 * np.pi / (np.sqrt(3) * spacing) * (z * 1j ** (4 * j / 3)).imag) ** 2 for j in range(3)
    )


def test_a_triangular_lattice_matches_the_vortices(run):
    x, y = make_grid(run, "128,120", "24,24")
    site = 0.4 - 0.3j
    vortices = [(z.real, z.imag, 1) for z in triangular_sites(2.2, -0.15, 7, site)]
    store(run, np.exp(-((np.hypot(x, y) / 9) ** 8)) * with_vortices(x, y, vortices, 0.5))
    run("gen-potential grid.h5 --triangular 2,2.2,-0.15,x=0.4,y=-0.3 -o given.h5")
    assert distance(read(run, "given.h5", "V"), 2 * beams(x, y, 2.2, -0.15, site)) < 1e-13
    assert [beams(x0, y0, 2.2, -0.15, site) for x0, y0, _ in vortices] == pytest.approx([3] * len(vortices))
    run("gen-potential grid.h5 --triangular 2 --match state.h5 -o matched.h5")
    assert distance(read(run, "matched.h5", "V"), read(run, "given.h5", "V")) < 1e-3
    analyse(run)
    run("gen-potential grid.h5 --triangular 2,twist=0.2,scale=1.1 --match found.h5 -o twisted.h5")
    assert distance(read(run, "twisted.h5", "V"), 2 * beams(x, y, 2.42, 0.05, site)) < 1e-3


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("init-wfc start.h5", "a change to it"),
        ("init-wfc grid.h5 --imprint 0,0", "exactly one"),
        ("init-wfc start.h5 --imprint 9,0", "outside the box"),
        ("init-wfc start.h5 --imprint 1", "needs a value for y"),
        ("init-wfc start.h5 --imprint 1,1,0.5", "whole number"),
        ("init-wfc start.h5 --erase 7", "has the id 7"),
        ("init-wfc start.h5 --erase 0.5", "an id or a position"),
        ("init-wfc start.h5 --erase 0 --flip 0,0", "a second time"),
        ("init-wfc grid.h5 --gaussian 1 --erase 0,0", "no vortex"),
        ("init-wfc start.h5 --ring 2", "3 axes"),
        ("init-wfc start.h5 --soliton 0,1", "speed of sound"),
        ("init-wfc start.h5 --soliton 0,along=z", "axis of the grid"),
        ("init-wfc start.h5 --imprint 0,0 --core=-1", "negative"),
        ("init-wfc start.h5 --imprint 0,0 --component 2", "has 1 component"),
        ("gen-potential grid.h5 --triangular 1", "spacing"),
        ("gen-potential grid.h5 --triangular 1,2,scale=0", "positive"),
        ("gen-potential grid.h5 --triangular 1 --match start.h5", "no triangular lattice"),
        ("gen-potential grid.h5 --triangular 1 --match grid.h5", "analyze-vortices"),
    ],
)
def test_bad_input(run, line, says):
    prepare(run, "32,32", "10", "--gaussian 1 --winding 1")
    run.fails(f"{line} -o out.h5", says=says)


def test_a_slow_soliton_swings_freely_on_the_chosen_grid(run):
    run("gen-grid --harmonic 1 --g 880 -o grid.h5")
    run("gen-potential grid.h5 --harmonic 1 -o trap.h5")
    run("init-wfc grid.h5 --thomas-fermi --potential trap.h5 --g 880 -o start.h5")
    run("evolve start.h5 --ground-state -o ground.h5")
    run("init-wfc ground.h5 --soliton 0.3 -o soliton.h5")
    run("evolve soliton.h5 --time 2*pi*sqrt(2) --frames 4 -o run.h5")
    (x,) = coordinates(run)
    depth = np.clip(
        0.8 - np.abs(read(run, "run.h5", "frames/psi") / read(run, "ground.h5", "psi")) ** 2, 0, 1
    )
    depth *= np.abs(x) < 2
    assert depth @ x / depth.sum(axis=1) == pytest.approx([0, -0.3, 0, 0.3], abs=0.03)


@pytest.mark.parametrize(
    ("points", "edit", "cure"),
    [("60", "--soliton 0", "90 points along x"), ("60,30", "--imprint 0,0", "40 points along y")],
)
def test_a_core_that_the_grid_would_pin_is_refused(run, points, edit, cure):
    prepare(run, points, "40", "--uniform", g=40 ** (1 + points.count(",")))
    run.fails(f"init-wfc start.h5 {edit} -o out.h5", says=cure)
    run(f"init-wfc start.h5 {edit} --core 1 -o out.h5")
    run(f"init-wfc grid.h5 --gaussian 2 --g 1000 {edit} -o guess.h5")
