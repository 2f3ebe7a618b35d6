"""Real spherical harmonics beside sphericart and SciPy, in nanoseconds a vector.

sphericart is timed if it is installed; on the GPU it also needs CuPy. It writes into arrays that
already exist, as Coldfield does. Arguments choose the devices: cpu, gpu, or by default both.
"""

import importlib
import importlib.util
import os
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np
from scipy.special import sph_harm_y_all

BIN = Path(os.environ.get("COLDFIELD_BIN", Path(__file__).parents[2] / "build" / "bin"))
COUNTS = {"cpu": 200_000, "gpu": 4_000_000}


def sphericart_time(device: str, lmax: int, gradients: bool) -> float:
    library = "cupy" if device == "gpu" else "numpy"
    if not all(importlib.util.find_spec(name) for name in ("sphericart", library)):
        return float("nan")
    arrays = importlib.import_module(library)
    calculator = importlib.import_module("sphericart").SphericalHarmonics(lmax)
    count, rows = COUNTS[device], (lmax + 1) ** 2
    if count * rows * (3 if gradients else 1) >= 2**32:  # sphericart 2.0.4 crashes on a GPU
        return float("nan")
    vectors = arrays.asarray(np.random.default_rng(1).uniform(-1, 1, (count, 3)))
    values = arrays.empty((count, rows))
    slopes = arrays.empty((count, 3, rows)) if gradients else None
    calculator.compute(vectors[:10])

    def work() -> None:
        if device == "gpu":
            calculator._compute_cupy(vectors, values, slopes, None)
            arrays.cuda.Device().synchronize()
        else:
            calculator._compute_numpy(vectors, values, slopes, None)

    return 1e9 * min(timeit.repeat(work, number=1, repeat=6)) / count


def scipy_time(lmax: int) -> float:
    """Complex harmonics from given angles, on one thread."""
    theta, phi = np.random.default_rng(1).uniform(0, np.pi, (2, 10_000))
    seconds = min(timeit.repeat(lambda: sph_harm_y_all(lmax, lmax, theta, phi), number=1, repeat=3))
    return 1e9 * seconds / len(theta)


def our_times(device: str, lmax: int) -> list[float]:
    """Without and with gradients; empty if the device is missing."""
    command = [str(BIN / "bench-harmonics"), device, str(COUNTS[device]), str(lmax)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return [] if lines == ["no GPU"] else [float(line) for line in lines]


def main() -> None:
    for device in sys.argv[1:] or COUNTS:
        # All of ours come first, as CuPy keeps the GPU's memory.
        times = {lmax: our_times(device, lmax) for lmax in (6, 12, 20)}
        print(f"{device}, {COUNTS[device]} vectors" if times[6] else "no GPU")
        for lmax, pair in times.items():
            for gradients, ours in zip((False, True), pair, strict=False):
                peer = sphericart_time(device, lmax, gradients)
                row = f"  lmax {lmax:2} {'gradients' if gradients else 'values':9} {ours:8.3f}"
                row += f"   sphericart {peer:8.3f} ({peer / ours:.1f}x)" if peer > 0 else "   no sphericart"
                if device == "cpu" and not gradients:
                    row += f"   SciPy {scipy_time(lmax):.0f}"
                print(row, flush=True)


if __name__ == "__main__":
    main()
