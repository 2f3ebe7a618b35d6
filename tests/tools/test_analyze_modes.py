import h5py
import numpy as np
import pytest
import scipy.linalg
import scipy.special
from condensate import attributes, coordinates, distance, prepare, read, save

ROUGH = "--allow resolution,edge"


def relax(tools, *problem, options="", **terms):
    prepare(tools, *problem, **terms)
    tools(f"evolve start.h5 --ground-state {options} -o state.h5 --device cpu")


def analyze(tools, options="", state="state.h5"):
    """The datasets, with the complex frequencies as `omega` and what the tool printed as `summary`."""
    summary = tools(f"analyze-modes {state} {options} -o modes.h5").stdout
    with h5py.File(tools.folder / "modes.h5") as file:
        modes = {name: item[()] for name, item in file.items() if isinstance(item, h5py.Dataset)}
    assert np.all(np.diff(modes["frequency"]) >= 0)
    return modes | {"omega": modes["frequency"] + 1j * modes["growth_rate"], "summary": summary}


class Dense:
    """The whole Bogoliubov matrix of the state in modes.h5, which acts on (u, v)."""

    def __init__(self, tools, potential, g, rotation=0.0, lhy=0.0, kernel=None):
        psi = read(tools, "modes.h5", "psi")
        assert distance(psi, read(tools, "state.h5", "psi")) < 0.01
        self.shape, psi = psi.shape, psi.ravel()
        places = coordinates(tools)
        numbers = np.meshgrid(
            *[read(tools, "grid.h5", f"k{a}") for a in "xyz"[: len(places)]][::-1], indexing="ij"
        )[::-1]
        self.cell = np.prod([np.diff(np.unique(x))[0] for x in places])
        shifts = [-rotation * places[1], rotation * places[0], 0] if rotation else [0, 0, 0]
        h = np.diag((potential(*places) - sum(np.square(a) for a in shifts) / 2).ravel())
        for axis, k in enumerate(numbers):
            h = h + self.multiplier((k - shifts[axis]) ** 2 / 2, [-1 - axis])
        far = 0 * h if kernel is None else self.multiplier(kernel(*numbers), range(-len(places), 0)).real
        n = np.abs(psi) ** 2
        h += np.diag(g * n + lhy * n**1.5 + far @ n)
        h -= np.eye(psi.size) * (psi.conj() @ h @ psi).real * self.cell
        assert np.linalg.norm(h @ psi) < 1e-6 * np.linalg.norm(psi)
        response = psi[:, None] * (np.diag(g + 1.5 * lhy * np.sqrt(n)) + far)
        same, mirrored = h + response * psi.conj(), response * psi
        self.matrix = np.block([[same, mirrored], [-mirrored.conj(), -same.conj()]])

    def multiplier(self, factors, axes):
        units = np.eye(np.prod(self.shape)).reshape(-1, *self.shape)
        return np.fft.ifftn(factors * np.fft.fftn(units, axes=axes), axes=axes).reshape(len(units), -1).T

    def spectrum(self, count):
        """The growing modes, and the lowest of positive norm."""
        values, vectors = scipy.linalg.eig(self.matrix)
        norms = np.subtract(*np.sum(np.abs(vectors.reshape(2, -1, values.size)) ** 2, axis=1))
        phase_mode = np.argsort(np.abs(values))[:2]
        values, norms = np.delete(values, phase_mode), np.delete(norms, phase_mode)
        growing = values[(values.imag > 1e-6) & (values.real > -1e-6)]
        steady = np.sort(values[(np.abs(values.imag) <= 1e-6) & (norms > 0)].real)
        return np.sort_complex(np.concatenate([growing, steady])[:count].round(9))

    def check(self, modes):
        count = len(modes["omega"])
        np.testing.assert_allclose(np.sort_complex(modes["omega"].round(9)), self.spectrum(count), atol=2e-6)
        u, v = (modes[name].reshape(count, -1) for name in "uv")
        pairs = np.hstack([u, v])
        residuals = pairs @ self.matrix.T - modes["omega"][:, None] * pairs
        assert np.all(np.linalg.norm(residuals, axis=1) < 2e-5 * np.linalg.norm(pairs, axis=1))
        norms = (u.conj() @ u.T - v.conj() @ v.T) * self.cell
        np.testing.assert_allclose(norms, np.diag(1 - modes["unstable"]), atol=1e-5)


def test_kohn_and_breathing_modes(on_device):
    relax(on_device, "64,60", "17,17", "--gaussian 1,1", "--harmonic 1,1", g=200)
    modes = analyze(on_device)
    np.testing.assert_allclose(modes["frequency"][[0, 1, 6]], [1, 1, 2], atol=1e-6)
    np.testing.assert_allclose(modes["frequency"][[2, 4]], modes["frequency"][[3, 5]], atol=1e-6)
    assert "the state is stable" in modes["summary"]


def test_a_fine_grid_gives_the_modes_of_a_coarse_one(on_device):
    """Its search starts from those of a grid with half the points. A GPU needs more points for that."""
    relax(on_device, "63,60", "16,15", "--gaussian 1,1", "--harmonic 1,1.2", g=100)
    expected = analyze(on_device, "--count 6")["frequency"]
    unaided = attributes(on_device, "modes.h5")["iterations"]
    points = "189,180" if on_device.device == "cpu" else "441,420"
    relax(on_device, points, "16,15", "--gaussian 1,1", "--harmonic 1,1.2", g=100)
    np.testing.assert_allclose(analyze(on_device, "--count 6")["frequency"], expected, atol=1e-6)
    assert attributes(on_device, "modes.h5")["iterations"] < unaided


def test_a_well_between_coarse_points_keeps_its_mode(run):
    trap = "--expr x^2/2-157*exp(-((x-14.0625)/0.12)^2)"
    prepare(run, "768", "32", "--gaussian 1", trap)
    x = read(run, "grid.h5", "x")
    kinetic = scipy.linalg.circulant(np.fft.ifft(read(run, "grid.h5", "kx") ** 2 / 2).real)
    levels = np.linalg.eigvalsh(kinetic + np.diag(read(run, "trap.h5", "V")))
    assert np.abs(levels[:4] - np.arange(0.5, 4)).max() > 0.1, "the well holds one of the lowest levels"
    run("evolve start.h5 --ground-state --keep-start -o state.h5")
    assert abs(read(run, "state.h5", "psi")[x > 13]).max() < 1e-6
    np.testing.assert_allclose(analyze(run, "--count 3")["frequency"], levels[1:4] - levels[0], atol=1e-6)


def test_kohn_modes_of_a_3d_trap_in_si(on_device):
    atoms = "--atoms 1000 --scattering-length 100a0"
    trap = "--harmonic 100Hz,120Hz,135Hz"
    relax(
        on_device, "28,25,24", "14um,12um,11um", "--gaussian 1um", trap, grid="--species Rb87", options=atoms
    )
    modes = analyze(on_device, "--count 3")
    np.testing.assert_allclose(modes["frequency"] / (2 * np.pi), [100, 120, 135], rtol=1e-5)
    norms = np.sum(np.abs(modes["u"]) ** 2 - np.abs(modes["v"]) ** 2, axis=(1, 2, 3))
    np.testing.assert_allclose(norms * 14e-6 * 12e-6 * 11e-6 / (28 * 25 * 24), 1)
    assert "Hz" in modes["summary"]


@pytest.mark.parametrize(
    ("points", "length", "count"), [("45", "9", 12), ("15,12", "6,6", 20), ("9,8,10", "5,5,5", 18)]
)
def test_the_uniform_gas_has_each_level_in_full(on_device, points, length, count):
    prepare(on_device, points, length, "--uniform", g=300)
    k = np.meshgrid(*[read(on_device, "grid.h5", f"k{axis}") for axis in "xyz"[: length.count(",") + 1]])
    free = np.sort(np.sum(np.square(k), axis=0).ravel())[1 : count + 1] / 2
    gn = 300 / np.prod(np.array(length.split(","), float))
    found = analyze(on_device, f"--count {count}", "start.h5")["frequency"]
    np.testing.assert_allclose(found, np.sqrt(free * (free + 2 * gn)), rtol=1e-9)


def test_an_attractive_ring_is_unstable_at_long_wavelengths(on_device):
    prepare(on_device, "33", "2*pi", "--uniform", g=-8)
    free = np.array([1, 1, 2, 2, 3, 3]) ** 2 / 2
    modes = analyze(on_device, "--count 6", "start.h5")
    expected = np.sqrt(free * (free - 8 / np.pi) + 0j)
    np.testing.assert_allclose(np.sort_complex(modes["omega"]), np.sort_complex(expected), atol=1e-8)
    analyze(on_device, "--count 1", "start.h5")
    assert attributes(on_device, "modes.h5")["unstable_modes"] == 4


def test_every_mode_of_a_tiny_grid(on_device):
    relax(on_device, "13", "7", "--gaussian 1", "--expr x^2/2+sin(x)", g=5, options=ROUGH)
    modes = analyze(on_device, f"--count 12 {ROUGH}")
    Dense(on_device, lambda x: x**2 / 2 + np.sin(x), 5).check(modes)


def test_a_rotating_cloud_with_vortices(on_device):
    relax(
        on_device,
        "19,17",
        "11,10",
        "--gaussian 1,1",
        "--harmonic 1,1.1",
        "--rotation 0.7",
        g=40,
        options=ROUGH,
    )
    assert read(on_device, "state.h5", "observables/lz")[-1] > 0.9
    modes = analyze(on_device, ROUGH)
    dense = Dense(on_device, lambda x, y: (x**2 + 1.21 * y**2) / 2, 40, rotation=0.7)
    dense.check(modes)


def ellipsoid(x, y, z):
    return (x**2 + 1.69 * y**2 + 0.64 * z**2) / 2


def relax_3d_cloud(tools, options):
    relax(
        tools, "7,5,9", "6,5,7", "--gaussian 1", "--harmonic 1,1.3,0.8", "--rotation 0.2", 20, options=options
    )


def test_a_3d_cloud(on_device):
    relax_3d_cloud(on_device, ROUGH)
    modes = analyze(on_device, ROUGH)
    dense = Dense(on_device, ellipsoid, 20, rotation=0.2)
    dense.check(modes)


@pytest.mark.parametrize(
    ("winding", "g", "negative", "growing"), [(1, 30, 1, 0), (2, 15, 2, 1), (2, 60, 2, 0)]
)
def test_vortices_are_unstable(on_device, winding, g, negative, growing):
    start = f"--gaussian 1,1 --winding {winding}"
    relax(on_device, "17,17", "9,9", start, "--harmonic 1,1", g=g, options=f"--keep-start {ROUGH}")
    modes = analyze(on_device, f"--count 6 {ROUGH}")
    Dense(on_device, lambda x, y: (x**2 + y**2) / 2, g).check(modes)
    assert (modes["negative_energy"].sum(), modes["unstable"].sum()) == (negative, growing)
    np.testing.assert_array_equal(modes["negative_energy"], modes["frequency"] < 0)
    assert "negative energy" in modes["summary"]


def test_modes_of_opposite_energy_cross_without_growing(on_device):
    """In an ideal gas's vortex the levels are those of the trap, counted from the first excited one."""
    prepare(on_device, "36,36", "14,14", "--gaussian 1,1 --winding 1", "--harmonic 1,1", g=0)
    modes = analyze(on_device, "--count 7", "start.h5")
    np.testing.assert_allclose(modes["omega"], [-1, 0, 1, 1, 1, 2, 2], atol=1e-7)


def test_a_magnetic_field_in_any_gauge(on_device):
    """The centre of mass turns at sqrt(1 + B^2/4) -+ B/2."""
    gauge = "--ax -0.3*y+0.4*cos(x+y) --ay 0.4*cos(x+y)"
    relax(on_device, "54,56", "14,14", "--gaussian 1,1", "--harmonic 1,1", gauge, g=20, options="--starts 1")
    modes = analyze(on_device, "--count 2")
    np.testing.assert_allclose(modes["frequency"], np.sqrt(1.0225) + np.array([-0.15, 0.15]), atol=1e-6)


def test_a_soliton_has_a_zero_mode_and_is_stable(on_device):
    prepare(on_device, "256", "50", "--expr 1/cosh(x)", g=-2)
    modes = analyze(on_device, "--count 3", "start.h5")
    np.testing.assert_array_equal(modes["zero_mode"], [1, 0, 0])
    assert modes["omega"][0] == 0
    np.testing.assert_allclose(modes["frequency"][1:], 0.5, atol=0.02)  # the threshold for losing atoms
    x = coordinates(on_device)[0]
    slope = np.tanh(x) / np.cosh(x)
    assert abs(np.vdot(slope, modes["u"][0])) > 0.999 * np.linalg.norm(slope) * np.linalg.norm(modes["u"][0])
    assert "unbound" in modes["summary"]
    assert "the state is stable" in modes["summary"]


def test_a_mode_rings_as_evolve_says(run):
    relax(run, "96", "20", "--gaussian 1", "--expr x^2/2+0.02*x^4", g=30)
    modes = analyze(run, "--count 3")
    psi, u, v = read(run, "state.h5", "psi"), modes["u"][1], modes["v"][1]
    save(run, "kicked.h5", psi=psi + 1e-4 * (u + v.conj()))
    run("init-wfc grid.h5 --from kicked.h5:/psi --potential trap.h5 --g 30 -o start.h5")
    run("evolve start.h5 --time 2 --dt 2e-3 --order 4 -o run.h5")
    turn = np.exp(-2j * modes["frequency"][1])
    change = (read(run, "run.h5", "psi") * np.exp(2j * modes["mu"]) - psi) / 1e-4
    np.testing.assert_allclose(change, u * turn + (v * turn).conj(), atol=5e-3)


@pytest.mark.parametrize(("gdd", "growing"), [(200, 0), (420, 2)])
def test_the_uniform_dipolar_gas(on_device, gdd, growing):
    """With gdd > g, waves across the dipoles grow."""
    prepare(on_device, "9,8,10", "5,3,6", "--uniform")
    terms = f"--g 300 --gdd {gdd} --lhy 100 --dipolar-periodic x,y,z --dipole-axis 0,1,2"
    modes = analyze(on_device, f"--count 10 {terms}", "start.h5")
    kx, ky, kz = (k.ravel()[1:] for k in np.meshgrid(*[read(on_device, "grid.h5", f"k{a}") for a in "xyz"]))
    free, n = (kx**2 + ky**2 + kz**2) / 2, 1 / 90
    coupling = 300 + 150 * np.sqrt(n) + gdd * (3 * (ky + 2 * kz) ** 2 / (10 * free) - 1)
    expected = np.sort(free * (free + 2 * n * coupling))[:10]
    np.testing.assert_allclose(np.sort((modes["omega"] ** 2).real), expected, rtol=1e-8)
    assert modes["unstable"].sum() == growing


def test_the_roton_of_a_dipolar_layer_comes_first(on_device):
    prepare(on_device, "40,12", "14,3", "--uniform")
    terms = "--g 68 --gdd 200 --transverse 1 --dipolar-periodic x,y"
    modes = analyze(on_device, f"--count 6 {terms}", "start.h5")
    k = np.hypot(*np.meshgrid(read(on_device, "grid.h5", "kx"), read(on_device, "grid.h5", "ky"))).ravel()[1:]
    coupling = 68 + 200 * (2 - 3 * np.sqrt(np.pi / 2) * k * scipy.special.erfcx(k / np.sqrt(2)))
    spectrum = np.sqrt(k**2 / 2 * (k**2 / 2 + 2 * coupling / 42))
    assert k[spectrum.argmin()] > 2 * k.min()
    np.testing.assert_allclose(modes["omega"], np.sort(spectrum)[:6], rtol=1e-8)


def test_a_rotating_dipolar_cloud_with_fluctuations(on_device):
    terms = f"--gdd 18 --lhy 9 --dipolar-periodic x,y,z --dipole-axis 1,0,1 {ROUGH}"
    relax_3d_cloud(on_device, terms)
    modes = analyze(on_device, ROUGH)

    def kernel(kx, ky, kz):
        k2 = kx**2 + ky**2 + kz**2
        return 18 * (1.5 * (kx + kz) ** 2 - k2) / np.maximum(k2, 1e-30)

    Dense(on_device, ellipsoid, 20, rotation=0.2, lhy=9, kernel=kernel).check(modes)


def test_kohn_modes_of_a_dipolar_cloud(on_device):
    terms = "--gdd 35 --lhy 10 --transverse 4 --dipole-axis 1,0,1"
    relax(on_device, "48,45", "14,12", "--gaussian 1,1", "--harmonic 1,1.2", g=50, options=terms)
    np.testing.assert_allclose(analyze(on_device, "--count 2")["frequency"], [1, 1.2], atol=1e-6)


def test_a_droplet_that_the_grid_pins_is_free_to_move(on_device):
    relax(on_device, "40,40", "40,40", "--gaussian 4,4", g=-60, options="--lhy 350")
    modes = analyze(on_device, "--count 4")
    np.testing.assert_array_equal(modes["zero_mode"], [1, 1, 0, 0])
    assert 0 < modes["frequency"][3] < -modes["mu"]


def test_a_mixture_is_refused(run):
    prepare(run, "32", "10", "--uniform --populations 1,1", g="3,1,3")
    run.fails("analyze-modes start.h5 -o modes.h5", says="2 components")


def test_a_loosely_converged_state_gives_exact_modes(on_device):
    relax(on_device, "96", "20", "--gaussian 1", "--harmonic 1", g=50, options="--tolerance 5e-5")
    assert analyze(on_device, "--count 1")["frequency"] == pytest.approx([1], abs=1e-7)
    assert attributes(on_device, "modes.h5")["state_residual"] > 1e-6


def test_a_dark_soliton_that_the_grid_pins_is_refused(run):
    def soliton(points):
        relax(run, points, "32", "--expr x*exp(-x^2/20)", "--harmonic 1", g=400, options="--keep-start")

    soliton(640)
    exact = analyze(run, "--count 2")["frequency"]
    np.testing.assert_allclose(exact, [-np.sqrt(0.5), 1], rtol=0.01)  # the Thomas-Fermi limit
    soliton(512)
    modes = analyze(run, "--count 2")
    assert 0.1 < abs(modes["frequency"][0] - exact[0]) / modes["grid_error"][0] < 1
    soliton(384)
    run.fails("analyze-modes state.h5 -o modes.h5", says="mode 0 is unresolved", keeps=["modes.partial.h5"])


def test_bad_input(run):
    relax(run, "48", "13", "--gaussian 1", "--harmonic 1", g=10)
    run.fails("analyze-modes start.h5 -o modes.h5", says=["not stationary", "evolve --ground-state"])
    run.fails("analyze-modes state.h5 --g 11 -o modes.h5", says="not stationary")
    run.fails("analyze-modes trap.h5 -o modes.h5", says="not a state file")
    run.fails("analyze-modes state.h5 --count 0 -o modes.h5", says="--count")
    run.fails("analyze-modes state.h5 --count 48 -o modes.h5", says="only 47 modes")
    partial = ["modes.partial.h5"]
    run.fails("analyze-modes state.h5 --max-iterations 2 -o modes.h5", says="unconverged", keeps=partial)
    run.fails("analyze-modes state.h5 --count 25 -o modes.h5", says="the box cuts mode", keeps=partial)
    run.fails("analyze-modes state.h5 --count 47 --allow edge -o modes.h5", says="unresolved", keeps=partial)
