"""Arrays large enough to be read, hashed and copied on several threads, and written in pieces."""

import h5py
import numpy as np
import pytest
from condensate import coordinates, read

SHAPE = (2, 1301, 1703)


def slope(run, threads):
    run(f"differentiate f.h5:/f --op dx --order 2 --dims 2 --spacing 0.5 --threads {threads} -o d.h5")
    with h5py.File(run.folder / "d.h5") as file:
        return file["dx"][..., 1:-1], list(file.attrs["input_hashes"])


@pytest.mark.parametrize("storage", [{}, {"chunks": (1, 500, 900)}, {"dtype": ">f8"}, {"dtype": "i8"}])
def test_any_storage_reads_alike(run, storage):
    field = np.random.default_rng(1).integers(1000, size=SHAPE).astype(float)
    with h5py.File(run.folder / "f.h5", "w", userblock_size=512) as file:  # as MATLAB writes it
        file.create_dataset("f", data=field, **storage)
    np.testing.assert_array_equal(slope(run, 3)[0], field[..., 2:] - field[..., :-2])


def test_a_dataset_that_was_never_written_holds_its_fill_value(run):
    with h5py.File(run.folder / "f.h5", "w", userblock_size=512) as file:
        file.create_dataset("f", SHAPE, float, fillvalue=3)
        file["other"] = np.random.default_rng(1).random(SHAPE)
    assert not slope(run, 3)[0].any()


def test_threads_change_no_hash(run):
    with h5py.File(run.folder / "f.h5", "w") as file:
        file["f"], file["bulk"] = np.eye(9), np.arange(9_000_001)
    assert slope(run, 12)[1] == slope(run, 1)[1]


def test_a_nan_is_found_at_its_place(run):
    field = np.zeros(SHAPE)
    field[1, 1300, 7] = np.nan
    with h5py.File(run.folder / "f.h5", "w") as file:
        file["f"] = field
    run.fails("differentiate f.h5:/f --op dx --dims 2 --spacing 1 --threads 3 -o d.h5", says="[1, 1300, 7]")


def test_copies_to_and_from_the_gpu(gpu):
    field = np.random.default_rng(1).integers(1000, size=(4099, 4211)).astype(float)
    with h5py.File(gpu.folder / "f.h5", "w") as file:
        file["f"] = field
    np.testing.assert_array_equal(slope(gpu, 5)[0], field[:, 2:] - field[:, :-2])


@pytest.mark.parametrize("points", ["1801,1850", "161,150,141"])
def test_samples_are_written_and_checked_in_slabs(on_device, points):
    run = on_device
    run(f"gen-grid --points {points} --length 10 -o grid.h5")
    run("gen-potential grid.h5 --harmonic 1 --expr x*y -o trap.h5")
    places = coordinates(run)
    expected = sum(place**2 for place in places) / 2 + places[0] * places[1]
    assert np.abs(read(run, "trap.h5", "V") - expected).max() < 1e-13
    last = "xyz"[len(places) - 1]
    run.fails(f"gen-potential grid.h5 --expr sqrt(4.9-{last}) -o out.h5", says=f"{last} = 4.9")
    line = "gen-potential grid.h5 --add trap.h5 --no-samples -o out.h5"
    run(line)
    with h5py.File(run.folder / "trap.h5", "r+") as file:
        file["V"][-1, -1] = 0
    run.fails(line, says="was edited")
