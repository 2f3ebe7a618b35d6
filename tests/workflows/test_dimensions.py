"""The units of formulas' results, and the factor of 2 pi between Hz and rad/s."""

import math
import re

import h5py
import numpy as np
import pytest

pytest.importorskip("snakemake")

from studies import carry_out, enter, table

from coldfield.plot import sweeps
from coldfield.study.dimensions import factors_of, result_of
from coldfield.study.entries import read_in_units, summary_of
from coldfield.study.formula import Formula
from coldfield.study.model import StudyError
from coldfield.study.table import Gatherer, write_table

H, KB, RB87 = 6.62607015e-34, 1.380649e-23, 87 * 1.66053906660e-27
OMEGA = 100 * math.pi
# In SI: 50 Hz in four forms, and others.
COLUMNS = {
    "f": (50, "Hz"),
    "w": (OMEGA, "rad s^-1"),
    "mu": (50 * H, "J"),
    "t": (0.02, "s"),
    "growth": (7, "s^-1"),
    "r": (2e-6, "m"),
    "c": (1e-3, "m s^-1"),
    "lz": (3, "hbar"),
    "n": (2, "1"),
}


def result(text, wanted):
    formula = Formula(text)
    factors = {name: factors_of(unit) for name, (_, unit) in COLUMNS.items()}
    unit, scale, _ = result_of(formula.tree, factors, wanted)
    return float(formula({name: float(value) for name, (value, _) in COLUMNS.items()})) * scale, unit


@pytest.mark.parametrize(
    "text",
    [
        *["f", "w", "mu", "1/t", "mu/h", "mu/hbar", "h*f", "hbar*w", "hbar*f*2*pi", "kB*(mu/kB)"],
        *["2*pi*f", "w/(2*pi)", "w/2/pi", "(w + 2*pi*f)/2", "max(0, w)", "0.05kHz"],
        *["sqrt(w^2/2 + (mu/hbar)^2/2)", "cbrt(f*f*f)", "w*r/2um", "f*(lz - n)", "w*cos(w*t)", "f*n^(n - 2)"],
        *["87u*r^2*w^2*mu/(87u*r^2*w^2)", "w*c/1mm*1s/(2*pi)"],
    ],
)
def test_each_way_to_50_hz(text):
    assert result(text, "Hz") == (pytest.approx(50, rel=1e-12), "Hz")


@pytest.mark.parametrize(
    ("text", "wanted", "value", "unit"),
    [
        ("mu/2", "nK", 25e9 * H / KB, "nK"),
        ("f", "rad/s", OMEGA, "rad/s"),
        ("c/r", "rad/s", 500, "rad/s"),
        ("c/r/(2*pi)", "kHz", 0.25 / math.pi, "kHz"),
        ("w", "1/ms", OMEGA / 1000, "1/ms"),
        ("2*pi/w", "ms", 20, "ms"),
        ("r*f", "mm/s", 0.1, "mm/s"),
        ("r^2", "um^2", 4, "um^2"),
        ("sqrt(hbar/(87u*2*pi*f))", "um", 1e6 * math.sqrt(H / (2 * math.pi * RB87 * OMEGA)), "um"),
        ("hbar^2/(87u*r^2)/h", "Hz", H / (RB87 * (4e-6 * math.pi) ** 2), "Hz"),
        ("2*n", "healing lengths", 4, "healing lengths"),
        ("2*pi*f", None, OMEGA, "rad s^-1"),
        ("mu/h", None, 50, "Hz"),
        ("growth + w", None, 7 + OMEGA, "s^-1"),
        ("h*f/mu", None, 1, "1"),
        ("r/t", None, 1e-4, "m s^-1"),
    ],
)
def test_other_units(text, wanted, value, unit):
    assert result(text, wanted) == (pytest.approx(value, rel=1e-12), unit)


@pytest.mark.parametrize(
    ("text", "wanted", "message"),
    [
        ("c/r", "Hz", "write (...)/(2*pi) if it is"),
        ("growth", "Hz", "whether this rate is angular"),
        ("pi*f", "Hz", "whether this rate is angular"),
        ("w/6.283", "Hz", "whether this rate is angular"),
        ("1/t", "rad/s", "write 2*pi*(...)"),
        ("2*pi*w", "Hz", "2 factors of 2 pi"),
        ("w^2", "Hz^2", "choose s^-2"),
        ("f/w", None, "lacks a factor of 2 pi"),
        ("h*w", "Hz", "lacks a factor of 2 pi"),
        ("sqrt(hbar/(87u*f))", "um", "lacks a factor of 2 pi"),
        ("exp(-hbar*f/mu)", None, "lacks a factor of 2 pi"),
        ("w - f", None, "in Hz and in rad/s"),
        ("mu - f", None, "a value in J and a value in Hz; an energy in Hz or K needs its constant"),
        ("f/mu", None, "a ratio of J and Hz"),
        ("r - 2", None, "give the number its unit"),
        ("log(t)", None, "log needs a pure number, not a value in s"),
        ("r^n", None, "needs a pure number"),
        ("r", "ms", "a value in m, which cannot be given in ms"),
        ("r", "inch", "cannot be given in inch"),
        ("n", "ms", "multiply it by its unit, as in 1ms"),
        ("2*lz", "h", "hbar cannot be converted to h"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused(text, wanted, message):
    with pytest.raises(StudyError, match=re.escape(message)):
        result(text, wanted)


def test_the_units_of_columns_and_parameters_reach_formulas_and_plots(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)
    launch = carry_out("""
sweep: [{f: 50Hz, depth: 1Hz}, {f: 0.1kHz, depth: 1nK}]
stages: {s: {tool: echo-tool, options: {f: $f}}}
columns:
  w: s:/w
  cycles: {data: "s:/w", units: kHz}
  mu: {data: "s:/mu", units: nK}
  one: {formula: kB*mu/(h*f) * cycles/f}
  tau: {formula: 1/w, units: ms}
  back: {formula: 1/tau, units: Hz}
  theory: {formula: h*cycles, units: Hz}
  slip: {formula: cycles/w}
  after: {formula: 2*slip, units: ms}
  mixed: {formula: 2*depth}
""")
    for key, f in zip(launch.study.rows, (50, 100), strict=True):
        with h5py.File(launch.study.runs[key[0]].outputs[0], "w") as file:
            file.update(w=2 * math.pi * f, mu=H * f)
            file["w"].attrs["units"], file["mu"].attrs["units"] = "rad s^-1", "J"
    gatherer = Gatherer(launch)
    write_table(launch.study, gatherer.gather())
    found = [[float(row[name]) for name in ("one", "tau", "back", "theory")] for row in table()]
    np.testing.assert_allclose(found, [[1, 1e3 / OMEGA, 50, 50], [1, 500 / OMEGA, 100, 100]], rtol=1e-12)
    assert set(gatherer.column_faults) == {"slip", "mixed"}
    assert "depth has values in Hz and in K" in gatherer.column_faults["mixed"]
    assert {row[name] for row in table() for name in ("slip", "after", "mixed")} == {""}

    spec = {"x": "cycles", "y": ["back", "w"], "curve": "theory"}
    [axes] = sweeps.draw("results/study/study.h5", spec, "plot.svg").axes
    assert (axes.get_ylabel(), [len(line.get_xdata()) for line in axes.lines]) == ("(Hz)", [2, 2, 400])
    for line in axes.lines:
        np.testing.assert_allclose(line.get_ydata(), 1000 * line.get_xdata(), rtol=1e-12)


def test_the_frequencies_of_modes_are_angular(run, tmp_path):
    run("gen-grid --points 64 --length 20um --species Rb87 -o grid.h5")
    run("gen-potential grid.h5 --harmonic 50Hz -o trap.h5")
    run("init-wfc grid.h5 --gaussian 1.5um -o start.h5")
    run("evolve start.h5 --potential trap.h5 --ground-state -o ground.h5")
    run("analyze-modes ground.h5 --count 1 -o modes.h5")
    with h5py.File(tmp_path / "modes.h5") as file:
        assert read_in_units(file, "/frequency", "first", "Hz") == (pytest.approx(50), "Hz")
        assert read_in_units(file, "/frequency", "first", None) == (pytest.approx(OMEGA), "rad s^-1")
        with pytest.raises(StudyError, match="may or may not be angular"):
            read_in_units(file, "/growth_rate", "first", "Hz")
    with h5py.File(tmp_path / "multipoles.h5", "w") as file:
        file.attrs["kind"], file["mode/frequency"] = "multipoles", OMEGA
        file["mode/frequency"].attrs["units"] = "s^-1"
        units = {}
        summary_of(file, units, "")
        assert units == {"mode.frequency": "rad s^-1"}
