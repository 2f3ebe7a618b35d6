"""Where an axis has its ticks, and which of their labels fit. Lengths are in points."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm
from matplotlib.ticker import FixedLocator, Formatter, LogFormatter, LogLocator, MaxNLocator, ScalarFormatter

from coldfield.plot.fields import Array
from coldfield.plot.labels import Label
from coldfield.plot.units import RAISED

MAJOR_LENGTH, MINOR_LENGTH = 3.5, 2
LABEL_DISTANCE = 7


def power_of_ten(value: float) -> str:
    """Without a formula, whose parser takes longer to start than a panel to draw."""
    mantissa, exponent = f"{value:.9e}".split("e")
    power = "10" + str(int(exponent)).translate(RAISED)
    return power if float(mantissa) == 1 else f"{float(mantissa):.10g}\N{MULTIPLICATION SIGN}{power}"


@dataclass(frozen=True)
class Ticks:
    major: Array  # distances from the start of the axis
    minor: Array
    texts: dict[float, str]  # by distance
    offset: str = ""  # what all the texts leave out, such as 1e-3
    named: bool = False  # so that a text cannot be told from its neighbours

    @staticmethod
    def at(
        major: Any, minor: Any, formatter: Formatter, shares: Callable[[Array], Any], length: float
    ) -> "Ticks":
        """`shares` takes values to their share of the way along the axis."""

        def in_view(values: Any) -> dict[float, int]:
            found = shares(np.asarray(values, float)) if len(values) else ()
            return {
                length * float(at): number for number, at in enumerate(found) if abs(at - 0.5) < 0.5 + 1e-9
            }

        majors, minors = in_view(major), in_view(minor)
        if not isinstance(formatter, LogFormatter):
            every = formatter.format_ticks(major)
            texts = {at: every[number] for at, number in majors.items()}
        elif len(majors) > 1:
            texts = {at: power_of_ten(major[number]) for at, number in majors.items()}
        else:
            values = {at: minor[n] for at, n in minors.items()} | {at: major[n] for at, n in majors.items()}
            rounder = {at: v for at, v in values.items() if f"{v:.3e}"[:5] in ("1.000", "2.000", "5.000")}
            values = rounder if len(rounder) > 2 else values
            texts = {at: f"{v:.10g}" if 1e-3 <= v < 1e5 else power_of_ten(v) for at, v in values.items()}
        texts = {at: text for at, text in sorted(texts.items()) if text}
        return Ticks(np.array([*majors]), np.array([*minors]), texts, formatter.get_offset())

    @staticmethod
    def of_axis(axis: Axis, length: float) -> "Ticks":
        scale, locator = axis.get_transform(), axis.get_major_locator()
        low, high = scale.transform(axis.get_view_interval())

        def shares(values: Array) -> Any:
            return (scale.transform(values) - low) / (high - low)

        ticks = Ticks.at(locator(), axis.get_minor_locator()(), axis.get_major_formatter(), shares, length)
        return replace(ticks, named=isinstance(locator, FixedLocator))

    @staticmethod
    def of_colours(norm: Any, length: float) -> "Ticks":
        low, high = norm.vmin, norm.vmax
        count = int(np.clip(length / (2 * matplotlib.rcParams["font.size"]), 2, 9))
        if isinstance(norm, LogNorm):
            major = LogLocator(numticks=count).tick_values(low, high)
            minor = LogLocator(subs="auto", numticks=count).tick_values(low, high)
            span = np.log(high / low)
            return Ticks.at(major, minor, LogFormatter(), lambda values: np.log(values / low) / span, length)
        formatter: Any = ScalarFormatter()
        formatter.create_dummy_axis()
        formatter.axis.set_view_interval(low, high)
        major = MaxNLocator(count, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
        return Ticks.at(major, (), formatter, lambda values: (values - low) / (high - low), length)

    def choices(self, angle: float, may_turn: bool) -> Iterator[tuple[Sequence[float], float, float]]:
        """Which texts to show, how large and at what angle, the most legible first."""
        size, places = matplotlib.rcParams["font.size"], list(self.texts)
        zero = next((n for n, text in enumerate(self.texts.values()) if not text.strip("0.")), 0)
        thinned = [places[zero % step :: step] for step in range(1, len(places) + 1)]
        yield places, size, angle
        if not self.named:
            yield from ((some, size, angle) for some in thinned[1:] if len(some) > 2)
        yield places, 0.8 * size, angle
        angle = 90 if may_turn else angle
        yield from ((some, scale * size, angle) for some in thinned for scale in (0.8, 0.65))

    def labels_below(self, angle: float) -> list[Label]:
        for places, size, turn in self.choices(angle, may_turn=True):
            if turn:
                labels = [Label(self.texts[at], size, at, -LABEL_DISTANCE, 1, turn) for at in places]
                fits = all(np.diff(places) * abs(math.sin(math.radians(turn))) >= size)
            else:
                labels = [Label(self.texts[at], size, at, -LABEL_DISTANCE - 0.4 * size) for at in places]
                fits = not any(a.box.shares_x(b.box, 0.4 * size) for a, b in itertools.pairwise(labels))
            if fits:
                break
        return labels

    def labels_beside(self, edge: float, on_right: bool) -> list[Label]:
        places, size, _ = next(c for c in self.choices(0, may_turn=False) if np.all(np.diff(c[0]) >= c[1]))
        x, anchor = (edge + LABEL_DISTANCE, 0) if on_right else (edge - LABEL_DISTANCE, 1)
        return [Label(self.texts[at], size, x, at, anchor) for at in places]
