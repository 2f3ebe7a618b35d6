import h5py
import numpy as np
import pytest
from scipy import constants

ATOMIC_UNIT = constants.physical_constants["atomic unit of electric polarizability"][0]
GRID = "gen-grid --species Rb87 --points 30,21 --length 40um,30um -o grid.h5"


def write_beam(run, waist=30e-6):
    x, y = (np.arange(100) - 50) * 3e-6, (np.arange(81)[:, None] - 40) * 4e-6
    with h5py.File(run.folder / "u.h5", "w") as file:
        file["field"] = np.exp(-((x - 15e-6) ** 2 + y**2) / waist**2) + 0j


def potential(run, options):
    run(f"gen-potential grid.h5 {options} -o trap.h5")
    with h5py.File(run.folder / "trap.h5") as file:
        return (
            file["V"][...],
            file["x"][...],
            file["y"][...][:, None],
            float(file.attrs["param_polarizability"]),
        )


def beam_potential(x, y, power, waist, polarizability):
    intensity = 2 * power / (np.pi * waist**2) * np.exp(-2 * (x**2 + y**2) / waist**2)
    return -polarizability * ATOMIC_UNIT * intensity / (2 * constants.epsilon_0 * constants.c)


def test_a_demagnified_gaussian_beam(run):
    run(GRID)
    write_beam(run)
    options = "--light u.h5:/field --light-pixel 3um,4um --light-power 5mW --magnification 0.25"
    made, x, y, _ = potential(run, f"{options} --polarizability -250")
    exact = beam_potential(x - 3.75e-6, y, 5e-3, 7.5e-6, -250)
    np.testing.assert_allclose(made, exact, atol=1e-3 * exact.max())

    made, x, y, alpha = potential(run, f"{options} --light-wavelength 1064nm --light-center 15um,0")
    # The same two lines from their reduced matrix elements, 4.231 and 5.978 e a0.
    hartree = 45.5634 / np.array([794.979, 780.241, 1064])
    assert alpha == pytest.approx(
        np.sum(np.array([4.231, 5.978]) ** 2 * hartree[:2] / (hartree[:2] ** 2 - hartree[2] ** 2)) / 3,
        rel=2e-3,
    )
    exact = beam_potential(x, y, 5e-3, 7.5e-6, alpha)
    np.testing.assert_allclose(made, exact, atol=-1e-3 * exact.min())


def test_propagated_planes_fill_a_3d_grid(run):
    run("gen-grid --species Na23 --points 24,20,6 --length 40um,30um,1mm -o grid.h5")
    write_beam(run, 20e-6)
    run("propagate-light u.h5:/field --pixel 3um,4um --wavelength 532nm --distance -2mm:2mm:41 -o stack.h5")
    made, x, y, alpha = potential(run, "--light stack.h5:/field --light-power 0.1 --magnification 0.5")
    z = (np.arange(6)[:, None, None] - 3) * 1e-3 / 6
    exact = beam_potential(x - 7.5e-6, y, 0.1, 10e-6 * np.hypot(1, z * 532e-9 / (np.pi * 10e-6**2)), alpha)
    assert alpha < 0
    np.testing.assert_allclose(made, exact, atol=2e-3 * exact.max())
    run.fails(
        "gen-potential grid.h5 --light stack.h5:/field --light-power 1 --magnification 0.1 -o t.h5",
        says="further",
    )


@pytest.mark.parametrize(
    ("grid", "options", "says"),
    [
        (GRID, "--light-wavelength 1um", "give --light-pixel"),
        (GRID, "--light-pixel 1um", "--light-wavelength"),
        (GRID, "--light-pixel 1um --light-wavelength 780.24nm", "detune"),
        (GRID, "--light-pixel 1um --polarizability 1 --light-center 1mm,0", "none of it"),
        (GRID.replace("Rb87", "Dy164"), "--light-pixel 1um --light-wavelength 1um", "--polarizability"),
        ("gen-grid --points 8,8 --length 1 -o grid.h5", "--light-pixel 1um", "SI grid"),
    ],
)
def test_bad_input(run, grid, options, says):
    run(grid)
    write_beam(run)
    run.fails(f"gen-potential grid.h5 --light u.h5:/field --light-power 1mW {options} -o trap.h5", says=says)
