"""The loops of retrieve-phase and gen-hologram beside CuPy on a GPU, or beside SciPy without one."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np
import scipy.fft

BIN = Path(os.environ.get("COLDFIELD_BIN", Path(__file__).parents[2] / "build" / "bin"))


def find_cupy():
    try:
        import cupy
        import cupyx.scipy.fft

        cupy.zeros(1)
    except (ImportError, RuntimeError):
        return None
    return cupy, cupyx.scipy.fft


def median_seconds(step, batch, wait):
    times = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(batch):
            step()
        wait()
        times.append((time.perf_counter() - start) / batch)
    return np.median(times[1:])


def retrieval_step(xp, fft, side, real):
    """Loss and gradient with 4 planes: batched in-place transforms, and on the GPU fused kernels between."""
    random = np.random.default_rng(1)
    first, phase = (xp.asarray(random.random((side, side), real)) for _ in range(2))
    others = xp.asarray(random.random((4, side, side), real))
    transfer = xp.exp(6j * xp.asarray(random.random((4, side, side), real))) / side**2
    options = {"overwrite_x": True} | ({"workers": -1} if xp is np else {})
    if xp is np:

        def shine(f, p):
            return f * (np.cos(p) + 1j * np.sin(p))

        def compare(g, f, _):
            size = np.abs(g)
            excess = size - f
            g *= excess / np.maximum(size, 1e-30)
            return g, np.square(excess).sum(axis=0)

        def gather(g, h):
            return (g * h.conj()).sum(axis=0)

        def slope(g, b):
            return 2 * (g.conj() * b).imag

    else:
        kernel, c, r = xp.ElementwiseKernel, transfer.dtype.name, first.dtype.name
        shine = kernel(f"{r} f, {r} p", f"{c} g", "g = {f * cos(p), f * sin(p)}")
        residual = kernel(
            f"raw {r} f",
            f"raw {c} g, {r} loss",
            """loss = 0;
            for (int k = 0, j = i; k < 4; ++k, j += _ind.size()) {
              auto v = g[j]; auto a = sqrt(norm(v)); auto e = a - f[j];
              loss += e * e; g[j] = v * (a > 0 ? e / a : 0);
            }""",
        )
        add_up = kernel(
            f"raw {c} g, raw {c} h",
            f"{c} s",
            "s = 0; for (int k = 0, j = i; k < 4; ++k, j += _ind.size()) s += g[j] * conj(h[j]);",
        )
        slope = kernel(f"{c} g, {c} b", f"{r} d", "d = 2 * (conj(g) * b).imag()")
        total = xp.empty((side, side), transfer.dtype)

        def compare(g, f, losses):
            return residual(f, g, losses)

        def gather(g, h):
            return add_up(g, h, total)

    losses = xp.empty_like(first)

    def step():
        field = shine(first, phase)
        planes = fft.ifft2(
            fft.fft2(field, **options | {"overwrite_x": False}) * transfer, norm="forward", **options
        )
        planes, loss = compare(planes, others, losses)
        back = fft.ifft2(gather(fft.fft2(planes, **options), transfer), norm="forward", **options)
        return loss.sum(), slope(field, back)

    return step


def spot_step(xp, fft, spots, padded):
    """Weighted Gerchberg-Saxton on the padded grid, touching only the modulator and the spots."""
    random = np.random.default_rng(1)
    side = padded // 2
    places = xp.asarray(random.choice(padded**2, spots, replace=False))
    drive = xp.exp(6j * xp.asarray(random.random(spots, np.float32)))
    plane = xp.zeros((padded, padded), np.complex64)
    options = {} if xp is not np else {"workers": -1}

    def step():
        plane.ravel()[places] = drive
        near = fft.ifft2(plane, **options)[:side, :side]
        made = xp.abs(fft.fft2(near / xp.abs(near), (padded, padded), **options).ravel()[places])
        drive[...] *= (made.mean() / made) ** 0.5

    return step


def main():
    gpu = find_cupy()
    xp, fft = gpu or (np, scipy.fft)
    wait = xp.cuda.Device().synchronize if gpu else lambda: None
    lines = subprocess.check_output([BIN / "bench-optics", "gpu" if gpu else "cpu"], text=True).splitlines()
    print(f"{'microseconds an iteration':26}{'Coldfield':>12}{'CuPy' if gpu else 'SciPy':>12}{'ratio':>8}")
    for name, seconds in map(str.split, lines):
        kind, first, second = name.split("-")
        row = f"{name:26}{1e6 * float(seconds):12.1f}"
        if kind != "lbfgs":
            if kind == "loss":
                step = retrieval_step(xp, fft, int(first), np.float32 if second == "single" else np.float64)
            else:
                step = spot_step(xp, fft, int(first), int(second))
            peer = median_seconds(step, 100 if gpu else 1, wait)
            row += f"{1e6 * peer:12.1f}{peer / float(seconds):8.1f}"
        print(row, flush=True)


if __name__ == "__main__":
    main()
