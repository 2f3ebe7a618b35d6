"""Each hologram is judged from its PNG alone, by NumPy."""

import h5py
import numpy as np
import pytest
from PIL import Image

REFERENCE = "--slm 256 --beam-waist 102"
RING = "exp(-2*(r-30)^2/7^2)"


def design(run, options):
    run(f"gen-hologram {options} --png slm.png -o hologram.h5")
    with Image.open(run.folder / "slm.png") as picture:
        assert picture.mode == "L"
        return np.asarray(picture)


def centred(shape):
    return np.arange(shape[1]) - shape[1] // 2, np.arange(shape[0])[:, None] - shape[0] // 2


def light(phase, waist, padded, z=0.0):
    x, y = centred(phase.shape)
    defocus = z * np.sqrt(1 - (x**2 + y**2) / padded**2)
    field = np.exp(-(x**2 + y**2) / waist**2 + 1j * phase + 2j * np.pi * defocus)
    return field / np.linalg.norm(field) / padded


def focus(phase, waist, padded, z=0.0):
    return np.abs(np.fft.fftshift(np.fft.fft2(light(phase, waist, padded, z), (padded, padded)))) ** 2


def radians(levels):
    return levels * (2 * np.pi / 256)


def uniformity(values):
    return 1 - np.ptp(values) / (np.max(values) + np.min(values))


def rms_error(made, target):
    bright = target > 0.1 * target.max()
    return np.sqrt(
        np.mean((made[bright] / made[bright].sum() * target[bright].sum() / target[bright] - 1) ** 2)
    )


def quality(run, name):
    with h5py.File(run.folder / "hologram.h5") as file:
        return file["quality/quantized"][name][()]


def write_spots(run, rows, header="x,y"):
    np.savetxt(run.folder / "spots.csv", rows, delimiter=",", header=header, comments="")


def test_the_reference_spot_array(on_device):
    spots = [(16 * i - 72, 16 * j - 72) for i in range(10) for j in range(10)]
    write_spots(on_device, spots)
    made = focus(radians(design(on_device, f"{REFERENCE} --spots spots.csv")), 102, 512)
    peaks = [made[256 + y, 256 + x] for x, y in spots]
    efficiency = sum(made[253 + y : 260 + y, 253 + x : 260 + x].sum() for x, y in spots)
    assert uniformity(peaks) > 0.999
    assert efficiency > 0.90
    assert quality(on_device, "uniformity") == pytest.approx(uniformity(peaks), abs=1e-9)
    assert quality(on_device, "efficiency") == pytest.approx(efficiency, abs=1e-9)


def test_the_reference_ring(on_device):
    levels = design(on_device, f"{REFERENCE} --expr {RING} --offset 70,70 --signal r<50")
    made = focus(radians(levels), 102, 512)
    x, y = centred(made.shape)
    r = np.hypot(x - 70, y - 70)
    error = rms_error(made, np.exp(-2 * (r - 30) ** 2 / 7**2))
    assert error < 0.01
    assert made[r < 50].sum() > 0.80
    assert quality(on_device, "error") == pytest.approx([error], rel=1e-6)
    assert quality(on_device, "efficiency") == pytest.approx([made[r < 50].sum()], abs=1e-4)
    assert quality(on_device, "vortices") == [0]


@pytest.mark.parametrize("count", [1, 2, 3, 30])
def test_weighted_spots_between_pixels_and_in_several_planes(on_device, count):
    random = np.random.default_rng(count)
    places = (
        np.transpose(np.divmod(random.permutation(64)[:count], 8)) * 24
        - 90
        + random.uniform(0, 5, (count, 2))
    )
    spots = np.column_stack([places, random.choice([-60, 0, 45], count), random.uniform(1, 4, count)])
    write_spots(on_device, spots, "x,y,z,weight")
    phase = radians(design(on_device, "--slm 127,96 --padded 256 --beam-waist 60 --spots spots.csv"))
    x, y = centred(phase.shape)
    made = [
        abs(np.sum(light(phase, 60, 256, z) * np.exp(-2j * np.pi * (x * a + y * b) / 256))) ** 2 / w
        for a, b, z, w in spots
    ]
    assert uniformity(made) > 0.998
    assert quality(on_device, "efficiency") > 0.7


def test_images_in_two_planes(on_device):
    """The targets come from a twisted, comatic beam, so that one field can make both."""
    x, y = centred((100, 128))
    known = 0.005 * x**2 + 0.003 * y**2 + 0.003 * x * y + 1e-5 * x**3
    targets = [focus(known, 30, 256, z)[128 - 35 :, 128 - 45 :][:71, :91] for z in (-25, 30)]
    for name, target in zip("ab", targets, strict=True):
        levels = (target / target.max() * 65535).round().astype(np.uint16)
        Image.fromarray(levels).save(on_device.folder / f"{name}.png")
    options = "--slm 128,100 --beam-waist 30 --image a.png --image b.png --planes -25,30 --offset 50,-40"
    phase = radians(design(on_device, options))
    for z, target in zip((-25, 30), targets, strict=True):
        made = focus(phase, 30, 256, z)[128 - 40 - 35 :, 128 + 50 - 45 :][:71, :91]
        assert rms_error(made, target) < 0.01
        assert made.sum() > 0.8


def test_a_drawing_with_hard_edges_is_flat_inside_and_efficient(run):
    made = focus(
        radians(design(run, "--slm 128 --beam-waist 50 --expr abs(x)<25&&abs(y)<18 --offset 60,0")), 50, 256
    )
    inside = made[128 - 11 : 128 + 12, 188 - 18 : 188 + 19]
    assert inside.std() < 0.01 * inside.mean()
    assert made[128 - 24 : 128 + 25, 188 - 31 : 188 + 32].sum() > 0.8


def test_a_real_device_with_its_response_flatness_and_pixel_shape(run):
    levels = np.arange(256)
    response = 2.3 * np.pi * (levels / 255) ** 1.3
    np.savetxt(
        run.folder / "lut.csv",
        np.column_stack([levels, np.degrees(response)]),
        header="level;phase (deg)",
        delimiter=";",
    )
    x, y = centred((96, 120))
    flatness = ((x**2 + 3 * x * y) // 9 % 256).astype(np.uint8)
    Image.fromarray(flatness).save(run.folder / "flat.png")
    Image.fromarray(np.exp(-2 * (x**2 + y**2) / 50**2).astype(np.float32)).save(run.folder / "beam.tif")
    spots = np.array([(20, 0), (80, 10), (-50, 70), (10, -90)])
    write_spots(run, spots * 1e-6 * 0.3 / (240 * 12.5e-6) * 1e3, "x (mm),y (mm)")
    optics = "--slm 120x96 --pixel 12.5um --wavelength 1um --focal-length 0.3 --fill-factor 0.9"
    shown = design(run, f"{optics} --beam beam.tif --lut lut.csv --correction flat.png --spots spots.csv")
    made = focus(response[shown] - radians(flatness), 50, 240)[120 + spots[:, 1], 120 + spots[:, 0]]
    assert uniformity(made * np.sinc(np.sqrt(0.9) * spots / 240).prod(axis=1) ** 2) > 0.998
    assert made.sum() > 0.8 * focus(0 * flatness, 50, 240).max()


@pytest.mark.parametrize(
    ("options", "table", "says"),
    [
        ("--spots s.csv", "x,y\n1,2\n70,0\n", "line 3: the spot lies outside"),
        ("--spots s.csv", "x,y,weight\n1,2,0\n", "empty"),
        ("--spots s.csv", "x,y,wieght\n1,2,3\n", "'wieght' is unknown"),
        ("--spots s.csv", "1,2\n1,2\n", "the same spot"),
        ("--spots s.csv", "x (um),y (um)\n1,2\n", "has a unit"),
        ("--expr 0*x", "", "empty"),
        ("--expr x", "", "negative"),
        ("--expr 1/r", "", "infinite"),
        ("--expr r<9 --offset 500,0", "", "empty"),
        ("--image s.csv", "1,2", "not a PNG or TIFF"),
        ("--image white.png --offset 50,0", "", "sticks out"),
        ("--image white.png --planes 0,5", "", "1 target images, but --planes lists 2"),
        ("--expr r<9 --correction white.png", "", "device's own size"),
        ("--expr r<9 --lut s.csv", "0,0\n255,1\n", "radians"),
        ("", "", "no target"),
    ],
)
def test_bad_input(run, options, table, says):
    (run.folder / "s.csv").write_text(table)
    Image.new("RGB", (40, 40), "white").save(run.folder / "white.png")
    run.fails(f"gen-hologram --slm 64 {options} --png slm.png -o hologram.h5", says=says)
