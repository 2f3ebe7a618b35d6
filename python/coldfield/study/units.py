"""The units of the table's columns. Their names are those of the tools' formulas."""

import math
import re
from typing import Any

from coldfield.plot.units import PLANCK
from coldfield.study.model import StudyError
from coldfield.study.values import REFERENCE, texts_in

CONSTANTS = {"h": PLANCK, "hbar": PLANCK / (2 * math.pi), "kB": 1.380649e-23, "a0": 5.29177210903e-11}
SIZES: dict[str, dict[str, float]] = {
    "m": {"m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "µm": 1e-6, "nm": 1e-9, "a0": CONSTANTS["a0"]},
    "s": {"s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9},
    "Hz": {"Hz": 1, "kHz": 1e3, "MHz": 1e6},
    "J": {"J": 1},
    "K": {"K": 1, "mK": 1e-3, "uK": 1e-6, "µK": 1e-6, "nK": 1e-9, "pK": 1e-12},
    "kg": {"kg": 1, "u": 1.66053906660e-27},
    "W": {"W": 1, "mW": 1e-3, "uW": 1e-6, "µW": 1e-6},
}
UNITS = {name: (base, size) for base, sizes in SIZES.items() for name, size in sizes.items()}
ANGULAR = "rad s^-1"
# f = omega/(2 pi), f = E/h and T = E/kB, as the tools' options read them.
EQUIVALENTS = {(ANGULAR, "Hz"): 1 / (2 * math.pi), ("J", "Hz"): 1 / PLANCK, ("J", "K"): 1 / CONSTANTS["kB"]}


def in_si(unit: str) -> tuple[str, float]:
    """The SI unit, and this one's size in it. An unknown unit stands for itself."""
    return UNITS.get(unit, (unit, 1))


def conversion(old: str, new: str) -> float:
    (old_base, old_size), (new_base, new_size) = in_si(old), in_si(new)
    if old_base != new_base and (old_base, new_base) not in EQUIVALENTS:
        bases = [old_base, *(to for start, to in EQUIVALENTS if start == old_base)]
        known = ", ".join(name for base in bases for name in SIZES.get(base, [base]))
        raise StudyError(f"{old} cannot be given in {new}; choose from {known}, or use a formula")
    return EQUIVALENTS.get((old_base, new_base), 1) * old_size / new_size


def attached_units(options: Any) -> dict[str, str]:
    """The parameters that always stand before one and the same unit, as in ${t}ms."""
    endings: dict[str, set[str]] = {}
    for text in texts_in(options):
        for found in REFERENCE.finditer(text):
            ending = re.split(r"\W", text[found.end() :], maxsplit=1)[0]
            endings.setdefault(found[2] or found[3], set()).add(ending)
    return {name: min(units) for name, units in endings.items() if len(units) == 1 and min(units) in UNITS}
