import h5py
import numpy as np


def gauge(run, options, potential):
    run(f"gen-grid {options} -o gauge.h5")
    with h5py.File(run.folder / "gauge.h5", "r+") as file:
        axes = np.meshgrid(*[file[name][:] for name in "zyx" if name in file], indexing="ij")[::-1]
        for name, values in zip("xyz", potential(*axes), strict=False):
            file[f"A{name}"] = values
    return axes


def test_a_polynomial_field_is_exact_up_to_the_edges(on_device):
    x, y, z = gauge(on_device, "--points 13,11,10 --length 2,3,1", lambda x, y, z: (x * y**8, z**7, x**5 * z))
    on_device("analyze-curl gauge.h5 --order 8 -o field.h5")
    with h5py.File(on_device.folder / "field.h5") as file:
        wanted = {"Bx": -7 * z**6, "By": -5 * x**4 * z, "Bz": -8 * x * y**7, "divA": y**8 + x**5}
        for name, values in wanted.items():
            np.testing.assert_allclose(file[name], values, atol=1e-10)
