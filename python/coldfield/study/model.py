"""What a study consists of. Every job loads this, so it imports nothing slow."""

import difflib
import hashlib
import json
import os
import pickle
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

# The checkout, or share/coldfield of an installation.
ROOT = Path(__file__).resolve().parents[3]
WORKFLOWS = ROOT / "workflows"
# Tells each job where its launch is kept.
LAUNCH_VARIABLE = "COLDFIELD_LAUNCH"
# The rule that gathers the table. No stage can have this name.
TABLE = "study.table"
# The rule that gathers the report's files.
REPORT = "study.report"
# Ends the name of a column of study.csv that gives another's unit.
UNITS_SUFFIX = "@units"

Point = dict[str, Any]
# `here` is beside Snakemake, even where the other jobs go to a cluster.
Place = Literal["cpu", "gpu", "here"]


class StudyError(Exception):
    """A fault in the user's config or files. Its message names the place and the cure."""


def suggestion(word: object, known: Iterable[str]) -> str:
    choices = sorted(known)
    close = difflib.get_close_matches(str(word).lower(), choices, n=1)
    if close:
        return f"did you mean '{close[0]}'?"
    return f"choose from {', '.join(choices)}" if choices else "there is none"


def module_command(module: str, *words: str) -> list[str]:
    """-P keeps the user's own h5py.py or csv.py out of the import path."""
    return [sys.executable, "-P", "-m", f"coldfield.{module}", *words]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Run:
    """One command: a stage or a figure at one point of the sweep."""

    step: str
    # The parameters that it depends on, as in its file's name; empty if none.
    label: str
    command: list[str]
    inputs: list[str]
    outputs: list[str]
    # The keys of the runs that make its inputs.
    needs: list[str]
    # A stage's options, for the estimates.
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return key_of(self.step, self.label)


def key_of(step: str, label: str) -> str:
    return f"{step}/{label}" if label else step


@dataclass(frozen=True)
class Step:
    """A stage, a figure or the table, with all its runs."""

    name: str
    needs: list[str]
    parameters: list[str]
    # The config of a stage, with the top-level settings that it inherits. None for the others.
    stage: dict[str, Any] | None = None

    @property
    def resources(self) -> dict[str, Any]:
        return dict(self.stage["resources"]) if self.stage else {}

    @property
    def max_minutes(self) -> int:
        """Of one job. A longer run takes several attempts."""
        return int(self.resources.get("max_runtime", self.resources.get("runtime", 24 * 60)))


@dataclass(frozen=True)
class Column:
    name: str
    # At each point, the key of a run and a path in its file.
    sources: list[tuple[str, str]]
    take: str | int
    # None: those of the file.
    units: str | None = None


@dataclass(frozen=True)
class Derived:
    name: str
    formula: str
    # None: the SI unit of its result.
    units: str | None


@dataclass
class Study:
    results: Path
    # The config and the sweep's tables.
    files: list[str]
    points: list[Point]
    # Both in an order in which each comes after all that it needs.
    steps: dict[str, Step] = field(default_factory=dict)
    runs: dict[str, Run] = field(default_factory=dict)
    # For each point, the keys of its stages' runs.
    rows: list[list[str]] = field(default_factory=list)
    # None: whatever the swept stages' files hold.
    columns: list[Column] | None = None
    # Each comes after those that it uses.
    formulas: list[Derived] = field(default_factory=list)
    # Of the parameters that get theirs in the stages, as in ${t}ms.
    units: dict[str, str] = field(default_factory=dict)

    @property
    def hidden(self) -> Path:
        return self.results / ".study"

    @property
    def outdated(self) -> Path:
        return self.results / "outdated"

    @property
    def report(self) -> Path:
        return self.results / "report.html"

    @property
    def scratch(self) -> Path:
        """The files that Snakemake sees. It would read marks such as <x> in a path of the user's."""
        return Path(".snakemake", "coldfield", digest(str(self.results.resolve())))

    def log(self, run: Run) -> Path:
        return self.results / "logs" / f"{run.key}.log"


@dataclass(frozen=True)
class Batch:
    """One Snakemake job: runs of one step, one after another."""

    step: str
    place: Place
    runs: list[str]
    # The numbers of the batches that must end first.
    needs: list[int]
    threads: int
    mem_mb: int
    minutes: int


@dataclass(frozen=True)
class Launch:
    """One call of Snakemake. Its jobs read this, and never the config, which may change while they wait."""

    folder: Path
    study: Study
    batches: list[Batch]
    pending: frozenset[str]
    on_cluster: bool
    # This machine's GPUs. None where they are unknown, or a cluster hands them out.
    gpus: list[str] | None
    attempts: int

    def receipt(self, number: int) -> str:
        batch = self.batches[number]
        return str(self.folder / f"{batch.step}.{batch.place}.{number}")

    def save(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "launch.pickle").write_bytes(pickle.dumps(self))
        os.environ[LAUNCH_VARIABLE] = str(self.folder)

    @staticmethod
    def current() -> "Launch":
        launch: Launch = pickle.loads(Path(os.environ[LAUNCH_VARIABLE], "launch.pickle").read_bytes())
        return launch
