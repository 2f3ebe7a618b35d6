"""Stages that run the user's own script."""

import re
import sys
from pathlib import Path

import h5py
import pytest
import yaml

pytest.importorskip("snakemake")

from studies import ECHO, WORKFLOWS, add_tool, carry_out, enter, load, run_study

from coldfield.study import plan
from coldfield.study.model import StudyError
from coldfield.study.records import pending_runs
from coldfield.study.schedule import Machine, batches_of


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


def test_the_script_of_the_manual(monkeypatch):
    manual = (WORKFLOWS.parent / "docs" / "workflows.md").read_text().partition("## Your own scripts")[2]
    stage, script = re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL)[:2]
    # The user's shell has not activated the study's Python.
    monkeypatch.setenv("COLDFIELD_PYTHON", sys.executable)
    add_tool("python3", "#!/bin/sh\necho No module named h5py >&2; exit 1\n")
    add_tool("peak.py", script)
    run_study(f"""
stages:
  grid: {{tool: gen-grid, options: {{points: 64, length: 16}}}}
  ground: {{tool: init-wfc, input: grid, options: {{gaussian: 1}}}}
{stage}""")
    with h5py.File("results/study/peak.h5") as file:
        assert file["density"][()] == pytest.approx(1e4 / 3.141592653589793**0.5)


def test_a_script_that_names_its_python_keeps_it():
    add_tool("python3", ECHO)
    add_tool("mine.py", f"#!{Path('python3').resolve()}\n")
    carry_out("stages: {s: {tool: ./mine.py}}")
    assert Path("results/study/s.h5").read_text().split()[0] == "./mine.py"


def test_a_script_is_found_beside_the_config_and_reruns_when_it_changes():
    name = "it's $(touch hit); x.sh"
    config = f"""
stages:
  a: {{tool: echo-tool}}
  b: {{tool: "./{name}", input: a}}
  c: {{tool: echo-tool, input: b}}
"""
    add_tool(name, ECHO)
    carry_out(config)
    assert Path("results/study/b.h5").read_text().split()[0] == "results/study/a.h5"
    assert not Path("hit").exists()
    assert pending_runs(plan.load(yaml.safe_load(config), [Path("study.yaml").resolve()]), []) == set()
    add_tool(name, ECHO + "# changed\n")
    assert pending_runs(load(config), []) == {"b", "c"}

    Path("sub").mkdir()
    for file in (name, "study.yaml"):
        Path(file).rename(Path("sub", file))
    assert plan.load(yaml.safe_load(config), ["sub/study.yaml"]).runs["b"].command[0] == f"./sub/{name}"


@pytest.mark.parametrize(("device", "place"), [("", "cpu"), (", device: gpu", "gpu")])
def test_a_script_gets_a_gpu_only_if_it_asks(device, place):
    study = load(f"stages: {{s: {{tool: ./echo-tool{device}}}}}")
    assert [batch.place for batch in batches_of(study, frozenset("s"), Machine(2, True, None))] == [place]


@pytest.mark.parametrize(
    ("tool", "text", "mode", "message"),
    [
        ("./mine.py", ECHO, 0o644, "chmod +x"),
        ("./mine.py", "print(1)\n", 0o755, "names no interpreter"),
        ("./mine.py", "#!/bin/sh\r\n", 0o755, "Windows line ends"),
        ("./mine.py", "#!/no/python\n", 0o755, "needs /no/python"),
        ("./mine.py --fast", ECHO, 0o755, "there is no script './mine.py --fast'"),
        ("other.py", ECHO, 0o755, "write ./other.py"),
        ("python mine.py", ECHO, 0o755, "a script's path such as"),
    ],
    ids=range(7),
)
def test_bad_scripts(tool, text, mode, message):
    Path("mine.py").write_bytes(text.encode())
    Path("mine.py").chmod(mode)
    with pytest.raises(StudyError, match=re.escape(message)):
        load(f"stages: {{s: {{tool: {tool}}}}}")
