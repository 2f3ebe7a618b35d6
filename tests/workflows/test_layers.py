"""Includes point up the layers of docs/architecture.md, and physics stays free of files and printing."""

import re
from pathlib import Path

LIBRARY = Path(__file__).parents[2] / "libcommon"
LAYERS = [
    {"core", "device", "fft", "expr", "io", "cli"},
    {"stencil", "harmonics", "optimize", "statistics"},
    {"gpe", "vortex", "lattice", "optics"},
    {"frontend"},
]
LAYER_OF = {folder: number for number, layer in enumerate(LAYERS) for folder in layer}


def includes():
    """(file, its folder, the included name) for each #include in the library."""
    found = []
    for path in sorted(LIBRARY.rglob("*.*")):
        file = path.relative_to(LIBRARY)
        names = re.findall(r'^\s*#\s*include\s*["<]([^">]+)', path.read_text(), re.MULTILINE)
        found += [(str(file), file.parts[0], name) for name in names]
    assert found
    return found


def test_every_folder_has_a_layer():
    assert {folder for _, folder, _ in includes()} <= set(LAYER_OF)


def test_includes_point_up():
    wrong = [
        (file, name)
        for file, folder, name in includes()
        if LAYER_OF.get(name.split("/")[0], 0) > LAYER_OF[folder] or name.startswith("..")
    ]
    assert wrong == []


def test_methods_and_physics_neither_read_files_nor_print():
    banned = re.compile(r"(io|cli|CLI)/|hdf5|H5|(iostream|fstream|cstdio|stdio\.h)$")
    assert [
        (f, name) for f, folder, name in includes() if LAYER_OF[folder] in (1, 2) and banned.match(name)
    ] == []
