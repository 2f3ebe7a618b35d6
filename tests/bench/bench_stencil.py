"""Finite differences beside a copy, and the 8th-order Laplacian beside SciPy and, if installed, JAX.

Arguments choose the devices: cpu, gpu, or by default both.
"""

import importlib
import importlib.util
import os
import subprocess
import sys
import timeit
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

BIN = Path(os.environ.get("COLDFIELD_BIN", Path(__file__).parents[2] / "build" / "bin"))
SHAPES = {"cpu": [(256, 256, 256)], "gpu": [(512, 512, 512), (300, 500, 700), (700, 500, 300)]}
WEIGHTS = [-1 / 560, 8 / 315, -1 / 5, 8 / 5, -205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560]


def scipy_time(shape: tuple[int, ...]) -> float:
    field = np.random.default_rng(1).random(shape)

    def work() -> object:
        return sum(ndimage.correlate1d(field, WEIGHTS, axis, mode="wrap") for axis in range(3))

    return min(timeit.repeat(work, number=1, repeat=3))


def jax_time(shape: tuple[int, ...], device: str) -> float:
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    field = jax.device_put(np.random.default_rng(1).random(shape), jax.devices(device)[0])

    def laplacian(f: Any) -> Any:
        return sum(w * jax.numpy.roll(f, 4 - k, axis) for axis in range(3) for k, w in enumerate(WEIGHTS))

    compiled = jax.jit(laplacian)
    return min(timeit.repeat(lambda: compiled(field).block_until_ready(), number=1, repeat=6))


def main() -> None:
    for device in sys.argv[1:] or SHAPES:
        for shape in SHAPES[device]:
            command = [str(BIN / "bench-stencil"), device, *map(str, shape)]
            table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            print(table, flush=True)
            if table.startswith("no GPU"):
                return
        shape = SHAPES[device][0]
        if device == "cpu":
            print(f"SciPy's 8th-order Laplacian on {shape}: {1e3 * scipy_time(shape):.1f} ms")
        if importlib.util.find_spec("jax"):
            print(f"JAX's 8th-order Laplacian on {shape}: {1e3 * jax_time(shape, device):.3f} ms")


if __name__ == "__main__":
    main()
