"""Real-time evolution against exact solutions, its order of convergence, and the two devices."""

import numpy as np
import pytest
from condensate import attributes, coordinates, distance, last, prepare, read, save, series
from pytest import approx


def evolved(tools, options, start="start.h5"):
    tools(f"evolve {start} {options} -o run.h5")
    return read(tools, "run.h5", "psi")


@pytest.mark.parametrize(
    ("points", "length", "trap", "g"), [("127", "20", "1.3", 20), ("45,40,32", "13,12,10", "1.3,1,2", 20)]
)
def test_the_centre_of_mass_oscillates_at_the_trap_frequency(on_device, points, length, trap, g):
    center = "0.7" + ",0" * points.count(",")
    prepare(on_device, points, length, f"--gaussian 1 --center {center}", f"--harmonic {trap}", g=g)
    evolved(on_device, "--time 1.5 --order 4 --dt 0.01")
    found = series(on_device, "run.h5")
    assert found["center_x"] == approx(0.7 * np.cos(1.3 * found["t"]), abs=2e-6)
    assert found["momentum_x"] == approx(-0.7 * 1.3 * np.sin(1.3 * found["t"]), abs=2e-5)


def test_the_2d_breathing_mode_is_at_twice_the_trap_frequency(on_device):
    prepare(on_device, "75,80", "18", "--gaussian 1.4", "--harmonic 1", g=40)
    evolved(on_device, "--time 3")
    found = series(on_device, "run.h5")
    size, energy = found["width_x"] ** 2 + found["width_y"] ** 2, found["energy"][0]
    assert size == approx(energy + (1.4**2 - energy) * np.cos(2 * found["t"]), abs=1e-4)


def test_a_rotating_frame_turns_the_other_way(on_device):
    prepare(on_device, "54,50", "14", "--gaussian 1 --center 1,0", "--harmonic 1", "--rotation 0.3*t", 5)
    evolved(on_device, "--time 2 --order 4 --dt 0.01")
    found = series(on_device, "run.h5")
    expected = np.cos(found["t"]) * np.exp(-0.15j * found["t"] ** 2)
    assert found["center_x"] + 1j * found["center_y"] == approx(expected, abs=1e-7)


def test_a_bright_soliton_keeps_its_shape(on_device):
    prepare(on_device, "509", "50", "--expr sech(x+3) --momentum 1.5", g=-2)
    psi, (x,) = evolved(on_device, "--time 4 --order 4 --dt 0.004"), coordinates(on_device)
    exact = np.exp(1j * (1.5 * x + (1 - 1.5**2) / 2 * 4)) / np.cosh(x - 3) / np.sqrt(2)
    assert distance(psi, exact) < 1e-8


def test_dark_solitons_stand_still(on_device):
    # Two on a ring, with mu = g n = 1.
    prepare(on_device, "480", "80", "--expr tanh(x+20)*tanh(x-20)", g=76)
    psi = evolved(on_device, "--time 3 --order 4")
    assert distance(psi, read(on_device, "start.h5", "psi") * np.exp(-3j)) < 1e-7


def test_sound_follows_bogoliubovs_dispersion(on_device):
    prepare(on_device, "32,9", "2*pi,1", "--expr 1+1e-6*cos(3*x)", g="4*pi")
    density = abs(evolved(on_device, "--time 1 --order 4")) ** 2
    amplitude = np.mean(density * np.cos(3 * coordinates(on_device)[0])) * 2 * np.pi / 1e-6
    assert amplitude == approx(np.cos(np.sqrt(4.5 * (4.5 + 2 * 2))), abs=1e-6)


@pytest.mark.parametrize("imported", [False, True])
def test_a_gauge_transformation_leaves_the_density_alone(on_device, imported):
    shape = ("100,90", "18,17", "--gaussian 1.2 --center 0.5,0")
    prepare(on_device, *shape, "--harmonic 1,1.2", "--uniform 1", 20)
    plain = abs(evolved(on_device, "--time 0.4 --dt 0.002")) ** 2
    # chi = 2 exp(-r^2/4) + 0.05 x^2 + 0.1 x y, which is not periodic
    bump = "2*exp(-r^2/4)"
    gauge = f"--uniform 1 --ax -x/2*{bump}+0.1*x+0.1*y --ay -y/2*{bump}+0.1*x"
    prepare(
        on_device, *shape[:2], f"{shape[2]} --phase {bump}+0.05*x^2+0.1*x*y", "--harmonic 1,1.2", gauge, 20
    )
    if imported:
        save(on_device, "mine.h5", A=np.stack([read(on_device, "gauge.h5", name) for name in ("Ax", "Ay")]))
        on_device("gen-gauge grid.h5 --from mine.h5:/A -o gauge.h5")
    moved = abs(evolved(on_device, "--gauge gauge.h5 --time 0.4 --dt 0.002")) ** 2
    assert np.abs(moved - plain).max() < 1e-9 * plain.max()


def test_an_imported_periodic_field_needs_no_open_ends(on_device):
    prepare(on_device, "64", "2*pi", "--expr exp(i*(x+cos(2*x)))", g=3)
    save(on_device, "mine.h5", Ax=-2 * np.sin(2 * coordinates(on_device)[0]))
    on_device("gen-gauge grid.h5 --from mine.h5:/Ax -o gauge.h5")
    psi = evolved(on_device, "--gauge gauge.h5 --time 1")
    assert distance(psi, read(on_device, "start.h5", "psi") * np.exp(-1j * (0.5 + 3 / (2 * np.pi)))) < 1e-10


DRIVES = {
    "static": ("--harmonic 1,1.3", None, 10),
    "rotating": ("--harmonic 1,1.3", "--rotation 0.7", 10),
    "stirred": ("--harmonic 1,1.3 --beam 2,2,x=sin(3*t)", None, 10),
    "ramped": ("--harmonic 1,1.3", "--rotation 0.7*cos(3*t)", "10+5*sin(4*t)"),
    "driven field": ("--harmonic 1,1.3", "--ax 0.4*sin(x/2+y/2-2*t) --ay 0.3*x*cos(t)", 10),
}


@pytest.mark.parametrize("order", [2, 4])
@pytest.mark.parametrize("drive", DRIVES)
def test_order_of_convergence(on_device, drive, order):
    prepare(on_device, "40,36", "13,11", "--gaussian 1.2,1 --center 0.4,0.2", *DRIVES[drive])
    states = [
        evolved(on_device, f"--time 0.48 --order {order} --dt {dt} --records 1")
        for dt in (0.012, 0.006, 0.003)
    ]
    assert np.log2(distance(states[0], states[1]) / distance(states[1], states[2])) == approx(order, abs=0.1)


def test_a_driven_trap_follows_the_classical_path(on_device):
    # x'' = -(x - sin(w t)/2). The drive is far faster than the trap, and the default step must notice.
    prepare(on_device, "48", "16", "--gaussian 1", "--harmonic 1,x=0.5*sin(150*t)")
    evolved(on_device, "--time 2")
    found = series(on_device, "run.h5")
    exact = 0.5 * 150 * (np.cos(150 * found["t"]) - np.cos(found["t"])) / (1 - 150**2)
    assert found["momentum_x"] == approx(exact, abs=2e-3 * abs(exact).max())


@pytest.mark.parametrize(
    ("points", "gauge"), [("256", None), ("250", None), ("32,30", "--rotation 0.5"), ("37", None)]
)
def test_the_norm_holds_for_1e5_steps(on_device, points, gauge):
    prepare(on_device, points, "10", "--gaussian 0.9", "--harmonic 1", gauge, 1)
    evolved(on_device, "--time 20 --dt 2e-4 --threads 1")
    assert attributes(on_device, "run.h5")["param_steps"] == 100000
    assert np.abs(series(on_device, "run.h5")["norm"] - 1).max() < 1e-10


def test_the_default_step_is_stable(on_device):
    prepare(on_device, "200,180", "16", "--gaussian 1", "--harmonic 1", g=1)
    evolved(on_device, "--time 0.02")
    phase = (
        attributes(on_device, "run.h5")["param_dt"] * ((200 * np.pi / 16) ** 2 + (180 * np.pi / 16) ** 2) / 2
    )
    assert 0.4 * np.pi < phase <= 0.6 * np.pi


def test_a_run_continues_from_its_own_time(on_device):
    prepare(on_device, "40,36", "13,11", "--gaussian 1.2,1", *DRIVES["ramped"])
    whole = evolved(on_device, "--time 0.4 --dt 0.002")
    on_device("evolve start.h5 --time 0.2 --dt 0.002 -o half.h5")
    assert distance(evolved(on_device, "--time 0.2 --dt 0.002", "half.h5"), whole) < 1e-12
    assert series(on_device, "run.h5")["t"][[0, -1]] == approx([0.2, 0.4])


def test_terms_are_inherited_printed_and_switched_off(run):
    prepare(run, "64", "20", "--gaussian 1", "--param w=1 --harmonic w", g=2)
    assert "harmonic w (from start.h5)" in run("evolve start.h5 --time 0.1 -o run.h5").stderr
    evolved(run, "--time 0.5 --param w=2 --g 0")
    assert series(run, "run.h5")["potential"][0] == approx(1)
    evolved(run, "--time 1 --potential none --g 0")
    assert last(run, "run.h5")["width_x"] == approx(1, rel=1e-9)


def test_single_precision_stays_near_double(on_device):
    prepare(on_device, "60,64", "14", "--gaussian 1.2,1", *DRIVES["ramped"])
    double = evolved(on_device, "--time 2 --dt 1e-3")
    assert 1e-8 < distance(evolved(on_device, "--time 2 --dt 1e-3 --precision single"), double) < 3e-4
    assert last(on_device, "run.h5")["norm"] == approx(1, abs=1e-4)


def test_the_thread_count_changes_no_bit(run):
    prepare(run, "96,90", "14", "--gaussian 1.2,1", *DRIVES["driven field"])
    results = []
    for threads in (1, 3):
        run(f"evolve start.h5 --ground-state --keep-start --tolerance 1e-3 --threads {threads} -o ground.h5")
        results.append((evolved(run, f"--time 0.02 --threads {threads}", "ground.h5"), last(run, "run.h5")))
    assert (results[0][0] == results[1][0]).all()
    assert results[0][1] == results[1][1]


@pytest.mark.parametrize("kernel", ["auto", "library"])
@pytest.mark.parametrize(
    ("points", "potential", "gauge"),
    [
        ("4096", "--harmonic 1 --lattice 3,1.5", None),
        ("1009", "--harmonic 1+t", "--ax sin(x)*t"),
        ("256,192", "--harmonic 1,1.2 --expr besselj(2,r-t)", "--rotation 0.7"),
        ("101,67", "--harmonic 1 --box 9,9,height=2", None),
        ("101,67", "--harmonic 1", "--uniform 1"),
        ("48,35,30", "--torus 1,1,1", "--poloidal 0.1,1 --rotation 0.2*t"),
    ],
)
def test_the_devices_agree(gpu, points, potential, gauge, kernel):
    prepare(gpu, points, "14", "--gaussian 1.1", potential, gauge, 10)
    options = "--time 0.002 --dt 1e-5 --allow resolution,energy,edge"
    expected = evolved(gpu, f"{options} --device cpu"), series(gpu, "run.h5")
    assert distance(evolved(gpu, f"{options} --kernel {kernel}"), expected[0]) < 1e-11
    for name, values in series(gpu, "run.h5").items():
        assert values == approx(expected[1][name], rel=1e-11, abs=1e-11), name


@pytest.mark.parametrize("pulse", ["(0.507<t<0.509)", "exp(-((t-0.508)*500)^2*pi)"])
def test_the_default_step_catches_a_short_pulse(on_device, pulse):
    # Its impulse is 1, which adds 1/2 to the energy.
    prepare(on_device, "64", "16", "--gaussian 1", f"--expr x^2/2+500*x*{pulse}")
    evolved(on_device, "--time 1")
    assert last(on_device, "run.h5")["energy"] == approx(1, abs=3e-3)


def test_a_default_step_that_proves_too_long_is_cut(on_device):
    prepare(on_device, "256", "24", "--gaussian 1", "--harmonic 1", g=-10)
    assert "starts again" in on_device("evolve start.h5 --time 5 --frames 4 -o run.h5").stderr
    energy = series(on_device, "run.h5")["energy"]
    assert energy == approx(energy[0], rel=2e-3)
    assert len(read(on_device, "run.h5", "frames/t")) == 4


def test_a_changed_parameter_reaches_an_inherited_scattering_length(run):
    interaction = "--param a=1 --atoms 2 --scattering-length a --transverse 1"
    prepare(run, "64", "20", f"--gaussian 1 {interaction}", "--harmonic 1")
    evolved(run, "--time 0.01 --param a=3 --atoms 4")
    assert series(run, "run.h5")["interaction"][0] == approx(6 * last(run, "start.h5")["interaction"])


def test_parameters_build_on_each_other(run):
    prepare(run, "64", "20", "--gaussian 1", "--param w=1 --harmonic w")
    evolved(run, "--time 0.01 --param g=1 --param w=2*g --g 3*g")
    found = series(run, "run.h5")
    assert (found["potential"][0], found["interaction"][0]) == approx((1, 1.5 / np.sqrt(2 * np.pi)))
