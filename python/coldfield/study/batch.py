"""One Snakemake job: carries out the runs of a batch, one after another, and records how each ends.

A run that fails does not fail the job, or Snakemake would hold back all that follows the other runs. The
job fails only if another attempt can get further: after a signal, at its time limit, or out of memory.
"""

import argparse
import ctypes
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from coldfield.study.gpus import lease
from coldfield.study.model import TABLE, Batch, Launch, Run
from coldfield.study.outdated import discard, is_drawn_from_stages, set_aside
from coldfield.study.process import Starter
from coldfield.study.records import Record, Status, command_digest, fingerprint, outcome, write_record

# EX_TEMPFAIL: the work is kept, and the same command carries on.
STOPPED = 75
PR_SET_PDEATHSIG = 1
AT_LIMIT = "stopped at the job's time limit"
# A run is given up once its memory has doubled so often.
MAX_KILLS = 3


def cause_in(log: Path, status: int) -> str:
    if status < 0:
        hint = ", maybe for lack of memory" if status == -signal.SIGKILL else ""
        return f"ended by signal {-status} ({signal.strsignal(-status)}){hint}"
    lines = [line.strip() for line in log.read_text(errors="replace")[-4000:].splitlines() if line.strip()]
    start = next((number for number, line in enumerate(lines) if ": error: " in line), -1)
    return " ".join(lines[start:])[:1000] or f"exit status {status}, without a message"


class Worker:
    def __init__(self, launch: Launch, batch: Batch, threads: int, log: Path | None = None) -> None:
        self.launch, self.batch, self.threads, self.log = launch, batch, threads, log
        self.study = launch.study
        self.starter = Starter()
        # Why the batch stops early, if it does.
        self.stop_cause = ""
        # Whether a further attempt would get no more time than the next run has.
        self.has_longest_time = False

    def say(self, line: str) -> None:
        with suppress(OSError):
            os.write(sys.stdout.fileno(), f"{line}\n".encode())
        if self.log:
            with self.log.open("a") as file:
                print(line, file=file)

    def stop(self, number: int, frame: object) -> None:
        self.stop_cause = self.stop_cause or (AT_LIMIT if number == signal.SIGALRM else "stopped by a signal")
        self.starter.stop()

    def blocker(self, run: Run) -> Record | None:
        """The record of a run that lacks an input. The table lists such runs instead."""
        for need in [] if run.step == TABLE else run.needs:
            if need in self.launch.pending and (record := outcome(self.launch, need)).status != "ok":
                cause = record.cause if record.status == "skipped" else f"it needs {need}"
                return Record("skipped", cause, self.launch.folder.name)
        return None

    def judge(self, run: Run, code: int, kills: int) -> tuple[Status, str]:
        if code == 0:
            missing = [path for path in run.outputs if not Path(path).exists()]
            return ("failed", f"{run.command[0]} did not write '{missing[0]}'") if missing else ("ok", "")
        if self.stop_cause == AT_LIMIT and code != STOPPED and self.has_longest_time:
            return "failed", "it saves no checkpoint, and needs more time; raise max_runtime"
        was_cut = self.stop_cause or code in (STOPPED, -signal.SIGKILL, -signal.SIGTERM)
        is_hopeless = code == -signal.SIGKILL and kills > MAX_KILLS
        cause = self.stop_cause or cause_in(self.study.log(run), code)
        return ("unfinished" if was_cut and not is_hopeless else "failed"), cause

    def carry_out(self, run: Run, kills: int, attempt: int) -> Record:
        log = self.study.log(run)
        for path in [*map(Path, run.outputs), log]:
            path.parent.mkdir(parents=True, exist_ok=True)
        if attempt == 1:
            log.unlink(missing_ok=True)
        name = self.launch.folder.name
        write_record(self.study, run.key, Record("unfinished", "its job was killed", name, kills=kills + 1))
        if not run.label:
            self.say(f"== {run.key}")
        inputs = [fingerprint(path) for path in run.inputs]
        threads = ["--threads", str(self.threads)] if self.study.steps[run.step].stage else []
        start = time.monotonic()
        code = self.starter.call(run.command + threads, log, echo=not run.label)
        seconds = round(time.monotonic() - start, 4)
        kills += code == -signal.SIGKILL
        status, cause = self.judge(run, code, kills)
        if status == "ok" and not is_drawn_from_stages(self.study, run):
            discard(self.study, run.outputs)
        self.has_longest_time = False
        return Record(status, cause, name, command_digest(self.study, run), inputs, seconds, kills)

    def work(self, attempt: int = 1) -> bool:
        """Says whether every run has come to an end, good or bad."""
        counts: dict[str, int] = {}
        if len(self.batch.runs) > 1 and (stage := self.study.steps[self.batch.step].stage):
            self.starter.serve(stage["tool"])
        for key in self.batch.runs:
            run, record = self.study.runs[key], outcome(self.launch, key)
            if record.status == "unfinished" and not self.stop_cause:
                set_aside(self.study, run.outputs)
                record = self.blocker(run) or self.carry_out(run, record.kills, attempt)
                write_record(self.study, key, record)
                if run.label and record.status in ("failed", "unfinished"):
                    self.say(f"{key} {record.status}: {record.cause}")
            counts[record.status] = counts.get(record.status, 0) + 1
        self.starter.close()
        if run.label:
            ends = ", ".join(f"{count} {status}" for status, count in counts.items())
            self.say(f"== {run.step}, from {self.study.runs[self.batch.runs[0]].label}: {ends}")
        return "unfinished" not in counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("batch", "threads", "attempt", "minutes"):
        parser.add_argument(name, type=int)
    parser.add_argument("log", type=Path)
    options = parser.parse_args()
    launch = Launch.current()
    batch = launch.batches[options.batch]
    worker = Worker(launch, batch, options.threads, options.log)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGALRM):
        signal.signal(number, worker.stop)
    # If Snakemake is killed, its runs stop cleanly too, and leave the next launch alone.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM))
    if launch.on_cluster and batch.place != "here":
        # Leaves time for Snakemake's start, and for a checkpoint at 100 MB/s.
        limit = 60 * options.minutes
        worker.has_longest_time = options.minutes >= launch.study.steps[batch.step].max_minutes
        signal.alarm(int(limit - min(limit / 2, 120 + batch.mem_mb / 200)))
    held = None
    if launch.gpus and batch.place == "gpu":
        held = lease(launch.gpus, lambda: bool(worker.stop_cause))
    if launch.gpus or (launch.on_cluster and batch.place != "gpu"):
        os.environ["CUDA_VISIBLE_DEVICES"] = held[0] if held else ""
    finished = worker.work(options.attempt)
    interrupted = worker.stop_cause and not launch.on_cluster
    if not finished and (interrupted or options.attempt < launch.attempts):
        return STOPPED
    Path(launch.receipt(options.batch)).touch()
    return 0


if __name__ == "__main__":
    sys.exit(main())
