"""Lines of plain text that know their size before anything is drawn. Lengths are in points."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

# Of a line, in font sizes.
ASCENT, DESCENT = 0.78, 0.22
MIDDLE_OF_DIGITS = 0.36
Side = Literal["left", "bottom", "right", "top"]


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @staticmethod
    def around(boxes: Iterable["Box"]) -> "Box":
        lefts, bottoms, rights, tops = zip(*boxes, strict=True)
        return Box(min(lefts), min(bottoms), max(rights), max(tops))

    def shares_x(self, other: "Box", gap: float = 0) -> bool:
        return self.left < other.right + gap and other.left < self.right + gap

    def shares_y(self, other: "Box", gap: float = 0) -> bool:
        return self.bottom < other.top + gap and other.bottom < self.top + gap


@cache
def font_of(size: float) -> FontProperties:
    return FontProperties(size=size)


@cache
def width_of(text: str, size: float) -> float:
    return float(text_to_path.get_text_width_height_descent(text, font_of(size), ismath=False)[0])


@dataclass(frozen=True)
class Label:
    text: str
    size: float
    x: float
    y: float
    anchor: float = 0.5  # the share of its length that comes before (x, y)
    angle: float = 0

    def point(self, along: float, height: float) -> tuple[float, float]:
        """At a share of its length, and at a height over its baseline in font sizes."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        forward = (along - self.anchor) * width_of(self.text, self.size)
        up = (height - MIDDLE_OF_DIGITS) * self.size
        return self.x + forward * cos - up * sin, self.y + forward * sin + up * cos

    @cached_property
    def box(self) -> Box:
        corners = (self.point(along, height) for along in (0, 1) for height in (-DESCENT, ASCENT))
        return Box.around(Box(x, y, x, y) for x, y in corners)

    def beyond(self, others: Iterable[Box], side: Side, gap: float) -> "Label":
        """Moved to that side of all the boxes that lie in its way."""
        own = self.box
        shares = own.shares_y if side in ("left", "right") else own.shares_x
        edge = Box.around(box for box in others if shares(box, 2))
        if side in ("left", "right"):
            shift = edge.left - gap - own.right if side == "left" else edge.right + gap - own.left
            return replace(self, x=self.x + shift)
        shift = edge.bottom - gap - own.top if side == "bottom" else edge.top + gap - own.bottom
        return replace(self, y=self.y + shift)

    def draw(self, renderer: RendererBase, pen: GraphicsContextBase, origin: Iterable[float]) -> None:
        """`origin` is in the renderer's units."""
        scale: Any = renderer.points_to_pixels(1.0)
        x, y = (start + scale * offset for start, offset in zip(origin, self.point(0, 0), strict=True))
        if renderer.flipy():
            y = round(renderer.get_canvas_width_height()[1] - y)  # a baseline between pixels is blurred
        renderer.draw_text(pen, x, y, self.text.replace("\n", " "), font_of(self.size), self.angle)
