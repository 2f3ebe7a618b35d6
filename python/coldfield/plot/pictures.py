"""Writes a figure to a file."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from PIL import Image


def pixels_of(figure: Figure) -> Image.Image:
    """What has been drawn on its canvas."""
    canvas: Any = figure.canvas
    buffer = canvas.buffer_rgba()
    return Image.frombytes("RGB", (buffer.shape[1], buffer.shape[0]), buffer, "raw", "RGBX")


def save(figure: Figure, path: Path, dpi: float) -> None:
    if path.suffix.lower() != ".png":
        figure.savefig(path, dpi=dpi)
        return
    figure.set_dpi(dpi)
    figure.canvas.draw()
    # Without alpha, this level gives the size of savefig's file in half its time.
    pixels_of(figure).save(path, compress_level=2, dpi=(dpi, dpi))
