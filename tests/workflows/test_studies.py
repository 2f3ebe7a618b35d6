"""Whole studies through coldfield-study: their tables, plots, reports, reruns and failures."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

pytest.importorskip("snakemake")

from studies import carry_out, enter, load, run_study, table

from coldfield.plot import sweeps
from coldfield.study.model import REPORT, StudyError
from coldfield.study.outdated import clear_view
from coldfield.study.records import pending_runs
from coldfield.study.table import Gatherer, write_table

ODD = 'it\'s "a" <b>{{ x }}</b> </script> $(touch hit) $x_$'
RESULTS = Path("my 'results' <i>")
# Without interaction, E = mu = w/2 in one dimension. The box is too small for the weakest trap.
OSCILLATOR = f"""
results: {json.dumps(str(RESULTS))}
sweep:
  cases: [{{w: 5e-2, name: weak}}, {{w: 1, name: {json.dumps(ODD)}}}, {{w: 2, name: stiff}}]
  time: [0.5, 1]
stages:
  grid: {{tool: gen-grid, options: {{points: 64, length: 16}}}}
  trap: {{tool: gen-potential, input: grid, options: {{harmonic: $w}}}}
  start: {{tool: init-wfc, input: grid, options: {{gaussian: 1}}}}
  ground: {{tool: evolve, input: start, inputs: {{potential: trap}}, options: {{ground-state: true}}}}
  run: {{tool: evolve, input: ground, options: {{time: $time}}}}
figures:
  energy: {{plot: sweep, x: name, y: run.energy}}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


@pytest.fixture(scope="module")
def oscillator(tmp_path_factory):
    """The folder of its results, and what it printed."""
    folder = tmp_path_factory.mktemp("oscillator")
    with pytest.MonkeyPatch.context() as monkeypatch:
        enter(folder, monkeypatch)
        return folder / RESULTS, run_study(OSCILLATOR, report=True, status=1).stderr


def test_the_table_has_each_point_and_the_cause_of_each_failure(oscillator):
    results, messages = oscillator
    rows = table(results)
    assert [row["status"] for row in rows] == ["failed"] * 2 + ["ok"] * 4
    assert rows[0]["cause"].startswith("ground: evolve: error: ")
    assert f"ground/w=0.05 failed: {rows[0]['cause'].removeprefix('ground: ')}" in messages
    assert (rows[0]["run.energy"], rows[2]["name"]) == ("", ODD)
    with h5py.File(results / "study.h5") as file:
        np.testing.assert_allclose(file["table/run.energy"], [np.nan, np.nan, 0.5, 0.5, 1, 1], rtol=1e-6)
        np.testing.assert_allclose(file["table/run.t"][2:], file["table/time"][2:])
        assert [float(row["ground.mu"]) for row in rows[2:]] == list(file["table/ground.mu"][2:])
        assert file["table/name"].asstr()[2] == ODD
    assert (results / "figures" / "energy.png").read_bytes().startswith(b"\x89PNG")
    assert not (results.parent / "hit").exists()


def test_the_report_holds_its_files_and_keeps_text_as_text(oscillator):
    report = (oscillator[0] / "report.html").read_text()
    page = json.loads(re.search(r"var workflow_desc = (.*);\n", report)[1])
    assert ODD in [html.unescape(cell) for cell in re.findall(r"<td>([^<]*)</td>", page)]
    files = json.loads(re.search(r"\n    var results = ({.*?});\s*</script>", report, re.DOTALL)[1]).values()
    assert {file["name"] for file in files} == {"energy.png", "study.csv", "study.h5", "study.yaml"}
    assert all(file["data_uri"].startswith("data:") for file in files)


@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium")
def test_a_browser_shows_the_report_without_a_network(oscillator):
    options = [
        "--headless",
        "--no-sandbox",
        "--user-data-dir=profile",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    address = (oscillator[0] / "report.html").as_uri()
    done = subprocess.run(
        [
            "chromium",
            *options,
            "--enable-logging=stderr",
            "--virtual-time-budget=5000",
            "--dump-dom",
            address,
        ],
        capture_output=True,
        text=True,
        check=True,
    )
    shown = re.sub(r"<script.*?</script>", "", done.stdout, flags=re.DOTALL)
    assert f"<td>{html.escape(ODD, quote=False)}</td>" in shown
    assert "<td>ground/w=0.05</td><td>failed</td>" in shown
    assert "Uncaught" not in done.stderr


CHAIN = """
sweep: {g: [1, 2], seed: [1, 2]}
stages:
  grid: {tool: echo-tool, input: mine.txt}
  ground: {tool: echo-tool, input: grid, options: {g: $g}}
  run: {tool: echo-tool, input: ground, options: {seed: $seed, time: 1}}
"""


def calls():
    """The runs of the mock tool since the last time."""
    lines = Path("calls.txt").read_text().splitlines()
    Path("calls.txt").write_text("")
    return sorted(line.removeprefix("results/study/").removesuffix(".h5") for line in lines)


def test_snakemake_reruns_exactly_what_is_due():
    Path("mine.txt").write_text("1")
    run_study(CHAIN)
    assert len(calls()) == 7
    changed = CHAIN.replace("g: [1, 2]", "g: [2, 1.0000000001]")
    Path("results/study/run/g=2_seed=1.h5").unlink()
    run_study(changed)
    assert calls() == [
        "ground/g=1.0000000001",
        *(f"run/g=1.0000000001_seed={n}" for n in "12"),
        "run/g=2_seed=1",
    ]
    assert [row["g"] for row in table()] == ["2", "2", "1.0000000001", "1.0000000001"]
    assert "Nothing to be done" in run_study(changed).stderr
    assert re.search(r"run +4 of 4", run_study(changed, "-n", "-R", "run").stderr)
    assert calls() == []


def test_what_makes_a_run_due():
    Path("mine.txt").write_text("1")
    carry_out(CHAIN)
    calls()
    # A copy with new times, under another name, and a sweep in another order change nothing.
    shutil.copytree("results/study", "copy", copy_function=shutil.copyfile)
    carry_out("results: copy" + CHAIN.replace("{g: [1, 2], seed: [1, 2]}", "{seed: [2, 1], g: [1.0, 2e0]}"))
    assert calls() == []
    Path("results/study/ground/g=1.h5").write_text("edited")
    carry_out(CHAIN)
    assert calls() == ["run/g=1_seed=1", "run/g=1_seed=2"]
    carry_out(CHAIN.replace("time: 1", "time: 2"))
    assert len(calls()) == 4
    Path("mine.txt").write_text("2")
    carry_out(CHAIN.replace("time: 1", "time: 2"))
    assert len(calls()) == 7


def test_results_without_records_are_known_by_their_provenance():
    config = OSCILLATOR.replace("5e-2", "0.9")
    stages = {key for key in carry_out(config).pending if not key.startswith(("study", "figure"))}
    shutil.rmtree(RESULTS / ".study")
    pending = pending_runs(load(config.replace("gaussian: 1", "gaussian: 2")), [])
    assert stages - pending == {"grid", "trap/w=0.9", "trap/w=1", "trap/w=2"}


def gather(columns):
    """A table from files in which /f is a + 10 b + seed at the index 0, and twice that at 1."""
    launch = carry_out(f"""
sweep: {{a: [3ms, 1ms], b: [1, 2], seed: [-1, 1]}}
stages: {{s: {{tool: echo-tool, options: {{x: [$a, $b, $seed]}}}}}}
columns: {columns}
""")
    for point, [key] in zip(launch.study.points, launch.study.rows, strict=True):
        with h5py.File(launch.study.runs[key].outputs[0], "w") as file:
            file["f"] = (int(point["a"][0]) + 10 * point["b"] + point["seed"]) * np.array([1.0, 2.0])
            file["f"].attrs["units"] = "J"
            file["image"], file.attrs["device"] = np.ones((2, 3)), "cpu"
    write_table(launch.study, Gatherer(launch).gather())
    return table()


def test_columns():
    takes = {"last": "24", "first": "12", "-2": "12", "mean": "18", "std": "6", "sum": "36", "count": "2"}
    columns = ", ".join(f"c{take}: {{data: 's:/f', take: {take}}}" for take in takes)
    row = gather(f"{{{columns}, device: 's:/@device', wide: 's:/image', absent: 's:/imag'}}")[0]
    assert {take: row[f"c{take}"] for take in takes} == takes
    assert (row["device"], row["wide"], row["status"]) == ("cpu", "", "failed")
    assert "has the shape (2, 3)" in row["cause"]
    assert "did you mean 'image'?" in row["cause"]
    rows = gather("{f: {data: 's:/f', take: all}}")
    assert [(row["index"], row["f"]) for row in rows[:3]] == [("0", "12"), ("1", "24"), ("0", "14")]


def test_plots_of_a_sweep():
    gather("{f: {data: 's:/f', take: first}}")

    def draw(**spec):
        return sweeps.draw("results/study/study.h5", spec, "plot.svg").axes

    [axes] = draw(x="a", y="f", average="seed", range=[0, 30])
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("a (ms)", "f (J)")
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["b = 1", "b = 2"]
    line, _, [bars] = axes.containers[1]
    np.testing.assert_allclose(line.get_xydata(), [[1, 21], [3, 23]])
    np.testing.assert_allclose(bars.get_segments()[0], [[1, 20], [1, 22]])
    _, second, _ = draw(x="a", y="b", color="f", range=[0, 30])
    assert second.get_title() == "seed = 1"
    np.testing.assert_allclose(second.collections[0].get_array(), [[12, 14], [22, 24]])
    with pytest.raises(StudyError, match="did you mean 'seed'"):
        draw(x="sed", y="f")


def test_a_failed_rerun_sets_earlier_results_aside_until_there_are_new_ones():
    config = """
stages:
  grid: {tool: gen-grid, options: {points: 8, length: 1}}
  after: {tool: echo-tool, input: grid}
columns: {x: "grid:/x"}
figures: {axis: {plot: series, data: "grid:/x"}}
"""
    results = Path("results/study")
    names = ["grid.h5", "after.h5", "figures/axis.png", "study.csv", "study.h5", "report.html"]
    run_study(config, report=True)
    first = [(results / name).read_bytes() for name in names]
    said = run_study(config.replace("length: 1", "length: 2"), "--until", "grid", report=True).stderr
    assert "Out of date until the whole study runs: after, study.table, figure-axis, report.html" in said
    earlier = [(results / name).read_bytes() for name in names]
    assert [name for name, old, new in zip(names, first, earlier, strict=True) if old != new] == ["grid.h5"]
    assert not (results / "outdated").exists()
    broken = config.replace("length: 1", "length: -1")
    assert "earlier results are kept in results/study/outdated" in run_study(broken, status=1).stderr
    assert [name for name in names if (results / name).exists()] == ["study.csv", "study.h5"]
    assert table()[0]["status"] == "failed"
    # A further attempt must not put the table of the failure in the good one's place.
    launch = carry_out(broken)
    clear_view(launch, {*launch.study.steps, REPORT})
    assert [(results / "outdated" / name).read_bytes() for name in names] == earlier
    run_study(config, report=True)
    assert all((results / name).exists() for name in names)
    assert not (results / "outdated").exists()
