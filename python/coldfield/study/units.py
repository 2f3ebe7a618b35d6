"""The units of the table's columns. Their names are those of the tools' formulas."""

import functools
import math
import re
from contextlib import suppress
from typing import Any

from coldfield.plot.units import LENGTHS, PLANCK, TIMES, powers, spelled
from coldfield.study.model import StudyError
from coldfield.study.values import REFERENCE, texts_in

CONSTANTS = {"h": PLANCK, "hbar": PLANCK / (2 * math.pi), "kB": 1.380649e-23, "a0": 5.29177210903e-11}
SIZES: dict[str, dict[str, float]] = {
    "m": LENGTHS | {"a0": CONSTANTS["a0"]},
    "s": TIMES,
    "Hz": {"Hz": 1, "kHz": 1e3, "MHz": 1e6},
    "J": {"J": 1},
    "K": {"K": 1, "mK": 1e-3, "uK": 1e-6, "µK": 1e-6, "nK": 1e-9, "pK": 1e-12},
    "kg": {"kg": 1, "u": 1.66053906660e-27},
    "W": {"W": 1, "mW": 1e-3, "uW": 1e-6, "µW": 1e-6},
}
UNITS = {name: (base, size) for base, sizes in SIZES.items() for name, size in sizes.items()}
ANGULAR = "rad s^-1"
# f = omega/(2 pi), f = E/h and T = E/kB, as the tools' options read them.
EQUIVALENTS = {
    (ANGULAR, "Hz"): 1 / (2 * math.pi),
    ("Hz", ANGULAR): 2 * math.pi,
    ("J", "Hz"): 1 / PLANCK,
    ("J", "K"): 1 / CONSTANTS["kB"],
}


def si_factors(unit: str) -> tuple[dict[str, float], float] | None:
    """The powers of SI units in one such as um^2 or mm/s, and its size in them. None if it is unknown."""
    factors: dict[str, float] = {}
    size = 1.0
    for number, part in enumerate(unit.split("/")):
        try:
            # powers() knows no digits, which a0 has.
            found = {part: 1.0} if part in UNITS else powers(part)
        except ValueError:
            return None
        if found is None or found.keys() - {*UNITS, "rad"} or any(abs(n) > 9 for n in found.values()):
            return None
        for name, power in found.items():
            base, own = UNITS.get(name, (name, 1))
            factors[base] = factors.get(base, 0) + (-power if number else power)
            size *= own ** (-power if number else power)
    return {name: power for name, power in factors.items() if power}, size


@functools.cache
def in_si(unit: str) -> tuple[str, float]:
    """The SI unit, and this one's size in it. An unknown unit stands for itself."""
    found = si_factors(unit)
    return (spelled(dict(sorted(found[0].items()))) or "1", found[1]) if found else (unit, 1)


def conversion(old: str, new: str) -> float:
    (old_base, old_size), (new_base, new_size) = in_si(old), in_si(new)
    if old_base != new_base and (old_base, new_base) not in EQUIVALENTS:
        bases = [old_base, *(to for start, to in EQUIVALENTS if start == old_base)]
        known = ", ".join(name for base in bases for name in SIZES.get(base, [base]))
        reason = ", as it may or may not be angular" if (old_base, new_base) == ("s^-1", "Hz") else ""
        raise StudyError(f"{old} cannot be given in {new}{reason}; choose from {known}, or use a formula")
    return EQUIVALENTS.get((old_base, new_base), 1) * old_size / new_size


def ratio(old: str, new: str) -> float | None:
    """The conversion, or the inverse of the opposite one. None if there is neither."""
    with suppress(StudyError):
        return conversion(old, new)
    with suppress(StudyError):
        return 1 / conversion(new, old)
    return None


def attached_units(options: Any) -> dict[str, str]:
    """The parameters that always stand before one and the same unit, as in ${t}ms."""
    endings: dict[str, set[str]] = {}
    for text in texts_in(options):
        for found in REFERENCE.finditer(text):
            ending = re.split(r"\W", text[found.end() :], maxsplit=1)[0]
            endings.setdefault(found[2] or found[3], set()).add(ending)
    return {name: min(units) for name, units in endings.items() if len(units) == 1 and min(units) in UNITS}
