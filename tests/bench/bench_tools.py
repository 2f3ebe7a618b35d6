"""Times every tool as a whole process, beside its floor and the script in by_hand/ that would replace it.

bench_tools.py                                  the sections tools, chain and workflows
bench_tools.py tools --only curl --size large --device cpu
bench_tools.py chain --side 512
"""

import argparse
import os
import queue
import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
from evolve_runs import BIN, has_gpu
from process_meter import Rates, measure
from tool_cases import CASES, CHAIN, SIZES

HERE = Path(__file__).resolve().parent
CORES = sorted(os.sched_getaffinity(0))


def words_of(line, folder, home, **values):
    name, *arguments = line.format(**values).split()
    words = [home / name]
    for word in arguments:
        words += sorted(path.name for path in folder.glob(word)) if word.endswith("*.h5") else [word]
    return words


def bytes_of(folder, pattern):
    return sum(path.stat().st_size for path in folder.glob(pattern)) if pattern else 0


def megabytes(usage):
    return f"{usage.host_bytes / 1e6:.0f}" + (f" + {usage.gpu_bytes / 1e6:.0f}" if usage.gpu_bytes else "")


def print_row(*cells):
    print("| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else c for c in cells) + " |", flush=True)


def print_heading(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def make_inputs(folder, steps, size):
    folder.mkdir()
    for step in steps:
        if callable(step):
            step(folder, size)
        else:
            name, *arguments = words_of(step, folder, BIN, n=size)
            measure([name, "--device=cpu", "--threads=2", *arguments], folder, CORES)
    return folder


def require_same(case, folder):
    for name, source in case.same.items():
        with h5py.File(folder / case.output) as tool, h5py.File(folder / "script.h5") as script:
            ours, theirs = source(tool) if callable(source) else tool[source], script[name]
            if case.averaged:
                ours, theirs = np.mean(ours), np.mean(theirs)
            # Of a large array, a sample of whole rows from every part will do.
            rows = (..., slice(None, None, 7), slice(None)) if ours.ndim > 2 else ()
            ours, theirs = ours[rows], theirs[rows]
        error = np.abs(ours - theirs).max() / np.abs(theirs).max()
        if not error <= case.tolerance:
            raise RuntimeError(f"the script's {name} differs by {error:.2g}")


def best_run(words, folder, cores, device, options, outputs):
    """The first run on a GPU may compile kernels, which later ones find cached."""
    runs = []
    while not runs or (len(runs) < 3 and sum(run.wall for run in runs) < options.patience):
        for path in folder.glob(outputs):
            path.unlink()
        runs.append(measure(words, folder, cores, device == "gpu"))
    return min(runs)


def time_row(name, size, device, inputs, cores, rates, options):
    case = CASES[name]
    values = {"n": case.sizes[SIZES.index(size)], "steps": case.steps.get(device)}
    with tempfile.TemporaryDirectory(dir=inputs.parent) as scratch:
        folder = Path(scratch)
        for path in inputs.iterdir():
            (folder / path.name).hardlink_to(path)
        command = words_of(case.command, folder, BIN, **values)
        command += [] if "-o" in command else ["-o", case.output]
        command += [f"--device={device}"] if case.has_gpu else []
        tool = best_run(command, folder, cores, device, options, "out*")
        floor = rates.floor(bytes_of(folder, case.reads), bytes_of(folder, "out*"))
        path, *arguments = words_of(case.script, folder, HERE / "by_hand", **values)
        by_hand = [sys.executable, path, device, *arguments]
        script = best_run(by_hand, folder, cores, device, options, "script*")
        require_same(case, folder)
    ours, theirs = (tool.cpu, script.cpu) if options.cpu_time else (tool.wall, script.wall)
    misses = ["slow"] if theirs < 2 * ours and ours > 1.5 * floor else []
    misses += ["over 0.1 s"] if size == "small" and device == "cpu" and ours > 0.1 else []
    return ours, megabytes(tool), floor, theirs, megabytes(script), theirs / ours, ", ".join(misses)


def time_tools(work, options):
    rates = Rates.of(work)
    print(f"{work.parent} reads {rates.read / 1e9:.2f} GB/s and writes {rates.write / 1e9:.2f} GB/s")
    jobs = [(name, size) for name in CASES if re.search(options.only, name) for size in options.size]
    recipes = {job: (CASES[job[0]].inputs, CASES[job[0]].sizes[SIZES.index(job[1])]) for job in jobs}
    with ThreadPoolExecutor(max(len(CORES) // 2, 1)) as pool:
        inputs = {
            recipe: pool.submit(make_inputs, work / f"inputs-{number}", *recipe)
            for number, recipe in enumerate(dict.fromkeys(recipes.values()))
        }
    lanes = queue.Queue()
    for lane in range(options.lanes):
        lanes.put(CORES[lane * options.threads :][: options.threads])
    failures = []

    def row(name, size, device):
        cores = lanes.get()
        try:
            return time_row(name, size, device, inputs[recipes[name, size]].result(), cores, rates, options)
        except RuntimeError as error:
            failures.append(name)
            print(f"{name}, {size}, {device}: {error}", file=sys.stderr)
            return *[""] * 6, "failed"
        finally:
            lanes.put(cores)

    for device in options.device or (["cpu", "gpu"] if has_gpu(work) else ["cpu"]):
        script = "CuPy, s" if device == "gpu" else "NumPy, s"
        print_heading("Tool", "Size", "Seconds", "MB", "Floor, s", script, "Its MB", "Ratio", "Misses")
        with ThreadPoolExecutor(options.lanes) as pool:
            rows = {j: pool.submit(row, *j, device) for j in jobs if device == "cpu" or CASES[j[0]].has_gpu}
            for (name, size), cells in rows.items():
                print_row(name, CASES[name].sizes[SIZES.index(size)].replace(",", " x "), *cells.result())
    return not failures


def time_chain(work, options):
    if not (has_gpu(work) or options.side):
        print("The chain needs a GPU, or a small --side")
        return True
    side = options.side or 1024
    if shutil.disk_usage(work).free < 33 * side**3:
        print(f"The chain needs {33 * side**3 / 1e9:.0f} GB in --scratch")
        return True
    print_heading(f"Stage at {side}³", "Seconds", "MB")
    for line, spent in CHAIN:
        usage = measure(words_of(line, work, BIN, n=side), work, CORES, has_gpu(work))
        print_row(line.split()[0], usage.wall, megabytes(usage))
        if spent:
            (work / spent).unlink()
    return True


def time_workflows(work, options):
    print_heading("Example", "Seconds", "CPU seconds", "Largest process, MB")
    for config in sorted((HERE.parents[1] / "workflows" / "examples").glob("*.yaml")):
        if not re.search(options.only, config.stem):
            continue
        if "hours on a CPU" in config.read_text() and not has_gpu(work):
            print_row(config.stem, "needs a GPU", "", "")
        else:
            usage = measure([BIN / "coldfield-study", config, "--cores", str(len(CORES))], work, CORES)
            print_row(config.stem, usage.wall, usage.cpu, megabytes(usage))
    return True


def main():
    sections = {"tools": time_tools, "chain": time_chain, "workflows": time_workflows}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("section", nargs="?", choices=sections)
    parser.add_argument("--only", default="", help="a regular expression for tools or examples")
    parser.add_argument("--size", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--device", nargs="+", choices=["cpu", "gpu"])
    parser.add_argument("--threads", type=int, default=2, help="cores that each row is pinned to")
    parser.add_argument("--lanes", type=int, default=1, help="rows side by side, on separate cores")
    parser.add_argument("--patience", type=float, default=20, help="seconds to spend on a best of three")
    parser.add_argument("--cpu-time", action="store_true", help="user and system time, for a busy machine")
    parser.add_argument("--side", type=int, help="of the chain's grid (default: 1024)")
    parser.add_argument("--scratch", help="the folder for all files")
    options = parser.parse_args()
    if options.threads < 1 or not 0 <= (options.lanes - 1) * options.threads < len(CORES):
        parser.error(f"--lanes times --threads must lie within 1 to the {len(CORES)} cores")
    os.environ["COLDFIELD_BIN"] = str(BIN)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # as for users, Python compiles its libraries once
    passed = True
    for name in [options.section] if options.section else sections:
        with tempfile.TemporaryDirectory(dir=options.scratch) as work:
            passed &= sections[name](Path(work), options)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
