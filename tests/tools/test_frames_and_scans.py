"""What evolve keeps of a run, and many runs in one process."""

import numpy as np
import pytest
from condensate import attributes, distance, last, prepare, read, series
from pytest import approx
from restarts import assert_same


def test_frames_are_the_states_at_their_times(on_device):
    prepare(on_device, "40,36", "12", "--gaussian 1.2", "--harmonic 1", "--rotation 0.3", 5)
    on_device("evolve start.h5 --time 0.3 --dt 0.004 --frames 3 --records 15 -o run.h5")
    on_device("evolve start.h5 --time 0.1 --dt 0.004 -o short.h5")
    frames = read(on_device, "run.h5", "frames/psi")
    assert read(on_device, "run.h5", "frames/t") == approx([0.1, 0.2, 0.3])
    assert series(on_device, "run.h5")["t"] == approx(np.linspace(0, 0.3, 16))
    assert distance(frames[0], read(on_device, "short.h5", "psi")) < 1e-13
    assert (frames[-1] == read(on_device, "run.h5", "psi")).all()


@pytest.mark.parametrize(
    ("options", "name", "reduce"),
    [
        ("--frame-content density", "density", lambda psi: abs(psi) ** 2),
        ("--frame-column y", "column_density", lambda psi: (abs(psi) ** 2).sum(1) * 10 / 27),
        ("--frame-slice x=1", "psi", lambda psi: psi[:, :, 18]),
        ("--frame-stride 4,2,1 --frame-slice z", "psi", lambda psi: psi[12, ::2, ::4]),
    ],
)
def test_reduced_frames(on_device, options, name, reduce):
    prepare(on_device, "30,27,24", "10", "--gaussian 1 --center 0.3,0.2,0.1", "--harmonic 1")
    on_device(f"evolve start.h5 --time 0.05 --frames 2 {options} -o run.h5")
    expected = reduce(read(on_device, "run.h5", "psi"))
    assert distance(read(on_device, "run.h5", f"frames/{name}")[-1], expected) < 1e-14
    assert (
        len(read(on_device, "run.h5", "frames/y" if "slice x" in options else "frames/x"))
        == expected.shape[-1]
    )


@pytest.mark.parametrize(
    ("scan", "value", "alone"),
    [
        ("g=0:10:3", "5", "--g 5"),
        ("w=0.9,1.1,1.2", "1.1", "--param w=1.1"),
        ("rotation=0,-0.4", "-0.4", "--param rotation=-0.4"),
        ("seed=4:6 --noise 1e-3", "5", "--seed 5 --noise 1e-3"),
    ],
)
def test_a_member_equals_its_own_run(on_device, scan, value, alone):
    prepare(on_device, "40,36", "12", "--gaussian 1.1", "--param w=1 --harmonic w,1", "--rotation 0.3", 2)
    options = "start.h5 --time 0.2 --dt 0.004 --frames 2"
    on_device(f"evolve {options} --scan {scan} -o run-{{}}.h5")
    on_device(f"evolve {options} {alone} -o alone.h5")
    member = f"run-{value}.h5"
    assert distance(read(on_device, member, "frames/psi"), read(on_device, "alone.h5", "frames/psi")) < 1e-13
    assert last(on_device, member) == approx(last(on_device, "alone.h5"), abs=1e-12)
    # Its file carries its own Hamiltonian.
    on_device(f"evolve {member} --time 0.01 -o next.h5")
    assert series(on_device, "next.h5")["energy"][0] == approx(last(on_device, member)["energy"], rel=1e-12)


def test_a_failed_member_costs_no_other(on_device):
    prepare(on_device, "64", "14", "--gaussian 1", "--param w=1 --harmonic w")
    kept = ["run-1.h5", "run-0.partial.h5"]
    on_device.fails("evolve start.h5 --time 5 --scan w=0,1 -o run-{}.h5", says=["1 of 2", "w=0"], keeps=kept)
    assert last(on_device, "run-1.h5")["t"] == 5


def test_a_scan_of_ground_states_in_si(run):
    prepare(run, "128", "60um", "--gaussian 2um", "--harmonic 50Hz", grid="--species Rb87")
    options = "start.h5 --ground-state --atoms 500 --transverse 1kHz --scattering-length"
    run(f"evolve {options} 1nm --scan scattering-length=0a0:4nm:3 -o ground-{{}}.h5")
    run(f"evolve {options} 2nm -o alone.h5")
    assert last(run, "ground-2e-09m.h5")["mu"] == approx(last(run, "alone.h5")["mu"], rel=1e-9, abs=0)
    assert attributes(run, "ground-2e-09m.h5")["param_scan_value"] == "scattering_length=2e-09m"
    run.fails(f"evolve {options} 1nm --scan scattering-length=1,2 -o x{{}}.h5", says="unit")


@pytest.mark.parametrize("options", ["", "--precision single", "--flight"])
def test_recorded_vortices_are_those_of_the_frames(on_device, options):
    pair = "--expr (x-0.8+i*y)*(x+0.7+i*(y-0.1))*exp(-r^2/2)"
    prepare(on_device, "60,54", "13", pair, "--harmonic 1")
    line = f"evolve start.h5 --time 0.6 --dt 0.005 --frames 6 --records 6 --vortices {options}"
    on_device(f"{line} --scan g=0,8 -o run-{{}}.h5")
    on_device("analyze-vortices run-8.h5 -o found.h5")
    assert read(on_device, "run-8.h5", "vortices/t") == approx(np.repeat(np.linspace(0, 0.6, 7), 2))
    for name in ("x", "y", "charge"):
        recorded = np.sort(read(on_device, "run-8.h5", f"vortices/{name}").reshape(7, 2)[1:])
        assert recorded == approx(np.sort(read(on_device, "found.h5", f"vortices/{name}").reshape(6, 2)))
    assert set(read(on_device, "run-8.h5", "vortices/id")) == {0, 1}
    if not options:  # without interaction, the pair's two zeros follow from the oscillator's levels
        a, b, turn = 0.8, -0.7 + 0.1j, np.exp(0.6j)
        found = (
            read(on_device, "run-0.h5", "vortices/x")[-2:]
            + 1j * read(on_device, "run-0.h5", "vortices/y")[-2:]
        )
        assert np.sort_complex(found) == approx(np.sort_complex([a * turn, b * turn]), abs=0.01)


def test_a_vortex_line_is_recorded(run):
    prepare(run, "30,27,24", "11", "--gaussian 1 --winding 1", "--harmonic 1")
    run("evolve start.h5 --time 0.05 --records 2 --vortices -o run.h5")
    assert list(read(run, "run.h5", "vortex_counts/count")) == [1, 1, 1]
    prepare(run, "30", "11", "--gaussian 1")
    run.fails("evolve start.h5 --time 1 --vortices -o run.h5", says="2D or 3D")


@pytest.mark.parametrize(
    "options",
    ["--time 0.2 --dt 0.01 --frames 4 --records 6", "--time 0.1 --dt 0.01 --imaginary", "--ground-state"],
)
def test_many_members_have_the_files_that_two_would(run, options):
    """From three on, the files start as copies of one."""
    prepare(run, "40", "12", "--gaussian 1 --populations 2,1", "--harmonic 1")
    run(f"evolve start.h5 {options} --scan g=1,2 -o two-{{}}.h5")
    run(f"evolve start.h5 {options} --scan g=1,2,3 -o three-{{}}.h5")
    assert_same(run.folder / "three-2.h5", run.folder / "two-2.h5")
    two, three = (attributes(run, f"{name}-2.h5") for name in ("two", "three"))
    assert two.keys() == three.keys()
    assert (three["output"], three["param_scan_value"]) == ("three-2.h5", "g=2")


@pytest.mark.parametrize("frames", [0, 20])
def test_many_members_that_all_fail_keep_what_they_reached(run, frames):
    prepare(run, "64", "14", "--gaussian 1")
    kept = [f"run-{g}.partial.h5" for g in range(3)]
    run.fails(
        f"evolve start.h5 --time 10 --frames {frames} --scan g=0:2 -o run-{{}}.h5", says="3 of 3", keeps=kept
    )
    for name in kept:
        found = series(run, name)
        assert 1 < found["t"][-1] < 5
        assert found["norm"] == approx(np.ones_like(found["t"]))
