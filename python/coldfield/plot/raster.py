"""Turns a map's values into pixels, several times faster than imshow and in less memory."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm, to_rgba
from matplotlib.image import AxesImage
from matplotlib.transforms import IdentityTransform
from PIL import Image

from coldfield.plot.fields import Array

# Cells of more pixels than this keep their sharp edges.
SHARP_CELL = 3
# Far outside any colour scale, yet safe to sum in single precision.
HUGE = 1e35


def smoothed(picture: Image.Image, sizes: list[int], ends: list[tuple[float, float]]) -> Array:
    (left, right), (bottom, top) = ends
    return np.array(
        picture.resize((sizes[0], sizes[1]), Image.Resampling.BILINEAR, (left, bottom, right, top))
    )


class MapImage(AxesImage):
    """For linear axes, with its first row at the bottom. Gaps in the data take the colour of the axes."""

    values: Array

    def set_array(self, values: Any) -> None:
        """Without the copy and the mask that Matplotlib would make."""
        self.values = values

    def get_array(self) -> Any:
        return self.values

    def coloured(self, shares: Array) -> Array:
        """One word of RGBA for each share of the colour scale. The shares are overwritten."""
        count = self.cmap.N
        gap = np.multiply(to_rgba(self.axes.get_facecolor()), 255).round().astype(np.uint8)
        table = np.vstack([self.cmap(np.arange(count), bytes=True), gap]).view(np.uint32).ravel()
        shares *= count
        np.clip(shares, 0, count - 1, out=shares)
        return np.asarray(table[np.fmin(shares, count, out=shares).astype(np.uint16)])

    def pixels(self, sizes: list[int], ends: list[tuple[float, float]]) -> Array:
        """The cells between those ends in x and y, averaged or interpolated to those sizes."""
        low: Any = self.norm.vmin
        high: Any = self.norm.vmax
        log = isinstance(self.norm, LogNorm)
        zero, unit = (0, np.sqrt(low) * np.sqrt(high)) if log else (low, high - low or 1)
        values: Any = np.empty(self.values.shape, np.float32)
        with np.errstate(over="ignore"):
            np.divide(self.values - zero if zero else self.values, unit, out=values)
        np.clip(values, -HUGE, HUGE, out=values)
        values[np.isinf(self.values)] = np.nan
        # Phases must not be averaged across their jump, but their colours may be.
        if self.cmap.name == "twilight":
            picture = Image.frombuffer("RGBX", values.shape[::-1], self.coloured(values), "raw", "RGBX", 0, 1)
            return smoothed(picture, sizes, ends).view(np.uint32)[..., 0]
        values = smoothed(Image.fromarray(values), sizes, ends)
        if log:
            values = 0.5 + np.log(np.maximum(values, 1 / HUGE)) / float(np.log(high / low) or 1)
        return self.coloured(values)

    def make_image(self, renderer: Any, magnification: float = 1, unsampled: bool = False) -> Any:
        norm: Any = self.norm
        if isinstance(self.norm, LogNorm) and norm.vmax > HUGE * norm.vmin:  # beyond single precision
            self.set_data(self.values)
            return super().make_image(renderer, magnification, unsampled)
        extent = self.get_window_extent(renderer).get_points().T * magnification
        view = self.axes.bbox.get_points().T * magnification
        corner, sizes, picks = [], [], []
        ends: list[tuple[float, float]] = []
        for cells, (start, end), (least, most) in zip(self.values.shape[::-1], extent, view, strict=True):
            first, last = round(max(min(start, end), least)), round(min(max(start, end), most))
            if last <= first:
                return None, 0, 0, None
            corner.append(first / magnification)
            edges = np.clip((np.arange(first, last + 1) - start) / (end - start) * cells, 0, cells)
            if abs(end - start) > SHARP_CELL * cells or edges[0] == edges[-1]:
                sizes.append(cells)
                ends.append((0, cells))
                picks.append(np.minimum((edges[1:] + edges[:-1]) / 2, cells - 1).astype(int))
            else:
                sizes.append(last - first)
                ends.append((edges.min(), edges.max()))
                picks.append(np.arange(last - first)[:: 1 if start < end else -1])
        words = self.pixels(sizes, ends).take(picks[0], axis=1).take(picks[1], axis=0)
        return words[..., None].view(np.uint8), *corner, IdentityTransform()
