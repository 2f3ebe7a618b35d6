"""coldfield-plot: where its labels fall, and that its maps have the pixels that imshow would draw."""

import itertools
from pathlib import Path

import h5py
import numpy as np
import pytest

pytest.importorskip("matplotlib")
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import LogNorm, Normalize
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D
from PIL import Image

from coldfield.plot import command
from coldfield.plot.borders import Border
from coldfield.plot.layout import arrange
from coldfield.plot.pictures import pixels_of
from coldfield.plot.raster import MapImage

OLD = Path(__file__).with_name("format1")
LONG = "a_name_" * 9


@pytest.fixture
def inked(monkeypatch):
    """Each text that is drawn, with the outline of its ink in pixels from the lower left."""
    found, draw_text = [], RendererAgg.draw_text

    def record(renderer, pen, x, y, text, font, angle, **options):
        width, height, descent = renderer.get_text_width_height_descent(text, font, False)
        place = Affine2D().scale(width, height).translate(0, -descent).rotate_deg(angle)
        found.append((text, Outline.unit_rectangle().transformed(place.translate(x, renderer.height - y))))
        draw_text(renderer, pen, x, y, text, font, angle, **options)

    monkeypatch.setattr(RendererAgg, "draw_text", record)
    return found


@pytest.fixture
def awkward(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(1)
    with h5py.File("f.h5", "w") as file:
        file["tall"] = 1e-7 * random.random((6, 70, 10))
        file["wide"] = 1 + 1e-9 * random.random((6, 10, 70))
        file["flat"] = np.zeros((4, 4))
        file[LONG] = file[f"{LONG}$x_$"] = np.array([-123456.5, -123456.1])
    with h5py.File("study.h5", "w") as file:
        file.attrs.update(coldfield_format=1, kind="study")
        values = np.linspace(1, 1.00001, 30)
        columns = {"trap": [f"ring number {n}".encode() for n in range(30)], "mu": values, LONG: values}
        file.create_group("table").update(columns)
        file["table"].attrs.update(parameters=["trap"], columns=list(columns))


@pytest.mark.parametrize(
    "line",
    [
        *(f"{OLD}/{name}.h5" for name in ("cube-run", "line-run", "cube", "wavefront", "multipoles")),
        f"f.h5 --title {LONG * 5}",
        "f.h5:/tall f.h5:/wide --plot frames",
        "f.h5:/tall f.h5:/wide --plot map --log",
        f"f.h5:/{LONG} f.h5:/{LONG}$x_$ --plot points --title {LONG}",
        "study.h5",
    ],
    ids=lambda line: line.removeprefix(str(OLD))[:40],
)
def test_nothing_overlaps_or_is_cut_off(line, awkward, inked, monkeypatch):
    figures, save = [], command.save
    monkeypatch.setattr(command, "save", lambda figure, *rest: (figures.append(figure), save(figure, *rest)))
    assert command.main([*line.split(), "--dpi=90", "-o", "f.png"]) == 0
    [figure] = figures
    assert len(inked) > 8
    boxes = [outline.get_extents() for _, outline in inked]
    for (one, box), (other, other_box) in itertools.combinations(zip(inked, boxes, strict=True), 2):
        assert not (box.overlaps(other_box) and one[1].intersects_path(other[1])), (one[0], other[0])
    for axes in (axes for axes in figure.axes if axes.axison):
        legend = [text.get_text() for text in axes.get_legend().texts] if axes.get_legend() else []
        assert {text for (text, _), box in zip(inked, boxes, strict=True) if box.overlaps(axes.bbox)} <= {
            *legend
        }
        assert axes.bbox.count_overlaps([other.bbox for other in figure.axes]) == 1
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    pixels = np.asarray(Image.open("f.png"))
    assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 255


def test_labels_stand_at_their_values(inked):
    def panel(axes):
        axes.set(xlim=(7, -1), yscale="log", ylim=(3e-4, 20))
        Border.of(axes).add_colour_bar(axes.scatter([1, 2], [1, 1], c=[110, 190]), "c")

    figure = arrange([[panel]], None)
    figure.canvas.draw()
    [axes] = figure.axes
    middles = {text: outline.get_extents().get_points().mean(0) for text, outline in inked}
    for x, y, below, beside in ((6, 1e-3, "6", "10⁻³"), (0, 10, "0", "10¹")):
        np.testing.assert_allclose(
            (middles[below][0], middles[beside][1]), axes.transData.transform((x, y)), atol=2
        )
    assert middles["130"][1] == pytest.approx(axes.transAxes.transform((0, 0.25))[1], abs=2)


@pytest.mark.parametrize(
    ("cells", "colours", "norm", "window"),
    [
        (12, "inferno", Normalize(0.5, 2), (-1, 5, -1, 4)),
        (300, "twilight", Normalize(0, 3), (3, 0.5, 2, 1)),
        (900, "RdBu_r", LogNorm(0.1, 3, clip=True), (0, 4, 0, 3)),
        (12, "inferno", LogNorm(1e-90, 3, clip=True), (0, 4, 0, 3)),
    ],
)
def test_a_map_has_the_pixels_of_imshow(cells, colours, norm, window):
    y, x = np.ogrid[0 : 3 : cells * 1j, 0 : 4 : cells * 1j]
    values = np.where(np.hypot(x - 1, y - 1.5) < 0.4, np.nan, 1.5 + np.sin(2 * x) * np.cos(y + 1) + 0.1 * x)
    style = {"origin": "lower", "extent": (0, 4, 0, 3), "cmap": colours, "norm": norm}

    def pixels(draw):
        figure = arrange([[lambda axes: (draw(axes), axes.axis(window), axes.set_facecolor("0.62"))]], None)
        figure.canvas.draw()
        return np.asarray(pixels_of(figure), int)

    ours = pixels(lambda axes: axes.add_image(MapImage(axes, **style)).set_array(values))
    theirs = pixels(lambda axes: axes.imshow(values, aspect="auto", **style))
    assert np.mean(np.abs(ours - theirs) > 8) < 0.02


@pytest.mark.parametrize(("name", "sign"), [("f.pdf", b"/Subtype /Image"), ("f.svg", b"<image")])
def test_vector_formats_hold_the_map_and_its_bar(name, sign, awkward):
    assert command.main(["f.h5:/tall", "--plot=map", "-o", name]) == 0
    assert Path(name).read_bytes().count(sign) == 2
