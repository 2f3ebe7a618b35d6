"""Sets condensate problems up through the real tools, and reads their files."""

import h5py
import numpy as np


def prepare(tools, points, length, start, potential=None, gauge=None, g=None, grid=""):
    """Makes grid.h5, trap.h5, gauge.h5 and start.h5, which carries that Hamiltonian."""
    tools(f"gen-grid --points {points} --length {length} {grid} -o grid.h5 --device cpu")
    terms = "" if g is None else f"--g {g}"
    if potential:
        tools(f"gen-potential grid.h5 {potential} -o trap.h5 --device cpu")
        terms += " --potential trap.h5"
    if gauge:
        tools(f"gen-gauge grid.h5 {gauge} -o gauge.h5 --device cpu")
        terms += " --gauge gauge.h5"
    tools(f"init-wfc grid.h5 {start} {terms} -o start.h5 --device cpu")


def read(tools, file, name):
    with h5py.File(tools.folder / file) as opened:
        return opened[name][()]


def attributes(tools, file, name="/"):
    with h5py.File(tools.folder / file) as opened:
        return dict(opened[name].attrs)


def series(tools, file):
    with h5py.File(tools.folder / file) as opened:
        return {name: values[()] for name, values in opened["observables"].items()}


def last(tools, file):
    return {name: values[-1] for name, values in series(tools, file).items()}


def coordinates(tools, file="grid.h5"):
    """x, y and z, as far as the grid has them, shaped like its arrays."""
    with h5py.File(tools.folder / file) as opened:
        axes = [opened[name][()] for name in "zyx" if name in opened]
    return np.meshgrid(*axes, indexing="ij")[::-1]


def save(tools, file, **arrays):
    with h5py.File(tools.folder / file, "w") as opened:
        for name, values in arrays.items():
            opened[name] = values


def distance(a, b):
    return np.linalg.norm(a - b) / np.linalg.norm(b)
