"""Carries units through a formula, and gives its result in the unit that a column asks for.

SI cannot tell Hz from rad/s, so a value keeps the factors that it was made of, and not just their dimension.
"""

import math
from collections.abc import Mapping

import numpy as np

from coldfield.plot.units import spelled
from coldfield.study.formula import Apply, Name, Node, Number, computed
from coldfield.study.model import StudyError
from coldfield.study.units import ANGULAR, EQUIVALENTS, UNITS, in_si, si_factors

Factors = dict[str, float]
TURN = "2*pi"
# One over a second that may or may not be angular, and a sum of terms of different makes.
RATE, MIXED = "rate", "mixed"
# Starts a unit that is not known here, such as lz's hbar. It counts as a pure number.
LABEL = "label:"
ENERGY: Factors = {"kg": 1, "m": 2, "s": -2}
PER_SECOND: Factors = {"s": -1}
DIMENSIONS: dict[str, Factors] = {
    **{name: {name: 1} for name in ("kg", "m", "s", "K")},
    **dict.fromkeys(("Hz", ANGULAR, RATE), PER_SECOND),
    # The seconds in h and hbar.
    "h": {"s": 1},
    "hbar": {"s": 1},
    "J": ENERGY,
    "W": ENERGY | {"s": -3},
}
CONSTANTS: dict[str, Factors] = {
    "pi": {"pi": 1},
    "e": {},
    "h": {"J": 1, "h": 1},
    "hbar": {"J": 1, "hbar": 1},
    "kB": {"J": 1, "K": -1},
    "a0": {"m": 1},
}
# With one of these, nothing says whether a rate is angular: c/L is not, and c k is.
OPAQUE = {"kg", "m", "W", "pi", RATE, MIXED}
ROOTS = {np.sqrt: 1 / 2, np.cbrt: 1 / 3, np.abs: 1, np.negative: 1, np.positive: 1}
SUMS = (np.add, np.subtract, np.minimum, np.maximum, np.hypot, np.mod, np.atan2)
ENERGY_CURE = "an energy in Hz or K needs its constant, as in h*f, hbar*omega or kB*T"


def product(*parts: tuple[Factors, float]) -> Factors:
    """Of each part to its power. Rounding lets three cube roots make a whole."""
    total: Factors = {}
    for factors, exponent in parts:
        for name, power in factors.items():
            total[name] = total.get(name, 0) + power * exponent
    rounded = {
        name: power if abs(power - round(power)) > 1e-9 else round(power) for name, power in total.items()
    }
    return {name: power for name, power in rounded.items() if power}


def dimension(factors: Factors) -> Factors:
    total = product(*((DIMENSIONS.get(name, {}), power) for name, power in factors.items()))
    return {name: round(total[name], 9) for name in ("kg", "m", "s", "K") if name in total}


def turns(factors: Factors) -> float | None:
    """The factors of 2 pi in a value: 0 for a rate in Hz, and 1 for one in rad/s. None if it is unknown."""
    if OPAQUE & factors.keys():
        return None
    return round(factors.get(ANGULAR, 0) + factors.get(TURN, 0) - factors.get("hbar", 0), 9)


def factors_of(unit: str) -> Factors:
    parsed = si_factors(unit)
    if parsed is None:
        return {LABEL + unit: 1} if unit else {}
    factors = dict(parsed[0])
    radians = factors.pop("rad", 0)
    if factors.get("s", 0) < 0:
        rates = -factors.pop("s")
        return factors | ({ANGULAR: rates} if rates == radians else {RATE: rates})
    return product((factors, 1), ({TURN: 1}, radians))


def si_unit(factors: Factors) -> str:
    own = dimension(factors)
    if own == PER_SECOND and turns(factors) == 1:
        return ANGULAR
    if own == PER_SECOND and turns(factors) == 0 and "s" not in factors:
        return "Hz"
    return "J" if own == ENERGY else spelled(own) or "1"


def described(factors: Factors) -> str:
    return f"a value in {si_unit(factors)}" if dimension(factors) else "a pure number"


def cure_for(*parts: Factors) -> str:
    may_be_energy = any({"J", "Hz", ANGULAR, "K"} & factors.keys() for factors in parts)
    return ENERGY_CURE if may_be_energy else "check the units of its parts"


def check_two_pi(factors: Factors) -> None:
    """Refuses f/omega, hbar*f and h*omega, which SI would let pass."""
    present = {"Hz", ANGULAR, "h", "hbar", TURN, "pi"} & factors.keys()
    if present in ({"Hz", ANGULAR}, {"Hz", "hbar"}, {ANGULAR, "h"}):
        first, second = sorted(present)
        raise StudyError(
            f"it joins a value in {first} with {second}, and so lacks a factor of 2 pi; "
            "write 2*pi*f for a frequency f in Hz, or omega/(2*pi) for one in rad/s"
        )


def of_sum(left: Factors, right: Factors) -> Factors:
    if left == right:
        return left
    own = dimension(left)
    if own != dimension(right):
        is_bare = not own or not dimension(right)
        cure = "give the number its unit, as in 5um or n*1um" if is_bare else cure_for(left, right)
        raise StudyError(f"it adds or compares {described(left)} and {described(right)}; {cure}")
    check_two_pi(left)
    check_two_pi(right)
    if not own:
        return {}
    counts = turns(left), turns(right)
    if None not in counts and counts[0] == counts[1]:
        return left
    if None not in counts and own.keys() == {"s"} and own["s"] < 0:
        raise StudyError("it adds or compares frequencies in Hz and in rad/s; write 2*pi*f for one in Hz")
    return own | {MIXED: 1}


def check_pure(factors: Factors, user: str) -> None:
    if dimension(factors):
        raise StudyError(
            f"{user} needs a pure number, not {described(factors)}; divide it by a unit, as in t/1ms"
        )
    check_two_pi(factors)


def is_number(node: Node, value: float) -> bool:
    return isinstance(node, Number) and node.unit == "1" and node.value == value


def is_constant(node: Node, columns: Mapping[str, Factors]) -> bool:
    if isinstance(node, Apply):
        return all(is_constant(operand, columns) for operand in node.operands)
    return isinstance(node, Number) or node.name not in columns


def of_product(node: Apply, left: Factors, right: Factors) -> Factors:
    sign = 1 if node.function is np.multiply else -1
    before = node.operands[0]
    follows_two = (sign == 1 and is_number(before, 2)) or (
        isinstance(before, Apply) and before.function is node.function and is_number(before.operands[1], 2)
    )
    if follows_two and node.operands[1] == Name("pi") and right == CONSTANTS["pi"]:
        right = {TURN: 1}
    if sign == -1 and right == {TURN: 1} and dimension(left) == PER_SECOND and turns(left) is None:
        return {"Hz": 1}
    result = product((left, 1), (right, sign))
    # However an energy was made, it is in Hz over h and in rad/s over hbar.
    return {"J": 1} if dimension(result) == ENERGY and {"kg", "m"} & result.keys() else result


def inferred(node: Node, columns: Mapping[str, Factors]) -> Factors:
    if isinstance(node, Name):
        return columns[node.name] if node.name in columns else CONSTANTS[node.name]
    if isinstance(node, Number):
        # Such a number may be 2 pi written out, or may be chance.
        is_near = any(math.isclose(node.value, (2 * math.pi) ** n, rel_tol=2e-3) for n in (1, -1))
        return CONSTANTS["pi"] if is_near and node.unit == "1" else factors_of(node.unit)
    function, parts = node.function, [inferred(operand, columns) for operand in node.operands]
    if function in (np.multiply, np.divide):
        return of_product(node, *parts)
    if function in ROOTS:
        return product((parts[0], ROOTS[function]))
    if function in SUMS:
        terms = [part for part, each in zip(parts, node.operands, strict=True) if not is_number(each, 0)]
        total = of_sum(terms[0], terms[-1]) if terms else {}
        return {} if function is np.atan2 else total
    if function is np.power:
        check_pure(parts[1], "an exponent")
        if is_constant(node.operands[1], columns) and abs(power := computed(node.operands[1], {})) < 100:
            return product((parts[0], float(power)))
        check_pure(parts[0], "a power with such an exponent")
    elif function is not np.sign:
        check_pure(parts[0], function.__name__)
    return {}


def rate_scale(factors: Factors, base: str) -> float:
    """To Hz or rad/s. A rate that shows no kind is angular if its column says so."""
    count = turns(factors)
    if count == 1 or (count is None and base == ANGULAR):
        return EQUIVALENTS.get((ANGULAR, base), 1)
    if count == 0 and (base == "Hz" or "s" not in factors):
        return EQUIVALENTS.get(("Hz", base), 1)
    if count in (None, 0):
        raise StudyError(
            f"nothing shows whether this rate is angular, so it cannot be given in {base}; write "
            + ("(...)/(2*pi) if it is" if base == "Hz" else "2*pi*(...) if it is in cycles a second")
            + ", or units: s^-1 for the number as it is"
        )
    raise StudyError(f"it has {count:g} factors of 2 pi, where Hz has none and rad/s has one; check them")


def scale_to(factors: Factors, wanted: str) -> float:
    """What the formula's value in SI is multiplied by."""
    target, own = factors_of(wanted), dimension(factors)
    base, size = in_si(wanted)
    labels = [name.removeprefix(LABEL) for name in factors if name.startswith(LABEL)]
    if own == ENERGY and ("J", base) in EQUIVALENTS:
        return EQUIVALENTS["J", base] / size
    if own != dimension(target):
        example = wanted if wanted in UNITS else "um"
        cure = cure_for(factors, target) if own else f"multiply it by its unit, as in 1{example}"
        raise StudyError(f"it gives {described(factors)}, which cannot be given in {wanted}; {cure}")
    if len(labels) == 1 and factors == factors_of(labels[0]) and wanted not in ("1", labels[0]):
        raise StudyError(f"{labels[0]} cannot be converted to {wanted}; remove units")
    if base in ("Hz", ANGULAR):
        return rate_scale(factors, base) / size
    if any(factors.get(name) != target.get(name) for name in ("Hz", ANGULAR) if name in target):
        raise StudyError(f"nothing shows whether its rates are angular; choose {spelled(own)}, not {wanted}")
    return 1 / size


def result_of(tree: Node, columns: Mapping[str, Factors], wanted: str | None) -> tuple[str, float, Factors]:
    """A column's unit, the scale from SI to it, and its factors in further formulas."""
    factors = inferred(tree, columns)
    own, unit = dimension(factors), wanted or si_unit(factors)
    for name in ("Hz", ANGULAR, "K"):
        if not wanted and factors.keys() == {"J", name} and factors["J"] == -factors[name]:
            raise StudyError(f"it is a ratio of J and {name}; {ENERGY_CURE}")
    scale = scale_to(factors, wanted) if wanted else 1
    check_two_pi(factors)
    # A time such as 1/omega stays angular, though its unit cannot say so.
    is_time = own == {"s": 1} and turns(factors) is not None
    is_kept = is_time or (not wanted and (own == PER_SECOND or factors == {TURN: 1}))
    return unit, scale, factors if is_kept else factors_of(unit)
