"""Columns that are fitted or computed, their units, and their curves."""

import math
import re
from pathlib import Path

import h5py
import numpy as np
import pytest

pytest.importorskip("snakemake")

from studies import carry_out, enter, load, run_study, table

from coldfield.plot import sweeps
from coldfield.study.formula import Formula
from coldfield.study.model import StudyError
from coldfield.study.table import Gatherer, write_table


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


def draw(**spec):
    return sweeps.draw("results/study/study.h5", spec, "plot.svg").axes[0]


DIPOLE = """
sweep: {f: [40, 80]}
stages:
  grid: {tool: gen-grid, options: {points: 128, length: 30um, species: Rb87}}
  trap: {tool: gen-potential, input: grid, options: {harmonic: "${f}Hz"}}
  start: {tool: init-wfc, input: grid, options: {gaussian: 1.5um, center: 1um}}
  run: {tool: evolve, input: start, inputs: {potential: trap}, options: {time: 50ms, records: 200}}
columns:
  omega: {data: "run:/observables/center_x", take: frequency}
  swing: {data: "run:/observables/center_x", take: amplitude}
  dt: run:/@param_dt
  kohn: {formula: 2*pi*f}
"""


def test_the_dipole_mode_has_the_frequency_of_its_trap():
    run_study(DIPOLE, report=True)
    rows = table()
    names = ["f", "omega", "swing", "dt", "kohn"]
    assert list(rows[0]) == [*names, "status", "cause", *(f"{name}@units" for name in names)]
    assert list(rows[1].values())[-5:] == ["Hz", "rad s^-1", "m", "s", "rad s^-1"]
    for row, omega in zip(rows, (80 * math.pi, 160 * math.pi), strict=True):
        # Strang splitting turns the phase by 2 asin(omega dt/2) a step.
        dt = float(row["dt"])
        assert float(row["omega"]) == pytest.approx(2 * math.asin(omega * dt / 2) / dt, rel=1e-8)
        assert float(row["swing"]) == pytest.approx(1e-6, rel=1e-8)
    assert "<th>swing (m)</th>" in Path("results/study/report.html").read_text()
    axes = draw(x="f", y="omega", curve="kohn")
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("f (Hz)", "omega (rad s⁻¹)")


def test_a_fit_needs_records_that_the_user_chose():
    with pytest.raises(StudyError, match=re.escape("set records in stages.run.options")):
        load(DIPOLE.replace(", records: 200", ""))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-g^2 + 2^-1 + 2**3^2", 503.5),
        ("sqrt(lambda)*$g/${g} - max(1, g)", -1),
        ("'mean-lz' - run.energy", 4),
        ("atan2(1, 1)*4/pi + ln(e) + 007", 9),
        ("5um^2/1e-12 + 2kHz*1ms", 27),
        ("h*hbar/1e-34", 2 * 1.054571817),
        ("9^9^9^9", math.nan),
        ("1/(g - 3)", math.nan),
    ],
)
def test_formulas(text, value):
    values = {"g": 3.0, "lambda": 4.0, "mean-lz": 5.0, "run.energy": 1.0, "h": 2.0}
    np.testing.assert_allclose(Formula(text)(values), value, rtol=1e-9)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("{c: {formula: 2 a}}", "is no formula"),
        ("{c: {formula: 2a}}", "write 2*a"),
        ("{c: {formula: (a}}", "check its brackets"),
        ("{c: {formula: (a)(a)}}", "is no formula"),
        ("{c: {formula: 'sin(*a)'}}", "is no formula"),
        ("{c: {formula: 'sin(a, a)'}}", "takes one value"),
        ("{c: {formula: sqr(a)}}", "did you mean 'sqrt'?"),
        ("""{c: {formula: "open('hit', 'w')"}}""", "no function 'open'"),
        ("{c: {formula: (a).real}}", "cannot hold '.'"),
        ("{c: {formula: 'a[0]'}}", "cannot hold '['"),
        ("{c: {formula: 1e999*a}}", "too large"),
        (f"{{c: {{formula: {'-' * 999}a}}}}", "may nest 100"),
        (f"{{c: {{formula: {'a+' * 500}a}}}}", "1,000 characters"),
        ("{c: {formula: aa}}", "columns.c: there is no column 'aa'; did you mean 'a'?"),
        ("{mean-lz: 's:/x', c: {formula: mean-lz}}", "'mean-lz'"),
        ("{x: 's:/x', c: {formula: s.energy}}", "s:/observables/energy"),
        ("{c: {formula: 2*kind}}", "kind = ring is not a number"),
        ("{c: {formula: d}, d: {formula: c}}", "in a circle"),
        ("{c: {formula: a, take: mean}}", "either data"),
        ("{c: {take: mean}}", "either data"),
        ("{c: 's:/x'}\nfigures: {f: {plot: sweep, x: a, y: c, curve: c}}", "no column with a formula"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_columns(columns, message):
    config = "sweep: [{a: 1, kind: ring}]\nstages: {s: {tool: echo-tool, options: {a: $a}}}\ncolumns: "
    with pytest.raises(StudyError, match=re.escape(message)):
        load(config + columns)


def test_derived_columns_and_their_curves():
    launch = carry_out("""
sweep: {t: [0ms, 1ms, 4ms], n: [1, 2]}
stages: {s: {tool: echo-tool, options: {t: $t}}}
columns:
  ratio: {formula: s.width/theory}
  theory: {formula: n*2um*sqrt(t/1ms)}
  doubled: {formula: 2*s.width, units: nm}
  typo: {formula: s.widht}
""")
    for t in (0, 1, 4):
        with h5py.File(f"results/study/s/t={t}ms.h5", "w") as file:
            file["width"] = 2e-6 * math.sqrt(t)
            file["width"].attrs["units"] = "m"
    gatherer = Gatherer(launch)
    write_table(launch.study, gatherer.gather())
    assert [(row["ratio"], row["status"]) for row in table()] == [
        (r, "ok") for r in ["", "", *["1", "0.5"] * 2]
    ]
    assert float(table()[-1]["doubled"]) == pytest.approx(8000)
    assert "no finite value in row 1, s.width = 0, theory = 0" in gatherer.column_faults["ratio"]
    assert "did you mean 's.width'?" in gatherer.column_faults["typo"]

    axes = draw(x="t", y="s.width", curve=["theory", "doubled"])
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("t (ms)", "s.width (µm)")
    points, _, _, theory, doubled, _ = axes.lines
    assert (points.get_linestyle(), theory.get_label()) == ("None", "theory, n = 2")
    np.testing.assert_allclose(points.get_xydata(), [[0, 0], [1, 2], [4, 4]])
    t, width = theory.get_xydata().T
    assert (len(t), t[0], t[-1]) == (sweeps.CURVE_POINTS, 0, 4)
    np.testing.assert_allclose(width, 4 * np.sqrt(t))
    np.testing.assert_allclose(doubled.get_xydata(), [[0, 0], [1, 4], [4, 8]])
