"""In SI, formulas that nobody can have meant are refused, and bare SI numbers still work."""

import h5py
import numpy as np
import pytest
from condensate import distance, last, prepare, read


@pytest.fixture
def si(run):
    prepare(run, "48", "20um", "--gaussian 1.5um --populations 1,0", "--harmonic 50Hz", grid="--species Rb87")
    return run


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("gen-potential grid.h5 --harmonic 2*pi*50Hz", "its own 2 pi"),
        ("gen-potential grid.h5 --param w=2*pi*50Hz --harmonic w*min(t/1ms,1)", "its own 2 pi"),
        ("gen-potential grid.h5 --beam 2*pi*500Hz,2um", "its own 2 pi"),
        ("evolve start.h5 --time 1ms --rabi pi/0.25ms", "its own 2 pi"),
        ("gen-potential grid.h5 --beam 500,2um", "500 J"),
        ("gen-potential grid.h5 --expr x^2/2", "5e-13 J"),
        ("evolve start.h5 --time 1ms --absorption 3", "3 J"),
        ("gen-potential grid.h5 --expr 100Hz*sin(x)^2", "x/5um"),
        ("init-wfc grid.h5 --expr exp(-x^2/4)", "x/5um"),
        ("init-wfc grid.h5 --gaussian 1um --phase x", "x/5um"),
        ("gen-potential grid.h5 --expr 100Hz*(r>5)", "5um"),
        ("gen-potential grid.h5 --expr 100Hz*exp(-((x-3)/2um)^2)", "3um"),
        ("init-wfc grid.h5 --uniform --soliton 1um,1mm/1s", "pure number"),
        ("gen-potential grid.h5 --beam 1nK,2um,x=1mm/s*t", "write 1s"),
    ],
)
def test_a_slip_is_refused(si, line, says):
    si.fails(f"{line} -o out.h5", says=says)


@pytest.mark.parametrize(
    ("bare", "with_units"),
    [
        ("--expr 0.5*m*(2*pi*50)^2*x^2", "--harmonic 50Hz"),
        ("--param w=2*pi*50Hz --harmonic w/(2*pi)", "--harmonic 50Hz"),
        ("--expr 1e-30*exp(-2*(x-3e-6)^2/(5e-6)^2)", "--beam 1e-30J,5um,x=3um"),
        ("--expr 2*pi*hbar*100Hz*(r>5.1e-6)*cos(1e6*x*t)", "--box 10.2um,height=100Hz"),
        ("--param k=2e6 --expr 100Hz*cos(k*x+pi/2)^2", "--expr 100Hz*sin(x/0.5um)^2"),
        ("--expr h*100Hz*(x/5e-6-1)^2", "--expr 100Hz*(x/5um-1)^2"),
        ("--lattice hbar*(2*pi/1um)^2/(4*pi*m),2um", "--lattice h^2/(2*m*1um^2),2um"),
        ("--expr 100Hz*sin(pi*x/2um)^2", "--lattice 100Hz,2um"),
    ],
)
def test_bare_si_numbers_work(si, bare, with_units):
    si(f"gen-potential grid.h5 {bare} -o bare.h5")
    si(f"gen-potential grid.h5 {with_units} -o units.h5")
    assert distance(read(si, "bare.h5", "V"), read(si, "units.h5", "V")) < 1e-14


def test_a_wave_along_a_diagonal_is_not_flat(run):
    run("gen-grid --points 8,9 --length 20um --species Rb87 -o grid.h5")
    run("gen-potential grid.h5 --expr 100Hz*cos(1e6*(x*cos(3*pi/4)+y*sin(3*pi/4))) -o bare.h5")
    run("gen-potential grid.h5 --expr 100Hz*cos((y-x)/sqrt(2)/1um) -o units.h5")
    assert distance(read(run, "bare.h5", "V"), read(run, "units.h5", "V")) < 1e-14


def test_a_stored_term_is_not_judged(si):
    si("evolve start.h5 --time 0.1ms --detuning 100Hz --rabi 314.1592653589793Hz -o first.h5")
    si("evolve first.h5 --time 0.1ms -o plain.h5")
    with h5py.File(si.folder / "first.h5", "r+") as file:
        (term,) = (term for term in file["terms"].values() if term.attrs["target"] == "rabi")
        term.attrs["parameters"] = ["rabi=(2*pi*50Hz)"]
    si("evolve first.h5 --time 0.1ms -o second.h5")
    assert np.isclose(last(si, "second.h5")["norm_2"], last(si, "plain.h5")["norm_2"], rtol=1e-12)
