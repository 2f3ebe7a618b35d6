"""A run whose answer would be wrong fails and names the cure. Ordinary physics passes."""

import pytest
from condensate import attributes, last, prepare, read, series
from pytest import approx

TRAP = "--harmonic 1"
SEARCH = "--ground-state"

WRONG = {
    "unconverged": (
        ("64,64", "16", "--gaussian 1", TRAP, None, 100),
        f"{SEARCH} --max-iterations 2",
        "convergence",
        "--max-iterations",
    ),
    "unresolved": (("24,64", "20", "--gaussian 1", TRAP, None, 500), SEARCH, "resolution", "points along x"),
    "collapsed": (("48,48", "10", "--gaussian 1", TRAP, None, -9), SEARCH, "collapse", "--g"),
    "cut off": (("64,48", "18,9", "--gaussian 1", TRAP, None, 500), SEARCH, "edge", "box along y"),
    "lattice cut off": (
        ("256", "12", "--gaussian 1", f"{TRAP} --lattice 9,1", None, 400),
        SEARCH,
        "edge",
        "--length",
    ),
    "overflows a beam": (("120", "30", "--gaussian 1", "--beam -10,3", None, 60), SEARCH, "edge", "deeper"),
    "overflows a box": (("64", "12", "--uniform", "--box 10,height=20", None, 250), SEARCH, "edge", "deeper"),
    "rough, and expands": (
        ("192", "24", "--thomas-fermi --phase pi*(x>0.01)", TRAP, None, 50),
        "--potential none --time 2.7",
        "edge",
        "--length",
    ),
    "spun apart": (
        ("32,32", "12", "--gaussian 1", TRAP, "--rotation 1.05", 10),
        SEARCH,
        "confinement",
        "--rotation",
    ),
    "spun flat": (
        ("32,32", "12", "--gaussian 1", TRAP, "--rotation 1", 10),
        SEARCH,
        "confinement",
        "--rotation",
    ),
    "downhill": (("64", "12", "--gaussian 1", "--expr x", None, 1), SEARCH, "confinement", "gen-potential"),
    "expands to the edge": (("64,64", "14", "--gaussian 1", None, None, 10), "--time 4", "edge", "--length"),
    "swings to the edge": (("128", "14", "--gaussian 1 --momentum 6", TRAP), "--time 2", "edge", "--length"),
    "outruns the grid": (
        ("48", "24", "--gaussian 1 --center 7", TRAP),
        "--time 1.5",
        "resolution",
        "--points",
    ),
    "collapses": (
        ("64,64", "12", "--gaussian 1", TRAP, None, -12),
        "--time 1 --dt 1e-4",
        "resolution",
        "attraction",
    ),
    "long step": (("128", "20", "--gaussian 0.7", TRAP), "--time 4 --dt 0.25", "energy", "--dt"),
}


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_answer_is_kept_only_as_partial(on_device, case):
    setup, options, check, cure = WRONG[case]
    prepare(on_device, *setup)
    on_device.fails(
        f"evolve start.h5 {options} -o run.h5",
        says=[cure, f"--allow {check}", "run.partial.h5"],
        keeps=["run.partial.h5"],
    )
    assert cure in attributes(on_device, "run.partial.h5")["failure"]
    assert read(on_device, "run.partial.h5", "psi").shape == read(on_device, "start.h5", "psi").shape


@pytest.mark.parametrize("case", ["unconverged", "unresolved", "cut off", "expands to the edge", "long step"])
def test_allow_lifts_one_check_and_is_recorded(run, case):
    setup, options, check, _ = WRONG[case]
    prepare(run, *setup)
    run.fails(f"evolve start.h5 {options} --allow collapse -o run.h5", says=check, keeps=["run.partial.h5"])
    lifted = f"{check},resolution,edge" if case == "unconverged" else check
    run(f"evolve start.h5 {options} --allow {lifted} -o run.h5")
    assert list(attributes(run, "run.h5")["param_allow"]) == [lifted]


def test_sparse_records_do_not_hide_a_fault(run):
    # The cloud is back in the middle at the only record.
    prepare(run, "256", "16", "--gaussian 1 --momentum 6.5", TRAP)
    run.fails("evolve start.h5 --time pi --records 1 -o run.h5", says="edge", keeps=["run.partial.h5"])
    assert series(run, "run.partial.h5")["t"][-1] < 2


def test_a_potential_that_blows_up_is_an_error(on_device):
    prepare(on_device, "64", "16", "--gaussian 1", "--expr x^2/2*sqrt(1-t)")
    on_device.fails("evolve start.h5 --time 2 -o run.h5", says="NaN", keeps=["run.partial.h5"])


ORDINARY = {
    "phase step": (("512", "30", "--thomas-fermi --phase pi*step(x-1)", TRAP, None, 200), "--time 6"),
    "phase step in 2d": (("96,90", "18", "--thomas-fermi --phase pi*(x>0)", TRAP, None, 300), "--time 3"),
    "bare vortex": (("96,90", "18", "--thomas-fermi --phase atan2(y,x-1)", TRAP, None, 300), "--time 3"),
    "noise": (("64,60", "18", "--thomas-fermi --noise 0.1", TRAP, None, 300), "--time 5"),
    "thomas-fermi": (("64,60", "18", "--expr sqrt(max(20-r^2,0))", TRAP, None, 300), "--time 5"),
    "soliton on a ring": (("256", "30", "--expr sech(x) --momentum 2", None, None, -2), "--time 15"),
    "soliton train": (("512", "40", "--uniform --noise 1e-3", None, None, -30), "--time 25"),
    "stirred uniform gas": (("64,64", "24", "--uniform", "--beam 1,2,x=3*sin(t/2)", None, 600), "--time 8"),
    "tube": (
        ("48,32", "20,10", "--expr exp(-y^2/2)*(1+0.9*cos(pi*x/10))", "--harmonic 0,1", None, 20),
        "--time 8",
    ),
    "packet in a lattice": (("128", "16", "--gaussian 1", "--lattice 1,2"), "--time 10"),
    "hard walls": (
        ("256", "12", "--gaussian 0.8 --momentum 3", "--expr 1e4*(abs(x)>5)", None, 5),
        "--time 3",
    ),
    "box trap": (("64,48", "12,10", "--gaussian 1", "--box 9,7", None, 200), SEARCH),
    "uniform": (("15,16,9", "5", "--gaussian 1", None, None, 10), SEARCH),
    "periodic lattice": (("64,32", "8,10", "--uniform", "--lattice 5,2,0 --harmonic 0,1", None, 10), SEARCH),
    "obstacle": (("64,60", "16", "--uniform", "--beam 5,2,x=1", None, 200), SEARCH),
    "ring with a barrier": (("128", "20", "--uniform", "--beam 5,4", None, 100), SEARCH),
    "thomas-fermi in a box": (("64,64", "12", "--thomas-fermi", "--box 10,10", None, 100), "--time 1"),
    "strip in a field": (
        ("32,48", "8,14", "--uniform", "--harmonic 0,1", "--uniform 0.3 --landau", 5),
        SEARCH,
    ),
    "fast quartic": (
        ("64,64", "10", "--gaussian 1", f"{TRAP} --expr r^4/4", "--rotation 1.5", 20),
        f"{SEARCH} --starts 3",
    ),
    "metastable": (("48,48,45", "8", "--gaussian 1", TRAP, None, -5), SEARCH),
}


@pytest.mark.parametrize("case", ORDINARY)
def test_ordinary_physics_passes_untouched(on_device, case):
    setup, options = ORDINARY[case]
    prepare(on_device, *setup)
    on_device(f"evolve start.h5 {options} -o run.h5")
    assert last(on_device, "run.h5")["norm"] == approx(1, abs=1e-10)
    assert not (on_device.folder / "run.partial.h5").exists()


def test_a_ground_state_in_a_box_stays_put(on_device):
    prepare(on_device, *ORDINARY["box trap"][0])
    on_device(f"evolve start.h5 {SEARCH} -o ground.h5")
    on_device("evolve ground.h5 --time 2 -o run.h5")
    width = series(on_device, "run.h5")["width_x"]
    assert width == approx(width[0], rel=2e-3)
