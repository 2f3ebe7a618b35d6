"""Times lattice-sim as users call it, whole process, and then its executors (bench-lattice).

coupledDynamics, the program that it replaces, has no CPU path and is not packaged, so its figures on an
H100 are quoted rather than measured here.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

BIN = Path(os.environ.get("COLDFIELD_BIN", Path(__file__).parents[2] / "build" / "bin"))
# options, site-steps, and the seconds that coupledDynamics takes for as many
GPU_JOBS = [
    ("--steps 0", 10 * 64**2 * 51500, 6.66),
    ("", 10 * 64**2 * 101500, None),
    ("--points 4096,4096 --replicas 1 --thermalize 0 --steps 6000 --measure-every 100", 4096**2 * 6000, 14.2),
    (
        "--points 256,256,256 --replicas 1 --thermalize 0 --steps 4000 --measure-every 100",
        256**3 * 4000,
        None,
    ),
    ("--replicas 1056 --thermalize 20000 --steps 10000", 1056 * 64**2 * 30000, None),
]
CPU_JOBS = [("--thermalize 5000 --steps 5000", 10 * 64**2 * 10000, None)]


def seconds(*words: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run.h5")
        probe = [str(BIN / "lattice-sim"), "--thermalize=0", "--steps=0", "--device=gpu", "-o", str(run)]
        device = "gpu" if subprocess.run(probe, capture_output=True, check=False).returncode == 0 else "cpu"
        simulate = [BIN / "lattice-sim", "--quiet", f"--device={device}", f"--output={run}"]
        idle = min(seconds(*simulate, "--thermalize=0", "--steps=0") for _ in range(3))
        print(f"{device}, no steps: {idle:.3f} s")
        for options, site_steps, peer in GPU_JOBS if device == "gpu" else CPU_JOBS:
            least = min(seconds(*simulate, *options.split()) for _ in range(3 if site_steps < 1e10 else 1))
            ratio = f", {peer / least:.1f} times coupledDynamics" if peer else ""
            print(
                f"lattice-sim {options}: {least:.3f} s, {site_steps / least / 1e9:.3g} G site-steps/s{ratio}"
            )
        analysis = seconds(BIN / "analyze-lattice", run, f"--output={folder}/table.h5")
        print(f"analyze-lattice of the last: {analysis:.3f} s", flush=True)
    subprocess.run([BIN / "bench-lattice", device], check=True)


if __name__ == "__main__":
    main()
