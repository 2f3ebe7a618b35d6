"""The Snakefile, run by the real Snakemake, and the config checks behind it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

pytest.importorskip("snakemake")

from studies import WORKFLOWS, enter, load, run_example

from coldfield.study.model import StudyError


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


def snakemake(config, *more):
    Path("study.yaml").write_text(config)
    command = [sys.executable, "-m", "snakemake", "-s", WORKFLOWS / "Snakefile", *more]
    return subprocess.run(
        [*command, "--configfile", "study.yaml"], capture_output=True, text=True, check=False
    )


def test_text_stays_text_and_a_changed_value_reruns_what_depends_on_it():
    text = "-a 'b' \"c\" $(touch hit) `touch hit` {x} {{y}}; *"
    config = f"""
results: it's $(touch hit) here
stages:
  grid: {{tool: gen-grid, options: {{points: [8, 6], length: [1e-3, 2]}}}}
  first:
    tool: echo-tool
    input: grid:/x
    options: {{expr: {json.dumps(text)}, g: 1}}
    outputs: {{table: csv}}
  second: {{tool: echo-tool, inputs: {{from: first.csv}}}}
figures:
  axis: {{plot: series, data: "grid:/x", title: {json.dumps(text + "$")}}}
"""
    done = snakemake(config)
    assert done.returncode == 0, done.stderr
    results = Path("it's $(touch hit) here")
    assert (results / "first.h5").read_text().splitlines()[:2] == [f"{results}/grid.h5:/x", f"--expr={text}"]
    assert not Path("hit").exists()
    with h5py.File(results / "grid.h5") as grid:
        assert list(grid.attrs["grid_length"]) == [1e-3, 2]

    before = {
        path: path.stat().st_mtime_ns for path in [*results.glob("[a-z]*.*"), results / "figures/axis.png"]
    }
    assert snakemake(config.replace("g: 1}", "g: 1.0000000001}").replace("1e-3", "0.001")).returncode == 0
    changed = {path.name for path, time in before.items() if path.stat().st_mtime_ns != time}
    assert changed == {"first.h5", "first.csv", "second.h5"}


def test_a_failed_stage_keeps_its_work_and_message_and_costs_no_other():
    done = snakemake("stages: {bad: {tool: echo-tool, options: {fail: true}}, good: {tool: echo-tool}}")
    assert done.returncode != 0
    assert "the box is too small" in done.stdout
    assert "the box is too small" in Path("results/study/logs/bad.log").read_text()
    assert {path.name for path in Path("results/study").glob("*.h5")} == {"bad.partial.h5", "good.h5"}


def test_snakemake_lint_passes():
    done = snakemake("stages: {a: {tool: echo-tool}}\nfigures: {b: {plot: map, data: 'a:/x'}}", "--lint")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("example", sorted(WORKFLOWS.glob("examples/*.yaml")), ids=lambda path: path.stem)
def test_examples_follow_the_schema(example):
    assert load(example.read_text()).runs


def test_the_demo_rotates_and_keeps_its_energy():
    run_example("demo", {"ground": {"starts": 1, "tolerance": 1e-4}, "run": {"time": 0.5, "records": 24}})
    with h5py.File("run.h5") as run, h5py.File("field.h5") as field:
        assert run["observables/lz"][-1] > 10
        assert np.ptp(run["observables/energy"]) < 1e-5
        np.testing.assert_allclose(field["Bz"], 2 * 0.85)


def test_the_ring_of_light_holds_a_smooth_current():
    run_example("ring-trap", {"run": {"time": "2ms"}})
    with h5py.File("run.h5") as run:
        np.testing.assert_allclose(run["observables/lz"], 3, atol=0.01)
        r = np.hypot(run["x"][...], run["y"][...][:, None])
        assert np.average(r, weights=np.abs(run["psi"][...]) ** 2) == pytest.approx(15e-6, rel=0.01)


def test_an_option_that_reads_no_file_may_spell_a_stage():
    study = load("""
stages:
  x: {tool: gen-potential, options: {expr: x}}
  table: {tool: analyze-lattice, options: {csv: x}}
""")
    assert [run.command[1] for run in study.runs.values()] == ["--expr=x", "--csv=x"]


def test_option_values():
    options = "{a: [1e-3, 2.0, 5um], b_c: true, d: false, e: {repeat: [p=1, [2, 3]]}, seed: 1e6}"
    [job] = load(f"device: cpu\nstages: {{s: {{tool: echo-tool, options: {options}}}}}").runs.values()
    assert job.command[1:-1] == [
        "--a=0.001,2,5um",
        "--b-c",
        "--e=p=1",
        "--e=2,3",
        "--seed=1000000",
        "--device=cpu",
    ]


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ("a: {tool: echo-tool, optoins: {}}", "stages.a: there is no key 'optoins'; did you mean 'options'?"),
        ("a: {Tool: echo-tool}", "did you mean 'tool'?"),
        ("a: {tool: evolve, options: {tolernace: 1}}", "no option 'tolernace'; did you mean 'tolerance'?"),
        ("a: {tool: gen-gird}", "did you mean 'gen-grid'?"),
        ("a: {tool: 'echo-tool; ls'}", "is not a name"),
        ("grid: {tool: echo-tool}, b: {tool: echo-tool, input: gird}", "did you mean 'grid'?"),
        ("a: {tool: echo-tool, input: 'mine.h5:/V'}", "there is no file 'mine.h5'"),
        ("a: {tool: echo-tool, input: b}, b: {tool: echo-tool, input: a}", "in a circle"),
        ("a: {tool: echo-tool}, a: {tool: gen-grid}", "'a' stands twice"),
        ("a: {tool: echo-tool, options: {seed: 010}}", "base 8"),
        ("a: {tool: echo-tool, options: {g: }}", "stages.a.options.g: None is not a number"),
        ("a: {tool: echo-tool, options: {output: x}}", "set results instead"),
        ("a: {tool: echo-tool, outputs: {table: h5}}", "'h5' is taken"),
        ("a: {tool: echo-tool, options: {beam: 8,1}}", 'write beam: [8, 1] for a list, beam: "8,1" for one'),
        ("a: {tool: echo-tool, options: {g: 2, w: 1,1, 1, h: 3}}", "write w: [1, 1, 1] for a list"),
        ("a: {tool: echo-tool, options: {g: 2, quiet}}", "quiet: true for a flag"),
        ("a: {tool: echo-tool, options: {quiet}}", "'quiet' has no value"),
        ("a: {tool: echo-tool}, b: {tool: gen-potential, options: {add: a}}", "as in inputs: {add: a}"),
        ("a: {tool: echo-tool}, b: {tool: evolve, options: {gauge_of: 2=a.h5}}", "inputs: {gauge_of: 2=a}"),
        ("a: {tool: echo-tool}, b: {tool: echo-tool, input: a.h5}", "for the stage's, write a"),
        ("all: {tool: echo-tool}", "uses this name"),
    ],
)
def test_bad_configs(stages, message):
    with pytest.raises(StudyError, match=re.escape(message)):
        load(f"stages: {{{stages}}}")
