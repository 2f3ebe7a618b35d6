"""Times evolve --ground-state beside the best imaginary-time schedule on plain cuFFT.

The number of imaginary steps does not depend on the resolution, so it is counted on a small grid on the CPU,
with evolve's second-order steps. Each is then charged as one plain real-time step, which is less than it costs.

bench_ground_state.py [STEPS STEPS]   to give the two counts from an earlier run
"""

import shutil
import sys
import tempfile
from pathlib import Path

from evolve_runs import baseline, call, has_gpu, last, prepare

CASES = {
    "256x256x256": ("36x36x36", {"length": 14, "g": 125.484, "start": "--gaussian 1"}),
    "512x512": (
        "72x72",
        {"length": 16, "g": 500, "start": "--gaussian 2 --noise 0.1", "gauge": "--rotation 0.5"},
    ),
}
LOOSE = "--device cpu --threads 1 --allow resolution,edge"


def relax(work, source, target, dt, steps):
    call(work, f"evolve {source} --imaginary --time {dt * steps!r} --dt {dt} --records 1 {LOOSE} -o {target}")


def steps_to_finish(work, dt, limit):
    """The fewest steps that bring long.h5 within 1e-8 of its own limit, by halving dt every so many."""
    call(work, f"evolve long.h5 --ground-state --keep-start {LOOSE} -o limit.h5")
    energy = last(work / "limit.h5", "energy")
    for each in (4, 8, 16, 32, 64, 128, 256):
        shutil.copy(work / "long.h5", work / "short.h5")
        for halvings in range(1, min(limit // each, 6) + 1):
            relax(work, "short.h5", "short.h5", dt / 2**halvings, each)
            if last(work / "short.h5", "energy") - energy < 1e-8 * energy:
                limit = halvings * each
                yield limit
                break


def fewest_steps(work):
    """Over schedules with one long stage at a large step, then halvings."""
    best = 300000
    for dt in (0.05, 0.1, 0.025):
        shutil.copy(work / "start.h5", work / "long.h5")
        done = 0
        while (more := max(done // 2, 8)) + done < best:
            relax(work, "long.h5", "long.h5", dt, more)
            done += more
            best = min([best, *(done + steps for steps in steps_to_finish(work, dt, best - done))])
    return best


def main():
    print("| ground state | search, s | whole process, s | imaginary steps | their time, s | ratio |")
    for number, (grid, (small, problem)) in enumerate(CASES.items()):
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch)
            if not has_gpu(work):
                sys.exit(print("skipped: no GPU"))
            prepare(work, small, **problem)
            steps = int(sys.argv[1 + number]) if sys.argv[1:] else fewest_steps(work)
            prepare(work, grid, **problem)
            runs = [call(work, "evolve start.h5 --ground-state --device gpu -o ground.h5") for _ in range(2)]
            ours, plain = runs[-1], steps * baseline(grid)[0] * 1e-6
            print(
                f"| {grid} | {ours.working:.3f} | {ours.wall:.2f} | {steps} | {plain:.3f} | {plain / ours.working:.1f} |"
            )


if __name__ == "__main__":
    main()
