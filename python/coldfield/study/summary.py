"""Says how a study went: on the terminal, and in the files that Snakemake makes its report from."""

import csv
import html
import itertools
import shlex
import shutil
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

from coldfield.study.model import REPORT, TABLE, UNITS_SUFFIX, Batch, Launch, Run, Study, digest
from coldfield.study.outdated import copy_of
from coldfield.study.process import output_of
from coldfield.study.records import Record, command_digest, outcome, write_file

MAX_LISTED = 20
MAX_ROWS = 200
MAX_FIGURES = 100
MAX_TABLE_BYTES = 20 << 20
STYLE = """<style>
.prose:has(.study) {width: 58vw; max-width: none}
.h-screen:has(> div > div > .prose) {align-items: flex-start; justify-content: flex-start}
.study {font-size: 0.9rem}
.study h2 {font-size: 1.15rem; font-weight: 600; margin: 1.2em 0 0.4em}
.study .scroll {overflow: auto; max-height: 26em; margin: 0.4em 0}
.study table {margin: 0; width: auto; border-collapse: collapse; font-size: 0.8rem}
.study :is(td, th) {padding: 2px 9px; text-align: left; border-bottom: 1px solid #ddd; white-space: pre}
.study .wrap td:last-child {white-space: pre-wrap}
</style>"""


def report_folder(study: Study) -> Path:
    """Its name changes with the study, so that Snakemake makes it again."""
    runs = [[key, command_digest(study, run)] for key, run in study.runs.items()]
    return study.scratch / f"report-{digest(runs)}"


def caption_path(study: Study) -> Path:
    return study.scratch / "report.rst"


def describe_plan(launch: Launch) -> str:
    """What is due, with the largest job of each step."""
    totals = Counter(run.step for run in launch.study.runs.values())
    groups: dict[tuple[str, str], list[Batch]] = {}
    for batch in launch.batches:
        groups.setdefault((batch.step, batch.place), []).append(batch)
    rows = [["Step", "Runs to do", "Jobs", "On", "Threads", "Memory", "Time limit"]]
    for (name, place), batches in groups.items():
        due = sum(len(batch.runs) for batch in batches)
        where = "cpu" if place == "here" and not launch.on_cluster else place
        rows.append([name, f"{due} of {totals[name]}", str(len(batches)), where, str(batches[0].threads)])
        if place != "here":
            mem_mb, minutes = (max(getattr(batch, key) for batch in batches) for key in ("mem_mb", "minutes"))
            rows[-1] += [f"{mem_mb} MB", f"{minutes} min"]
    widths = [max(len(row[n]) for row in rows if n < len(row)) for n in range(7 if launch.on_cluster else 5)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def faults(launch: Launch) -> list[tuple[str, Record]]:
    records = [(key, outcome(launch, key)) for key in launch.study.runs if key in launch.pending]
    return [(key, record) for key, record in records if record.status != "ok"]


def describe_faults(launch: Launch, found: list[tuple[str, Record]]) -> str:
    causes = [(key, record) for key, record in found if record.status != "skipped"]
    lines = [f"  {key} {record.status}: {record.cause}" for key, record in causes[:MAX_LISTED]]
    if len(causes) > MAX_LISTED:
        lines.append(f"  and {len(causes) - MAX_LISTED} more")
    if skipped := len(found) - len(causes):
        lines.append(f"  {skipped} that need them were skipped")
    heading = f"{len(found)} of {len(launch.study.runs)} runs have no result:"
    ending = f"The logs are in {launch.study.results / 'logs'}. The same command tries these runs again."
    study = launch.study
    if any(copy_of(study, path).exists() for key, _ in found for path in study.runs[key].outputs):
        ending += f"\nTheir earlier results are kept in {study.outdated}."
    return "\n".join([heading, *lines, ending])


def describe_stale(launch: Launch, asked: Container[str]) -> str:
    """Names the earlier results that are due, and that the launch did not reach."""
    study = launch.study
    left = (run for key, run in study.runs.items() if key in launch.pending and run.step not in asked)
    names = list(dict.fromkeys(run.step for run in left if Path(run.outputs[0]).exists()))
    if launch.pending and REPORT not in asked and study.report.exists():
        names.append(study.report.name)
    return f"Out of date until the whole study runs: {', '.join(names)}" if names else ""


def text(value: object) -> str:
    """As HTML that Jinja and reStructuredText leave alone."""
    escaped = html.escape(str(value))
    return "".join(f"&#{ord(c)};" if c in "{}\\`$" or not " " <= c <= "~" else c for c in escaped)


def html_table(rows: Iterable[Sequence[object]], kind: str = "") -> str:
    head, *body = rows
    lines = ["<tr>" + "".join(f"<th>{text(cell)}</th>" for cell in head) + "</tr>"]
    lines += ["<tr>" + "".join(f"<td>{text(cell)}</td>" for cell in row) + "</tr>" for row in body]
    return f'<div class="scroll {kind}"><table>\n' + "\n".join(lines) + "\n</table></div>"


def results_section(launch: Launch) -> list[str]:
    if TABLE not in launch.study.runs or not Path(path := launch.study.runs[TABLE].outputs[0]).exists():
        return []
    with Path(path).open(encoding="utf-8", newline="") as file:
        rows = list(itertools.islice(csv.reader(file), MAX_ROWS + 2))
    units = dict(zip(rows[0], rows[1], strict=True))
    names = [name for name in rows[0] if not name.endswith(UNITS_SUFFIX)]
    head = [f"{name} ({unit})" if (unit := units.get(name + UNITS_SUFFIX)) else name for name in names]
    rows = [head, *(row[: len(head)] for row in rows[1:])]
    note = f"<p>These are the first {MAX_ROWS} rows of study.csv.</p>" if len(rows) > MAX_ROWS + 1 else ""
    return ["<h2>Table</h2>", html_table(rows[: MAX_ROWS + 1]), note]


def overview(launch: Launch, records: dict[str, Record], runs: dict[str, list[Run]]) -> str:
    study = launch.study
    version = output_of("gen-grid", "--version")
    release = version.stdout.split()[-1] if version and version.stdout else ""
    bad = [(key, record.status, record.cause) for key, record in records.items() if record.status != "ok"]
    parts = [
        f"<h2>{text(Path(study.files[0]).name)}</h2>",
        f"<p>Coldfield {text(release)}: {len(study.points)} point{'s' * (len(study.points) > 1)}, "
        f"and {len(records) - len(bad)} of {len(records)} runs with a result. Under Results are the figures, "
        "and the files from which coldfield-study makes them again.</p>",
    ]
    if bad:
        bad.sort(key=lambda row: row[1] == "skipped")
        parts += [
            "<h2>Runs without a result</h2>",
            html_table([("Run", "Status", "Cause"), *bad[:5000]], "wrap"),
        ]
    stages: list[Sequence[object]] = [("Stage", "Depends on", "Runs", "Seconds", "First command")]
    for name, step in study.steps.items():
        if step.stage is not None:
            seconds = f"{sum(records[run.key].seconds for run in runs[name]):.2f}"
            command = shlex.join(runs[name][0].command)[:1000]
            stages.append((name, ", ".join(step.parameters), len(runs[name]), seconds, command))
    parts += [*results_section(launch), "<h2>Stages</h2>", html_table(stages, "wrap")]
    return "\n".join([STYLE, '<div class="study">', *parts, "</div>"])


def write_report_files(launch: Launch) -> None:
    study = launch.study
    records = {key: outcome(launch, key) for key in study.runs}
    runs = {name: list(group) for name, group in itertools.groupby(study.runs.values(), lambda run: run.step)}
    for old in study.scratch.glob("report-*"):
        shutil.rmtree(old)
    folder = report_folder(study)
    copies = {f"Files/{Path(path).name}": path for path in study.files}
    for name, members in runs.items():
        done = [run for run in members if records[run.key].status == "ok"]
        if name.startswith("figure-"):
            for run in done[:: -(-len(done) // MAX_FIGURES) or 1]:
                own = " ".join(filter(None, [name.removeprefix("figure-"), run.label]))
                copies[f"Figures/{own}{Path(run.outputs[0]).suffix}"] = run.outputs[0]
        elif name == TABLE and done:
            small = [path for path in done[0].outputs if Path(path).stat().st_size < MAX_TABLE_BYTES]
            copies |= {f"Files/{Path(path).name}": path for path in small}
    for name, source in copies.items():
        # Snakemake puts these names into the page's scripts as they are.
        target = folder / "".join(c if c.isalnum() or c in "/ .,=+-_~@" else "_" for c in name)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    page = overview(launch, records, runs)
    write_file(
        caption_path(study), ".. raw:: html\n\n" + "".join(f"   {line}\n" for line in page.splitlines())
    )


if __name__ == "__main__":
    write_report_files(Launch.current())
