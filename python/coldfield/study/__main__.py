"""coldfield-study: runs a study through Snakemake, and writes its report."""

import argparse
import gc
import sys
import threading
from pathlib import Path

from coldfield.study.config import check_file
from coldfield.study.model import WORKFLOWS, StudyError, suggestion

EXAMPLES = WORKFLOWS / "examples"
EPILOG = """Snakemake takes all other options, such as:
  -n                 show what would run
  --cores N          use N cores (default: all)
  -F, -R STAGE       rerun everything, or a stage and all that follows it
  --until STAGE      stop after that stage

Example:
  coldfield-study --example rotation-sweep > mine.yaml
  coldfield-study mine.yaml
"""


def snakemake(*words: str) -> int:
    """In this process, so that a signal reaches it, and the report need not load it again."""
    # Its imports make many objects and no garbage, and collections would walk them again and again.
    gc.disable()
    from snakemake.cli import main  # --help should not wait for it

    gc.freeze()
    gc.enable()
    try:
        main(list(words))
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
            return 1
        return stop.code or 0
    finally:
        # Python would wait for the scheduler's last alarm, which takes a second and wakes nobody.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()
    return 0


def write_report(common: list[str]) -> int:
    from coldfield.study.outdated import tidy
    from coldfield.study.session import Session

    session = Session.latest
    if session is None or not session.workflow.executor_plugin or session.workflow.dryrun:
        return 0
    report, caption = session.directory / session.study.report, Path(session.caption)
    if not (session.directory / session.report_folder).exists():
        return 0
    status = 0
    if not report.exists() or report.stat().st_mtime < caption.stat().st_mtime:
        status = snakemake(*common, f"--report={report}", "--quiet=all")
        tidy(session.launch)
    print(f"The results are in {session.study.results}, with report.html", file=sys.stderr)
    return status


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="coldfield-study",
        description="Runs what is out of date in a study, and writes its table, figures and report.",
        usage="%(prog)s CONFIG [--slurm] [--no-report] [Snakemake's options]",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("config", nargs="?", help="the study's YAML file")
    parser.add_argument("--slurm", action="store_true", help="send the jobs to SLURM")
    parser.add_argument("--no-report", action="store_true", help="write no report.html")
    examples = sorted(path.stem for path in EXAMPLES.glob("*.yaml"))
    parser.add_argument("--example", metavar="NAME", help=f"print a config: {', '.join(examples)}")
    options, rest = parser.parse_known_args()
    if options.example:
        if options.example not in examples:
            parser.error(f"there is no example '{options.example}'; {suggestion(options.example, examples)}")
        print((EXAMPLES / f"{options.example}.yaml").read_text(), end="")
        return 0
    if not options.config:
        parser.error("name a config; --help tells more")
    try:
        check_file(options.config)
    except StudyError as error:
        sys.exit(f"config error: {error}")

    common = [*rest, f"--snakefile={WORKFLOWS / 'Snakefile'}", f"--configfile={options.config}"]
    profile = [f"--workflow-profile={WORKFLOWS / 'profiles' / 'slurm'}"] if options.slurm else []
    status = snakemake(*common, *profile)
    return status if options.no_report else max(status, write_report(common))


if __name__ == "__main__":
    sys.exit(main())
