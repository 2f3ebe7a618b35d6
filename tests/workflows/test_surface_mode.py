"""The example that kicks the l = 2 surface mode, run as the manual says."""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

pytest.importorskip("snakemake")
WORKFLOWS = Path(__file__).parents[2] / "workflows"


def test_the_frequency_is_sqrt2_up_to_the_thomas_fermi_correction(tmp_path):
    command = [sys.executable, "-m", "snakemake", "-s", WORKFLOWS / "Snakefile", "--cores", "2"]
    config = ["--configfile", WORKFLOWS / "examples" / "surface-mode.yaml"]
    done = subprocess.run([*command, *config], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    results = tmp_path / "results" / "surface-mode"
    with h5py.File(results / "ground.h5") as file:
        kinetic_share = file["observables/kinetic"][-1] / file["observables/potential"][-1]
    with h5py.File(results / "multipoles.h5") as file:
        frequency = file["mode/frequency"][()]
        amplitudes = np.abs(file["moments"][:]).max(axis=0)
    # The sum rule bounds the frequency from above, and one mode nearly exhausts it.
    correction = np.sqrt(2 * (1 + kinetic_share)) - np.sqrt(2)
    assert correction < 0.015
    assert 0.7 * correction < frequency - np.sqrt(2) < correction
    assert np.delete(amplitudes, [0, 4]).max() < 1e-4 * amplitudes[4]
