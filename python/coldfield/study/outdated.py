"""Keeps earlier results in the folder `outdated` until new ones exist, so that none passes for current."""

import shutil
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

from coldfield.study.model import REPORT, Launch, Run, Study
from coldfield.study.records import outcome


def copy_of(study: Study, path: str | Path) -> Path:
    return study.outdated / Path(path).relative_to(study.results)


def set_aside(study: Study, paths: Iterable[str | Path]) -> None:
    """A copy that is there stays: what came after it is what a failed rerun left."""
    for path in map(Path, paths):
        if path.exists() and not (copy := copy_of(study, path)).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, copy)
        path.unlink(missing_ok=True)


def discard(study: Study, paths: Iterable[str | Path]) -> None:
    for path in paths:
        with suppress(OSError):
            copy_of(study, path).unlink()


def is_drawn_from_stages(study: Study, run: Run) -> bool:
    """The table or a figure."""
    return study.steps[run.step].stage is None


def clear_view(launch: Launch, asked: Container[str]) -> None:
    """Before any job, as a launch may be killed. A stage's file is dear, and stays until its run starts.

    `asked` holds the steps that this launch reaches, and REPORT if it reaches that.
    """
    study = launch.study
    due = [study.runs[key] for key in launch.pending]
    drawn = [run for run in due if run.step in asked and is_drawn_from_stages(study, run)]
    set_aside(study, (path for run in drawn for path in run.outputs))
    if due:
        set_aside(study, [study.report] if REPORT in asked else [])
        for folder in study.scratch.glob("report-*"):
            shutil.rmtree(folder)


def awaits_results(study: Study) -> bool:
    """Whether a stage's earlier file has no successor yet."""
    stages = (run for run in study.runs.values() if not is_drawn_from_stages(study, run))
    return any(copy_of(study, path).exists() for run in stages for path in run.outputs)


def tidy(launch: Launch) -> None:
    """A new table, figure or report replaces the earlier one only once it has lost no result to a failure."""
    study = launch.study
    if not study.outdated.is_dir():
        return
    if not awaits_results(study):
        for key, run in study.runs.items():
            if is_drawn_from_stages(study, run) and outcome(launch, key).status == "ok":
                discard(study, run.outputs)
        # A launch that stops early leaves no folder for a report, and so an old one in its place.
        if study.report.exists() and any(study.scratch.glob("report-*")):
            discard(study, [study.report])
    for folder in [*sorted(study.outdated.rglob("*/"), reverse=True), study.outdated]:
        with suppress(OSError):
            folder.rmdir()
