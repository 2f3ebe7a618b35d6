import h5py
import numpy as np
import pytest


def curl(run, grid, gauge, options=""):
    run(f"gen-grid {grid} -o grid.h5")
    run(f"gen-gauge grid.h5 {gauge} -o gauge.h5")
    return analyzed(run, f"gauge.h5 {options}")


def analyzed(run, arguments):
    """The field's datasets, with x, y and z spread over the grid."""
    run(f"analyze-curl {arguments} -o field.h5")
    with h5py.File(run.folder / "field.h5") as file:
        data = {name: file[name][:] for name in file if name[0] in "Bd"}
        axes = [name for name in "zyx" if name in file]
        return data | dict(zip(axes, np.meshgrid(*[file[a][:] for a in axes], indexing="ij"), strict=True))


@pytest.mark.parametrize("n", [2, 4, 6, 8])
def test_a_polynomial_field_is_exact_up_to_the_edges(on_device, n):
    gauge = f"--ax x*y^{n} --ay z^{n} --az x^{n}*z"
    f = curl(on_device, "--points 13,11,10 --length 2,3,1", gauge, f"--order {n}")
    x, y, z = f["x"], f["y"], f["z"]
    field = -n * np.array([z ** (n - 1), x ** (n - 1) * z, x * y ** (n - 1)])
    np.testing.assert_allclose([f["Bx"], f["By"], f["Bz"]], field, rtol=0, atol=1e-10)
    np.testing.assert_allclose(f["Babs"], np.linalg.norm(field, axis=0), rtol=0, atol=1e-10)
    np.testing.assert_allclose(f["divA"], y**n + x**n, rtol=0, atol=1e-10)


def test_cylindrical_components(on_device):
    # A_theta = r z and A_z = r^2/2 give B = (-r, -r, 2 z).
    f = curl(
        on_device, "--points 12,11,9 --length 3", "--ax=-y*z --ay x*z --az r^2/2", "--components cylindrical"
    )
    r = np.hypot(f["x"], f["y"])
    np.testing.assert_allclose([f["Br"], f["Btheta"], f["Bz"]], [-r, -r, 2 * f["z"]], rtol=0, atol=1e-11)


def test_a_rotating_frame_in_si_has_twice_its_rate(on_device):
    f = curl(on_device, "--points 16,12 --length 20um --species Rb87", "--rotation 30Hz --no-samples")
    assert set(f) == {"Bz", "Babs", "divA", "x", "y"}
    with h5py.File(on_device.folder / "field.h5") as file:
        np.testing.assert_allclose(f["Bz"], 2 * file.attrs["mass"] * 2 * np.pi * 30, rtol=1e-12)
        assert file["Bz"].attrs["units"] == "kg s^-1"


def test_one_dimension_has_only_a_divergence(on_device):
    f = curl(on_device, "--points 31 --length 2", "--ax x^3")
    np.testing.assert_allclose(f["divA"], 3 * f["x"] ** 2, rtol=0, atol=1e-11)
    assert not f["Babs"].any()


def test_time_is_given_or_the_states_own(run):
    np.testing.assert_allclose(
        curl(run, "--points 32,32 --length 14", "--uniform 0.1+t", "--time 2")["Bz"], 2.1
    )
    run("init-wfc grid.h5 --gaussian 1,1 --gauge gauge.h5 -o start.h5")
    run("evolve start.h5 --time 0.125 -o run.h5")
    np.testing.assert_allclose(analyzed(run, "run.h5")["Bz"], 0.225)


def test_bad_input(run):
    curl(run, "--points 16,8 --length 4", "--rotation 1", "--order 6")
    run.fails("analyze-curl gauge.h5 -o field.h5", says="the y axis has 8 points, but the stencil needs 9")
    run.fails("analyze-curl grid.h5 -o field.h5", says="holds no gauge field")
    with h5py.File(run.folder / "gauge.h5", "r+") as file:
        file["Ax"][3, 3] = 7
    run.fails("analyze-curl gauge.h5 --order 2 -o field.h5", says="--from")
