"""An independent model of a focus: a quadrature over the round pupil, with no FFT and no periodic window."""

from math import factorial

import numpy as np

WAVELENGTH, PIXEL, NA = 1e-6, 4e-6, 0.05
OPTICS = f"--pixel {PIXEL} --wavelength {WAVELENGTH} --na {NA}"
# (n, m) for j = 1, 2, ...; a negative m is a sine.
NOLL = [(0, 0), (1, 1), (1, -1), (2, 0), (2, -2), (2, 2), (3, -1), (3, 1), (3, -3), (3, 3), (4, 0), (4, 2)]
NOLL += [(4, -2), (4, 4), (4, -4), (5, 1), (5, -1), (5, 3), (5, -3), (5, 5), (5, -5), (6, 0)]


def zernike(j, r, theta):
    n, m = NOLL[j - 1]
    a, b = (n + abs(m)) // 2, (n - abs(m)) // 2
    radial = sum(
        (-1) ** s * factorial(n - s) / (factorial(s) * factorial(a - s) * factorial(b - s)) * r ** (n - 2 * s)
        for s in range(b + 1)
    )
    return np.sqrt((n + 1) * (2 if m else 1)) * radial * (np.sin(-m * theta) if m < 0 else np.cos(m * theta))


def pupil(waves, taper=0.0, points=400):
    u = (np.arange(points) + 0.5) * 2 / points - 1
    r, theta = np.hypot(u, u[:, None]), np.arctan2(u[:, None], u)
    phase = sum(value * zernike(j, r, theta) for j, value in waves.items())
    rim = np.clip((1 - r) * points / 2 + 0.5, 0, 1)
    return u, r, rim * np.exp(-taper * r**2 + 2j * np.pi * phase)


def images(waves, distances, shape=(150, 170), centres=None, taper=0.0):
    """Intensities of unit sum, with the axis at `centres`, in pixels from the middle."""
    u, r, field = pupil(waves, taper)
    stack = []
    for z, centre in zip(distances, centres or [(0, 0)] * len(distances), strict=True):
        x, y = ((np.arange(n) - n // 2 - c) * PIXEL for n, c in zip(shape[::-1], centre, strict=True))
        to_x, to_y = (np.exp(-2j * np.pi * NA / WAVELENGTH * np.outer(u, a)) for a in (x, y))
        defocus = np.exp(2j * np.pi * z / WAVELENGTH * np.sqrt(1 - (NA * r) ** 2))
        stack.append(np.abs(to_y.T @ (field * defocus) @ to_x) ** 2)
    return np.array([image / image.sum() for image in stack])


def strehl(waves):
    u, _, field = pupil(waves)
    near = np.exp(-2j * np.pi * np.outer(u, np.linspace(-1, 1, 201)))
    return np.max(np.abs(near.T @ field @ near) ** 2) / np.abs(field).sum() ** 2
