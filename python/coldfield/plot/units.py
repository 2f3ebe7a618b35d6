"""The units in which values are shown."""

import re
from dataclasses import dataclass

PLANCK = 6.62607015e-34
LENGTHS: dict[str, float] = {"m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "µm": 1e-6, "nm": 1e-9}
TIMES: dict[str, float] = {"s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
RAISED = str.maketrans("-0123456789.", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹·")
FACTOR = re.compile(r"([A-Za-zµ]+)(?:\^(-?[\d.]+))?")


@dataclass(frozen=True)
class Unit:
    name: str = "1"
    size: float = 1  # in the file's units

    def label(self, text: str) -> str:
        raised = re.sub(r"\^(-?[\d.]+)", lambda power: power[1].translate(RAISED), self.name)
        return text if self.name in ("1", "") else f"{text} ({raised})"

    def amount(self, value: float) -> str:
        return f"{value:.4g}" if self.name in ("1", "") else f"{value:.4g} {self.name}"


def powers(units: str) -> dict[str, float] | None:
    """{"kg": 1, "s": -1} for "kg s^-1", or None for text of another form."""
    factors = [FACTOR.fullmatch(word) for word in units.split() if word != "1"]
    return {found[1]: float(found[2] or 1) for found in factors if found} if all(factors) else None


def spelled(factors: dict[str, float]) -> str:
    return " ".join(name if power == 1 else f"{name}^{power:g}" for name, power in factors.items() if power)


def squared(units: str) -> str:
    factors = powers(units)
    if factors is None:
        return f"({units})^2"
    return spelled({name: 2 * power for name, power in factors.items()}) or "1"


def integrated(units: str) -> str:
    """Times a metre."""
    factors = powers(units)
    return f"{units} m" if factors is None else spelled(factors | {"m": factors.get("m", 0) + 1}) or "1"


def handy(units: str, largest: float) -> Unit:
    """Small lengths and times get a prefix, powers of length are in µm, and an energy is over h."""
    if units in ("m", "s"):
        for prefix, size in (("µ", 1e-6), ("m", 1e-3)):
            if 0 < largest < 1000 * size:
                return Unit(prefix + units, size)
        return Unit(units)
    if units == "J":
        return Unit("h Hz", PLANCK)
    factors = powers(units)
    if factors and set(factors) == {"m"}:
        return Unit(spelled({"µm": factors["m"]}), 1e-6 ** factors["m"])
    return Unit(units)
