"""Runs and loads studies in the current folder, with a mock tool."""

import csv
import os
import subprocess
from pathlib import Path

import yaml
from conftest import BIN

from coldfield.plot.command import main as plot
from coldfield.study import plan
from coldfield.study.batch import Worker
from coldfield.study.model import Batch, Launch
from coldfield.study.records import pending_runs

WORKFLOWS = Path(__file__).parents[2] / "workflows"
# Stands for any tool: it writes its arguments, or fails as a run with a wrong answer does.
ECHO = """#!/bin/sh
for word; do case $word in --output=*) out=${word#*=};; --table=*) echo 1 >"${word#*=}";; esac; done
echo "$out" >>calls.txt
case "$*" in *--fail*) echo work >"${out%.h5}.partial.h5"; echo "the box is too small" >&2; exit 1;; esac
printf '%s\\n' "$@" >"$out"
"""


def add_tool(name, text):
    Path(name).write_text(text)
    Path(name).chmod(0o755)


def enter(folder, monkeypatch):
    """Makes `folder` the current one, and the first place to look for tools."""
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", "")
    monkeypatch.chdir(folder)
    add_tool("echo-tool", ECHO)


def command(config, *more, report=False):
    Path("study.yaml").write_text(config)
    return [BIN / "coldfield-study", "study.yaml", *([] if report else ["--no-report"]), *more]


def run_study(config, *more, report=False, status=0):
    done = subprocess.run(command(config, *more, report=report), capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def load(config):
    Path("study.yaml").write_text(config)
    return plan.load(yaml.safe_load(config), ["study.yaml"])


def carry_out(config):
    """Runs the stages that are due, without Snakemake."""
    study = load(config)
    pending = pending_runs(study, [])
    launch = Launch(Path(os.urandom(4).hex()), study, [], pending, False, None, 1)
    for name, step in study.steps.items():
        keys = [key for key in pending if study.runs[key].step == name]
        if keys and step.stage:
            Worker(launch, Batch(name, "cpu", keys, [], 1, 1, 1), 1).work()
    return launch


def table(results="results/study"):
    with Path(results, "study.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def example(name, changes):
    """An example's config, with some options of its stages changed to make it quick."""
    config = yaml.safe_load((WORKFLOWS / "examples" / f"{name}.yaml").read_text())
    for stage, options in changes.items():
        config["stages"][stage]["options"] |= options
    return config


def run_example(name, changes):
    """Runs its stages and draws its figures, without Snakemake."""
    config = example(name, changes) | {"results": ".", "device": "cpu"}
    study = load(yaml.safe_dump(config, sort_keys=False))
    Path("figures").mkdir()
    for run in study.runs.values():
        if study.steps[run.step].stage:
            subprocess.run(run.command, check=True)
        else:
            assert plot(run.command[-2:]) == 0
        assert all(Path(path).stat().st_size > 0 for path in run.outputs)
