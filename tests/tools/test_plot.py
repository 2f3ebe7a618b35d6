"""coldfield-plot: what its figures hold, and the command as users call it."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

import h5py
import numpy as np
import pytest
from condensate import prepare, read
from conftest import BIN

pytest.importorskip("matplotlib")
from PIL import Image, ImageSequence

from coldfield.plot import command
from coldfield.plot.borders import Border
from coldfield.plot.request import Request

OLD = Path(__file__).with_name("format1")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLDFIELD_BIN", str(BIN))


def panels(*data, **options):
    with ExitStack() as files:
        return command.figure_of(Request([*map(str, data)], **options), files).axes


def texts(*data, **options):
    return {
        text
        for axes in panels(*data, **options)
        for text in (axes.get_title(), axes.get_xlabel(), axes.get_ylabel(), bar_label(axes))
    }


def marks(axes):
    return {line.get_label(): line.get_xydata() for line in axes.lines}


def bar_label(axes):
    return Border.of(axes).bar_label


def save(name, values, axes, units="1"):
    """`axes` maps each name to its values and their units."""
    with h5py.File("f.h5", "a") as file:
        file[name] = values
        file[name].attrs["units"] = units
        for place, (axis, (coordinates, unit)) in enumerate(axes.items()):
            if axis not in file:
                file[axis] = coordinates
                file[axis].attrs["units"] = unit
                file[axis].make_scale()
            file[name].dims[place].attach_scale(file[axis])


def cloud(*leading):
    """Writes a psi in SI with the axes (leading..., z, y, x), and returns it."""
    axes = {
        name: (np.arange(1, 3) * (1e-3 if name == "t" else 1), "s" if name == "t" else "1")
        for name in leading
    }
    axes |= {name: (np.arange(size) * 2e-6, "m") for name, size in zip("zyx", (3, 4, 5), strict=True)}
    shape = [len(values) for values, _ in axes.values()]
    psi = (1 + np.random.default_rng(1).random(shape)) * np.exp(0.5j) * 1e9
    save("psi", psi, axes, "m^-1.5")
    return psi


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("grid", ["every point"]),
        ("line-trap", ["V (h Hz)", "x (µm)"]),
        ("gauge", ["Ax", "Ay"]),
        ("run", ["|psi|²", "arg psi", "t = 0.3", "energy", "lz (hbar)"]),
        ("line-run", ["|psi|² (µm⁻¹)", "tau (ms)", "density (µm⁻¹)"]),
        ("cube-run", ["∫ |psi|² dx", "∫ |psi|² dz", "z = 0", "column_density"]),
        ("curl", ["Bz", "divA"]),
        ("derivatives", ["y, t = 0.3"]),
        ("harmonics", ["ylm", "harmonic"]),
        ("multipoles", ["moments", "profiles"]),
        ("light", ["z = 200 µm", "arg field", "power"]),
        ("hologram", ["phase (rad)", "intensity", "loss"]),
        ("wavefront", ["wavefront (waves)", "coefficient (waves)"]),
        ("lattice", ["t = 20, replica = 0", "sigma_sq"]),
        ("stopped.partial", ["replica = 0, z = 1"]),
        ("table", ["temperature", "binder"]),
        ("foreign", ["bump", "xyz"]),
    ],
)
def test_each_kind_of_file_has_an_overview(name, labels):
    assert set(labels) <= texts(OLD / f"{name}.h5")


def test_a_map_shows_the_middle_plane_on_its_axes_and_in_its_units():
    psi = cloud()
    [axes] = panels("f.h5:/psi", plot="map")
    np.testing.assert_allclose(axes.images[0].get_array(), np.abs(psi[1]) ** 2 * 1e-18)
    np.testing.assert_allclose([*axes.get_xlim(), *axes.get_ylim()], (-1, 9, -1, 7))
    assert (axes.get_xlabel(), axes.get_title(), bar_label(axes)) == ("x (µm)", "z = 2 µm", "|psi|² (µm⁻³)")
    [axes] = panels("f.h5:/psi", plot="map", range=[0, 5e18])
    np.testing.assert_allclose(axes.images[0].get_array(), np.abs(psi[1]) ** 2)
    np.testing.assert_allclose(panels("f.h5:/psi", plot="map", show="phase")[0].images[0].get_array(), 0.5)


@pytest.mark.parametrize("along", "xyz")
def test_columns_and_slices_of_a_mixtures_frames(along):
    psi = cloud("t", "component")
    place = "zyx".index(along)
    first, second = panels("f.h5:/psi", plot="map", slice="t=2ms", column=along)
    np.testing.assert_allclose(second.images[0].get_array(), 2e-18 * (np.abs(psi[1, 1]) ** 2).sum(place))
    assert (first.get_title(), bar_label(first)) == ("t = 2 ms, component = 1", f"∫ |psi|² d{along} (µm⁻²)")
    rows = panels("f.h5:/psi", plot="frames", slice=f"{along}=3.9", show="imaginary")
    np.testing.assert_allclose(rows[2].images[0].get_array(), psi[0, 1].take(2, place).imag * 1e-9)


def test_the_three_sides_of_a_volume_read_in_blocks(monkeypatch):
    monkeypatch.setattr("coldfield.plot.fields.BLOCK_SIZE", 15)
    psi = cloud()
    with h5py.File("f.h5", "a") as file:
        file.attrs["grid_points"] = psi.shape[::-1]
    sides = panels("f.h5:/psi")
    for place in range(3):
        np.testing.assert_allclose(sides[place].images[0].get_array(), 2e-18 * (np.abs(psi) ** 2).sum(place))
    np.testing.assert_allclose(panels("f.h5:/psi", plot="map", show="phase")[0].images[0].get_array(), 0.5)


def test_wave_numbers_are_put_in_order_and_fading_frames_stay_visible():
    k = np.fft.fftfreq(5, 1 / 5)
    values = np.array([1, 0.01])[:, None, None] * (k + 10 * k[:, None] + 30)
    save("n", values, {"t": ([0, 1], "1"), "ky": (k, "1"), "kx": (k, "1")})
    last = panels("f.h5:/n")[-1]
    ordered = np.arange(-2, 3)
    np.testing.assert_allclose(last.images[0].get_array(), (ordered + 10 * ordered[:, None] + 30) / 52)


def test_series_with_errors_and_a_guide():
    k = np.arange(1.0, 9)
    save("e", 2 * k**-3, {"k": (k, "1")})
    save("e_error", 0.1 * k**-3, {"k": (k, "1")})
    [axes] = panels("f.h5:/e", log=True, logx=True, slope=-3)
    np.testing.assert_allclose(axes.lines[0].get_xydata().T, [k, 2 * k**-3])
    np.testing.assert_allclose(axes.collections[0].get_segments()[0], [[1, 1.9], [1, 2.1]])
    np.testing.assert_allclose(axes.lines[-1].get_ydata(), 3 * k**-3)
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")


def test_vortices_are_marked_on_the_phase_or_wherever_their_file_is_given(run):
    vortices = "--imprint 1um,-0.5um --imprint=-1.5um,0,-1"
    prepare(run, "48,40", "16um", f"--gaussian 2um {vortices}", grid="--species Rb87")
    run("evolve start.h5 --time 2us --frames 2 --allow resolution -o run.h5")
    run("analyze-vortices run.h5 --lattice -o vortices.h5")
    density, phase, *_ = panels("run.h5")
    assert not marks(density)
    for axes in (phase, panels("vortices.h5")[0], *panels("run.h5:/frames/psi", "vortices.h5")):
        np.testing.assert_allclose(marks(axes)["vortex"], [[1, -0.5]], atol=0.05)
        np.testing.assert_allclose(marks(axes)["antivortex"], [[-1.5, 0]], atol=0.05)
    assert not marks(panels("start.h5", marks=False)[1])
    run("analyze-spectrum run.h5 -o spectrum.h5")
    assert {"k (µm⁻¹)", "kx (µm⁻¹)", "energy (h Hz)", "momentum"} <= texts("spectrum.h5")


def test_a_ring_is_drawn_on_the_column_densities(run):
    prepare(run, "24,22,20", "10", "--expr (r-1.5+i*(z-0.3))*exp(-radius^2/3)")
    run("analyze-vortices start.h5 -o lines.h5")
    for top, side, *_ in (panels("start.h5"), panels("lines.h5")):
        [ring], [edge] = top.collections[0].get_segments(), side.collections[0].get_segments()
        np.testing.assert_allclose(np.hypot(*ring.T), 1.5, atol=0.05)
        np.testing.assert_allclose(edge[:, 1], 0.3, atol=0.05)


def test_a_mixture_and_the_errors_of_its_ensemble(run):
    prepare(run, "32", "12", "--gaussian 1 --populations 3,1")
    run("evolve start.h5 --rabi 2 --time 0.1 --noise 0.01 --scan seed=1:3 --allow resolution -o run-{}.h5")
    run("analyze-ensemble run-1.h5 run-2.h5 run-3.h5 -o mean.h5")
    _, second, *rest = panels("mean.h5")
    np.testing.assert_array_equal(second.lines[0].get_ydata(), read(run, "mean.h5", "density")[1])
    [norms] = [axes for axes in rest if axes.get_ylabel() == "norm"]
    assert {"norm_1", "norm_2"} <= set(marks(norms))
    [(_, low), (_, high)] = norms.collections[0].get_segments()[-1]
    assert (high - low) / 2 == pytest.approx(read(run, "mean.h5", "errors/norm_1")[-1])


def test_the_users_own_series_get_panels(run):
    prepare(run, "32", "12", "--gaussian 1 --populations 3,1")
    evolve = "evolve start.h5 --time 0.1 --observe width_sq=x^2 --observe q_1=0"
    run(f"{evolve} -o run.h5")
    drawn = {axes.get_ylabel(): marks(axes) for axes in panels("run.h5")[2:]}
    assert list(drawn)[-3:] == ["width", "q_1", "width_sq"]
    assert list(drawn["width_sq"]) == ["width_sq", "width_sq_1", "width_sq_2"]
    assert "width_sq" not in drawn["width"]
    expected = read(run, "run.h5", "observables/width_sq_2")
    np.testing.assert_array_equal(drawn["width_sq"]["width_sq_2"][:, 1], expected)

    run(f"{evolve} {' '.join(f'--observe a{n}=x' for n in range(9))} -o many.h5")
    *_, last, rest = panels("many.h5")
    assert (last.get_ylabel(), rest.texts[0].get_text()) == ("a7", "Not shown:\na8\nq_1\nwidth_sq")


def test_modes_are_drawn_with_their_frequencies(run):
    prepare(run, "32", "12", "--gaussian 1", "--harmonic 1")
    run("evolve start.h5 --ground-state -o ground.h5")
    run("analyze-modes ground.h5 --count 2 -o modes.h5")
    assert {"angular frequency", "mode 0: 1", "mode 1: 2", "Re u"} <= texts("modes.h5")


def test_a_study_shows_the_results_that_vary():
    with h5py.File("f.h5", "w") as file:
        file.attrs.update(coldfield_format=1, kind="study")
        columns = {"trap": [b"ring", b"box"] * 2, "g": [2, 2, 1, 1], "norm": [1] * 4, "mu": [5, 6, 3, np.nan]}
        for name, values in columns.items():
            file[f"table/{name}"] = values
        file["table"].attrs.update(parameters=["trap", "g"], columns=list(columns))
    [axes] = panels("f.h5")
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("g", "mu")
    np.testing.assert_array_equal(marks(axes)["ring"], [[1, 3], [2, 5]])


def test_each_frame_of_a_film_shows_its_own_values():
    clock, side = (np.arange(3), "1"), (np.arange(4), "1")
    save("n", np.multiply.outer([1, 0.5, 1], np.eye(4)), {"t": clock, "y": side, "x": side})
    assert command.main(["f.h5:/n", "--fps=5", "-o", "film.gif"]) == 0
    with Image.open("film.gif") as film:
        assert (film.info["duration"], film.info["loop"]) == (200, 0)
        first, second, third = (np.array(frame.convert("L"), int) for frame in ImageSequence.Iterator(film))
    below_title = slice(len(first) // 8, None)
    assert np.mean(first - second > 50) > 0.1
    assert np.array_equal(first[below_title], third[below_title])
    assert not np.array_equal(first, third)


def test_the_command_draws_a_picture_and_a_film(tmp_path):
    (tmp_path / "a $x_$.h5").write_bytes((OLD / "start.h5").read_bytes())
    done = subprocess.run([BIN / "coldfield-plot", "a $x_$.h5", "--dpi=40"], capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"a $x_$.png\n", b"")
    assert np.ptp(Image.open("a $x_$.png")) == 255
    for name, count in {"run": 3, "line-run": 2, "lattice": 3}.items():
        assert command.main([str(OLD / f"{name}.h5"), "--dpi=40", "-o", "film.gif"]) == 0
        assert Image.open("film.gif").n_frames == count


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("none.h5", "there is no file 'none.h5'"),
        ("f.h5:/V", "it has /psi, /x, /y, /z"),
        ("f.h5 --plot map", "names no dataset"),
        ("f.h5 --slice t=0", "there is no axis 't'; the data have x, y, z"),
        ("f.h5 --slice z=1mm", "runs from 0 to 4"),
        ("f.h5 --slice z=1ms", "takes no unit 'ms'"),
        ("f.h5 --slice z", "write AXIS=PLACE"),
        ("f.h5 --column z --show phase", "no column integral"),
        ("f.h5 -o f.gif", "has no frames"),
        ("f.h5 -o f.h5", "end its name in .png"),
        ("f.h5 -o no/f.png", "there is no folder"),
        ("f.h5 --dpi 1e5", "must lie within"),
    ],
)
def test_bad_requests(line, says, capsys, tmp_path):
    cloud()
    assert command.main(line.split()) == 1
    assert says in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["f.h5"]
