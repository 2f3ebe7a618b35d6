"""What the Snakefile and its rules ask of a study.

Each step has a rule of its own name, which stands for all its runs. Those that are due are packed into
batches, and each batch is a job of the rule STEP.cpu, STEP.gpu or STEP.here.
"""

import fcntl
import functools
import os
import re
import shutil
import signal
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, ClassVar

import psutil
from snakemake.logging import logger

from coldfield.study import outdated, summary
from coldfield.study.batch import MAX_KILLS, STOPPED, Worker
from coldfield.study.gpus import visible_gpus
from coldfield.study.model import REPORT, TABLE, Batch, Launch, Place, Step, StudyError, module_command
from coldfield.study.plan import load
from coldfield.study.records import outcome, pending_runs
from coldfield.study.schedule import Machine, batches_of

PASSED_RESOURCES = ("slurm_account", "slurm_partition", "constraint", "qos", "slurm_extra")
GPU_RESOURCES = {"gpu_partition": "slurm_partition", "gpu_model": "gpu_model"}
# Snakemake's lines that --quiet leaves and that would bury the tools' own, and its alarm at a clean stop.
CHATTER = re.compile(
    "^(Select jobs to|Execute |Touching output|Conda environments|Using shell|Assuming unrestricted)"
    f"|returned non-zero exit status {STOPPED}"
)


class Session:
    # For coldfield-study, which runs Snakemake in its own process.
    latest: ClassVar["Session | None"] = None

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self.workflow = workflow
        logger.addFilter(lambda record: not CHATTER.search(str(record.msg)))
        self.lock: IO[str] | None = None
        self.profile_says_cluster = bool(config.pop("cluster", False))
        if workflow.remote_exec:
            self.launch = Launch.current()
            self.study, self.folder = self.launch.study, self.launch.folder
        else:
            try:
                self.study = load(config, workflow.configfiles)
            except StudyError as error:
                sys.exit(f"config error: {error}")
            self.folder = self.study.scratch / uuid.uuid4().hex[:12]
        self.caption = str(summary.caption_path(self.study).resolve())
        self.report_folder = str(summary.report_folder(self.study))
        self.directory = Path.cwd()
        self.batch_command = module_command("study.batch")
        self.summary_command = module_command("study.summary")
        Session.latest = self

    @functools.cached_property
    def launch(self) -> Launch:
        """Made on first use, as Snakemake has not settled its options when it reads the Snakefile."""
        workflow, study = self.workflow, self.study
        settings = workflow.dag_settings
        forced = set(study.steps) if settings.forceall else set(settings.forcerun)
        if settings.forcetargets:
            forced |= set(settings.targets)
        pending = pending_runs(study, forced)
        on_cluster = self.profile_says_cluster or workflow.non_local_exec
        gpus = None if on_cluster or not pending else visible_gpus()
        limits = workflow.resource_settings
        cores = (limits.local_cores if on_cluster else limits.cores) or 1
        batches = batches_of(study, pending, Machine(cores, on_cluster, gpus))
        attempts = 1 + (workflow.execution_settings.retries if workflow.execution_settings else 0)
        launch = Launch(self.folder, study, batches, pending, on_cluster, gpus, attempts)
        # Snakemake would not make a missing receipt for a step that has been done before.
        workflow.dag.forcefiles.update(map(launch.receipt, range(len(batches))))
        if pending:
            print(summary.describe_plan(launch), file=sys.stderr)
        return launch

    def marker(self, name: str) -> str:
        return str(self.study.scratch / "steps" / name)

    def markers(self) -> list[str]:
        return [self.marker(name) for name in self.study.steps]

    def step_inputs(self, step: Step) -> Callable[[Any], list[str]]:
        def inputs(wildcards: Any) -> list[str]:
            # A report or a graph shows the steps alone.
            batches = self.launch.batches if self.workflow.executor_plugin else []
            receipts = [self.launch.receipt(n) for n, batch in enumerate(batches) if batch.step == step.name]
            return [*map(self.marker, step.needs), *receipts]

        return inputs

    def places(self) -> list[tuple[Step, Place]]:
        everywhere: list[Place] = ["here", "cpu", "gpu"]
        return [
            (step, place)
            for step in self.study.steps.values()
            for place in everywhere[: 3 if step.stage else 1]
        ]

    def receipt_pattern(self, step: Step, place: Place) -> str:
        return str(self.folder / f"{step.name}.{place}.{{batch,\\d+}}")

    def batch(self, wildcards: Any) -> Batch:
        return self.launch.batches[int(wildcards.batch)]

    def batch_inputs(self, wildcards: Any) -> list[str]:
        return [self.launch.receipt(number) for number in self.batch(wildcards).needs]

    def threads(self, wildcards: Any) -> int:
        return self.batch(wildcards).threads

    def resources(self, step: Step, place: Place) -> dict[str, Any]:
        """Each further attempt gets twice the time, and after a kill twice the memory."""
        given = step.resources if place != "here" else {}
        passed = {name: given[name] for name in PASSED_RESOURCES if name in given}
        if place == "gpu":
            passed |= {"gpu": 1} | {name: given[key] for key, name in GPU_RESOURCES.items() if key in given}

        def memory(wildcards: Any, attempt: int) -> int:
            batch = self.batch(wildcards)
            if attempt == 1 or "mem_mb" in given:
                return batch.mem_mb
            return batch.mem_mb << min(MAX_KILLS, max(outcome(self.launch, key).kills for key in batch.runs))

        def runtime(wildcards: Any, attempt: int) -> int:
            return min(step.max_minutes, self.batch(wildcards).minutes << (attempt - 1))

        return passed | {"mem_mb": memory, "runtime": runtime, "attempt": lambda wildcards, attempt: attempt}

    def asked(self) -> set[str]:
        """The steps that this launch reaches, and REPORT. An option such as --until leaves some out."""
        names = {job.rule.name for job in self.workflow.dag.jobs}
        return names | {name.rpartition(".")[0] for name in names}

    def start(self) -> None:
        """Unlike Snakemake's lock, this one goes with its process, so a killed study needs no --unlock."""
        self.study.hidden.mkdir(parents=True, exist_ok=True)
        self.lock = (self.study.hidden / "lock").open("a")
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit(
                f"another run of this study is writing to '{self.study.results}'; wait for it, or stop it"
            )
        except OSError:
            logger.warning("The results' file system has no locks: do not start this study twice at once.")
        self.launch.save()
        outdated.clear_view(self.launch, self.asked())
        wind_down = signal.getsignal(signal.SIGTERM)

        def stop(number: int, frame: Any) -> None:
            """Snakemake alone would let the running jobs finish, which may take days."""
            if callable(wind_down):
                wind_down(number, frame)
            for child in psutil.Process(os.getpid()).children():
                with suppress(psutil.Error):
                    child.terminate()

        signal.signal(signal.SIGTERM, stop)

    def finish(self, complete: bool) -> None:
        """Lists what failed. After a job was lost, it first gathers the table from the others."""
        launch, asked = self.launch, self.asked()
        if not complete:
            steps = self.study.steps
            for batch in launch.batches:
                if batch.step in asked and TABLE in (batch.step, *steps[batch.step].needs):
                    Worker(launch, batch, 1).work()
            if REPORT in asked:
                summary.write_report_files(launch)
        found = [
            (key, record) for key, record in summary.faults(launch) if self.study.runs[key].step in asked
        ]
        shutil.rmtree(self.folder, ignore_errors=True)
        outdated.tidy(launch)
        if note := summary.describe_stale(launch, asked):
            print(note, file=sys.stderr)
        if found:
            sys.exit(summary.describe_faults(launch, found))
