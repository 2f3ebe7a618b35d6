"""Each built-in shape against its formula, in plain and in SI units."""

import h5py
import numpy as np
import pytest
from condensate import attributes, coordinates, distance, last, prepare, read, save, series
from numpy import arctan2, cos, exp, hypot, pi, sin, sqrt, tanh
from pytest import approx
from scipy import constants, special

RB87 = 86.90918053 * 1.66053906660e-27


@pytest.fixture
def space(on_device):
    on_device("gen-grid --points 14,11,9 --length 7,6,5 -o grid.h5 --device cpu")
    return coordinates(on_device)


def test_axes(run):
    run("gen-grid --points 6,5 --length 3,2*pi -o grid.h5")
    assert read(run, "grid.h5", "x") == approx(-1.5 + np.arange(6) / 2)
    assert read(run, "grid.h5", "y") == approx(-pi + np.arange(5) * 2 * pi / 5)
    assert read(run, "grid.h5", "kx") == approx(2 * pi * np.fft.fftfreq(6, 0.5))
    assert read(run, "grid.h5", "ky") == approx([0, 1, 2, -2, -1])


POTENTIALS = {
    "--harmonic 1,2,3 --center 0.5,0,-1": lambda x, y, z: ((x - 0.5) ** 2 + 4 * y**2 + 9 * (z + 1) ** 2) / 2,
    "--harmonic 2,y=1 --harmonic wx=1,wy=0,wz=0": lambda x, y, z: 2 * (x**2 + (y - 1) ** 2 + z**2) + x**2 / 2,
    "--torus 2,3,4,0.5": lambda x, y, z: 4.5 * (hypot(x, y) - 2) ** 2 + 8 * z**2 + 6 * (hypot(x, y) - 2) * z,
    "--box 4,0,3,height=7": lambda x, y, z: 7.0 * ((abs(x) >= 2) | (abs(z) >= 1.5)),
    "--box 4,0,0,height=2,edge=0.5": lambda x, y, z: 1 + tanh(2 * abs(x) - 4),
    "--lattice 3,1.5,0,2": lambda x, y, z: 3 * (sin(pi * x / 1.5) ** 2 + sin(pi * z / 2) ** 2),
    "--beam -2,1.5,x=1+t": lambda x, y, z: -2 * exp(-2 * ((x - 1) ** 2 + y**2) / 2.25),
    "--beam 1,1,along=x,wavelength=pi": lambda x, y, z: exp(-2 * (y**2 + z**2) / (1 + x**2)) / (1 + x**2),
    "--param a=2 --param b=a+1 --expr c=a*b;c*theta+radius": lambda x, y, z: (
        6 * arctan2(y, x) + sqrt(x**2 + y**2 + z**2)
    ),
    "--expr j0(r)+besselj(-3,x)+y1(r+1)+i1(z)+erf(y)+gamma(r+1)": lambda x, y, z: (
        special.j0(hypot(x, y))
        + special.jv(-3, x)
        + special.y1(hypot(x, y) + 1)
        + special.i1(z)
        + special.erf(y)
        + special.gamma(hypot(x, y) + 1)
    ),
}


@pytest.mark.parametrize("options", POTENTIALS)
def test_potentials(on_device, space, options):
    on_device(f"gen-potential grid.h5 {options} -o trap.h5")
    assert read(on_device, "trap.h5", "V") == approx(POTENTIALS[options](*space), rel=1e-12, abs=1e-12)


def radial(size, x, y, up):
    return size * cos(arctan2(y, x)), size * sin(arctan2(y, x)), up


GAUGES = {
    "--zero": lambda x, y, z: (0, 0, 0),
    "--rotation 0.7": lambda x, y, z: (-0.7 * y, 0.7 * x, 0),
    "--uniform 2": lambda x, y, z: (-y, x, 0),
    "--uniform 2,4,6": lambda x, y, z: (2 * z - 3 * y, 3 * x - z, y - 2 * x),
    "--uniform 2,4,6 --landau": lambda x, y, z: (4 * z - 6 * y, -2 * z, 0),
    "--poloidal 0.5,2": lambda x, y, z: radial(-0.5 * z, x, y, 0.5 * (hypot(x, y) - 2)),
    "--ring-rotation 0.5": lambda x, y, z: radial(0.5 * (z + 2.5), x, y, 0.5 * hypot(x, y)),
    "--tube 3,2": lambda x, y, z: (0, 0, 3 * exp(-(x**2 + y**2) / 4)),
    "--shear 2 --az -x": lambda x, y, z: (2 * sin(2 * pi * y / 6), 0, -x),
}


@pytest.mark.parametrize("options", GAUGES)
def test_gauges(on_device, space, options):
    on_device(f"gen-gauge grid.h5 {options} -o gauge.h5")
    for name, expected in zip(("Ax", "Ay", "Az"), GAUGES[options](*space), strict=True):
        assert read(on_device, "gauge.h5", name) == approx(expected + 0 * space[0], abs=1e-13)


STATES = {
    "--gaussian 1,2,3 --winding -2": lambda x, y, z: (
        (x - 1j * y) ** 2 * exp(-(x**2 + y**2 / 4 + z**2 / 9) / 2)
    ),
    "--torus 2,0.5,1 --momentum 1,0,2": lambda x, y, z: exp(
        -2 * (hypot(x, y) - 2) ** 2 - z**2 / 2 + 1j * (x + 2 * z)
    ),
    "--uniform --phase x*y": lambda x, y, z: exp(1j * x * y),
    "--expr (x+i*y)^3/(2-i*z)*exp(i*theta)": lambda x, y, z: (
        (x + 1j * y) ** 3 / (2 - 1j * z) * exp(1j * arctan2(y, x))
    ),
}


@pytest.mark.parametrize("options", STATES)
def test_states(on_device, space, options):
    on_device(f"init-wfc grid.h5 {options} -o start.h5")
    expected = STATES[options](*space)
    expected /= sqrt(np.mean(abs(expected) ** 2) * 7 * 6 * 5)
    assert distance(read(on_device, "start.h5", "psi"), expected) < 1e-13


def test_thomas_fermi(run):
    prepare(run, "128,120", "30", "--thomas-fermi", "--harmonic 1", g=5000)
    x, y = coordinates(run)
    expected = np.maximum(sqrt(5000 / pi) - (x**2 + y**2) / 2, 0) / 5000
    assert distance(abs(read(run, "start.h5", "psi")) ** 2, expected) < 0.01


def test_noise_follows_its_seed(run):
    run("gen-grid --points 200,150 --length 1 -o grid.h5")
    states = []
    for seed in (1, 1, 2):
        run(f"init-wfc grid.h5 --uniform --noise 0.01 --seed {seed} -o start.h5")
        states.append(read(run, "start.h5", "psi"))
    assert (states[0] == states[1]).all()
    assert np.std(states[0]) == approx(0.01, rel=0.02)
    assert np.std(states[0] - states[2]) == approx(0.01 * sqrt(2), rel=0.02)


@pytest.mark.parametrize("names", [("r", "i"), ("real", "imag"), ("im", "re"), ("Real", "Imaginary")])
def test_other_programs_complex_numbers(run, names):
    run("gen-grid --points 5,3 --length 1 -o grid.h5")
    values = np.zeros((3, 1, 5), [(name, ">f4") for name in names])
    for name in names:
        values[name] = 0.6 if name.lower().startswith("r") else -0.8
    save(run, "mine.h5", psi=values)
    run("init-wfc grid.h5 --from mine.h5:/psi -o start.h5")
    assert read(run, "start.h5", "psi") == approx(np.full((3, 5), 0.6 - 0.8j), rel=1e-6)


@pytest.mark.parametrize(
    "source", ["mine.h5:/", "mine.h5:/Ay,mine.h5:/Ax", "mine.h5:/u --from mine.h5:/v", "mine.h5:/A"]
)
def test_imported_gauges(run, source):
    run("gen-grid --points 5,3 --length 1 -o grid.h5")
    field = np.arange(30).reshape(2, 3, 5)
    save(run, "mine.h5", Ax=field[0], Ay=field[1], u=field[0], v=field[1], A=field)
    run(f"gen-gauge grid.h5 --from {source} --scale -2 -o gauge.h5")
    assert np.stack([read(run, "gauge.h5", name) for name in ("Ax", "Ay")]) == approx(-2 * field)


def test_terms_add_across_files_and_need_no_samples(run):
    prepare(run, "32", "12", "--gaussian 1", "--harmonic 1 --no-samples")
    run("gen-potential grid.h5 --add trap.h5 --expr 3 -o more.h5")
    run("init-wfc grid.h5 --gaussian 1 --potential trap.h5 --potential more.h5 -o start.h5")
    assert last(run, "start.h5")["potential"] == approx(3.5)
    with h5py.File(run.folder / "trap.h5") as file:
        assert "V" not in file


@pytest.mark.parametrize(
    ("trap", "g", "rotation", "energy"),
    [
        ("1", 400, 0, 21.3600697),
        ("1,4", 200, 0, 11.1560194),
        ("1,1", 500, 0.5, 8.0196708),
        ("1,2,4", 200, 0, 8.3344987),
    ],
)
def test_a_chosen_grid_resolves_the_ground_state(run, trap, g, rotation, energy):
    run(f"gen-grid --harmonic {trap} --g {g} --rotation {rotation} -o grid.h5")
    run(f"gen-potential grid.h5 --harmonic {trap} -o trap.h5")
    run(f"gen-gauge grid.h5 {f'--rotation {rotation}' if rotation else '--zero'} -o gauge.h5")
    run("init-wfc grid.h5 --gaussian 1 -o start.h5")
    run(f"evolve start.h5 --potential trap.h5 --gauge gauge.h5 --g {g} --ground-state -o ground.h5")
    assert last(run, "ground.h5")["energy"] == approx(energy, rel=1e-7)


@pytest.mark.parametrize(
    ("points", "sides", "trap", "transverse", "g", "energy"),
    [
        ("200", [30], "50Hz", "--transverse 1kHz,4kHz", 62.742, 6.2569758),
        ("96,48", [20, 8], "50Hz,0.2kHz", "--transverse 2kHz", 200, 11.1560194),
        ("40,40,40", [13] * 3, "50Hz", "", 125.484, 3.0707810),
    ],
)
def test_si_runs_match_the_dimensionless_ones(on_device, points, sides, trap, transverse, g, energy):
    omega = 2 * pi * 50
    unit = sqrt(constants.hbar / (RB87 * omega))
    frozen = sqrt(2 * pi / 40)  # sqrt(2 pi) l at 2 kHz, in oscillator lengths
    atoms = g * frozen ** (3 - len(sides)) * unit / (4 * pi * 100 * 5.29177210903e-11)
    length = ",".join(f"{side * unit * 1e6}um" for side in sides)
    prepare(on_device, points, length, "--gaussian 2um", f"--harmonic {trap}", grid="--species rb87")
    on_device(
        f"evolve start.h5 --atoms {atoms} --scattering-length 100a0 {transverse} --ground-state -o ground.h5"
    )
    assert last(on_device, "ground.h5")["energy"] == approx(energy * constants.hbar * omega, rel=1e-7, abs=0)
    assert np.mean(abs(read(on_device, "ground.h5", "psi")) ** 2) * np.prod(sides) * unit ** len(
        sides
    ) == approx(1)
    # The atom number is inherited, and so is the reduction.
    on_device("evolve ground.h5 --scattering-length 50a0 --time 10us -o run.h5")
    assert series(on_device, "run.h5")["interaction"][0] / last(on_device, "ground.h5")[
        "interaction"
    ] == approx(0.5)


def test_si_formulas_times_and_rotation(on_device):
    trap = "--expr m/2*(2*pi*50Hz)^2*r^2+kB*1nK+h*1kHz"
    prepare(
        on_device,
        "48,45",
        "20um",
        "--gaussian 1.5um --center 1um,0",
        trap,
        "--rotation 10Hz",
        grid="--mass 87u",
    )
    on_device("evolve start.h5 --time 5ms --dt 10us --frames 2 -o run.h5")
    found = series(on_device, "run.h5")
    expected = 1e-6 * cos(2 * pi * 50 * found["t"]) * exp(-2j * pi * 10 * found["t"])
    assert found["center_x"] + 1j * found["center_y"] == approx(expected, abs=1e-11)
    assert read(on_device, "trap.h5", "V").min() == approx(
        constants.k * 1e-9 + constants.h * 1e3, rel=1e-3, abs=0
    )
    assert read(on_device, "run.h5", "frames/t") == approx([2.5e-3, 5e-3])
    assert (read(on_device, "run.h5", "frames/psi")[-1] == read(on_device, "run.h5", "psi")).all()
    units = [
        attributes(on_device, "run.h5", name)["units"] for name in ("x", "psi", "observables/mu", "frames/t")
    ]
    assert units == ["m", "m^-1", "J", "s"]
    x, _ = coordinates(on_device)
    assert read(on_device, "gauge.h5", "Ay") == approx(
        87 * 1.6605390666e-27 * 2 * pi * 10 * x, rel=1e-12, abs=0
    )


@pytest.mark.parametrize(
    ("name", "mass"), [("Li7", 7), ("Na23", 23), ("K39", 39), ("Cs133", 133), ("Dy164", 164), ("Er166", 166)]
)
def test_species(run, name, mass):
    run(f"gen-grid --points 4 --length 1um --species {name} -o grid.h5")
    assert attributes(run, "grid.h5")["mass"] / constants.atomic_mass == approx(mass, abs=0.1)


def test_files_describe_themselves(run):
    prepare(run, "32,30", "12", "--gaussian 1", "--harmonic 1")
    run("evolve start.h5 --time 0.1 --frames 2 --seed 7 -o run.h5")
    root = attributes(run, "run.h5")
    assert (root["coldfield_format"], root["tool"], root["param_seed"], root["param_order"]) == (
        1,
        "evolve",
        7,
        "2",
    )
    assert root["command"].startswith("evolve start.h5 --time 0.1")
    assert root["param_dt"] * root["param_steps"] == approx(0.1)
    assert list(root["inputs"]) == ["start.h5"]
    assert len(root["input_hashes"][0]) == len("xxh128:") + 32
    with h5py.File(run.folder / "run.h5") as file:
        assert [axis[0].name for axis in file["psi"].dims] == ["/y", "/x"]
        assert [axis[0].name for axis in file["frames/psi"].dims] == ["/frames/t", "/frames/y", "/frames/x"]


def test_a_config_file_as_people_save_it(run):
    run("gen-grid --points 8,6 --length 4 -o grid.h5")
    text = "\ufeff# my trap\r\n\r\n[trap]\r\nHarmonic = [1, 2]  # stiff\r\n"
    text += 'expr: x + y\r\nexpr = "max(x, 0)"\r\nno_samples = false\r\n'
    (run.folder / "trap.toml").write_text(text, newline="")
    run("gen-potential grid.h5 --config trap.toml -o trap.h5")
    x, y = coordinates(run)
    assert read(run, "trap.h5", "V") == approx(x**2 / 2 + 2 * y**2 + x + y + np.maximum(x, 0))
