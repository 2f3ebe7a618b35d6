"""Turns the config's `sweep` into points: the product of lists, ranges and tables."""

import itertools
import math
import os
import re
from fractions import Fraction
from typing import Any

from coldfield.study.model import Point, StudyError, suggestion
from coldfield.study.sheet import read_sheet
from coldfield.study.values import as_list, as_text, quantity, references

MAX_POINTS = 100_000


def check_count(count: int) -> None:
    if count > MAX_POINTS:
        raise StudyError(f"that makes {count:,} points, and a study may have {MAX_POINTS:,}; split it")


def range_values(spec: dict[str, Any]) -> list[Any]:
    """Exact fractions keep 0.3 the same number, and so the same file, whatever the count."""
    if "count" in spec and "step" in spec:
        raise StudyError("give count or step, not both")
    ends = [quantity(spec[key]) for key in ("from", "to", "step") if key in spec]
    units = {end[1] for end in ends if end and (end[1] or float(end[0]))} or {""}
    if None in ends or len(units) > 1:
        raise StudyError("from, to and step must be numbers with one and the same unit")
    first, last, *step = (Fraction(end[0]) for end in ends if end)
    if "count" in spec:
        count = int(spec["count"])
        stride = (last - first) / (count - 1)
    elif spec.get("log"):
        raise StudyError("a logarithmic range needs a count")
    elif not step and (first.denominator > 1 or last.denominator > 1):
        raise StudyError("give a count or a step")
    else:
        stride = step[0] if step else Fraction(1)
        if stride == 0 or (last - first) / stride < 0:
            raise StudyError("the step does not lead from the first value to the last")
        count = math.floor((last - first) / stride) + 1
    check_count(count)
    values: list[Any] = [first + stride * number for number in range(count)]
    if spec.get("log"):
        if first * last <= 0:
            raise StudyError("a logarithmic range cannot reach or cross 0")
        inner = (
            float(first) * float(last / first) ** (number / (count - 1)) for number in range(1, count - 1)
        )
        values = [first, *(Fraction(f"{value:.14g}") for value in inner), last]
    numbers = [
        int(value) if value.denominator == 1 and abs(value) < 1e16 else float(value) for value in values
    ]
    unit = units.pop()
    return [as_text(number) + unit for number in numbers] if unit else numbers


def factor_rows(name: str, spec: Any, used: set[str], files: list[str]) -> list[Point]:
    """The values that vary together under one entry of the sweep."""
    if isinstance(spec, dict) and "table" in spec:
        files.append(os.path.expanduser(spec["table"]))  # noqa: PTH111 (Path would drop a ./)
        return read_sheet(files[-1], used)
    values = range_values(spec) if isinstance(spec, dict) else as_list(spec)
    if not any(isinstance(value, dict) for value in values):
        return [{name: value} for value in values]
    for number, row in enumerate(values):
        if not isinstance(row, dict) or set(row) != set(values[0]):
            raise StudyError(f"entry {number + 1} does not have the same names as the first")
    return values


def points_of(config: dict[str, Any], files: list[str]) -> list[Point]:
    """Adds the tables that it reads to `files`. A config without a sweep has one empty point."""
    if "sweep" not in config:
        return [{}]
    sweep = config["sweep"]
    entries = (
        sweep if isinstance(sweep, dict) else {"": {"table": sweep} if isinstance(sweep, str) else sweep}
    )
    used = set(references([config["stages"], config.get("figures"), config.get("columns")]))
    if not used:
        raise StudyError("sweep: no stage uses it; write $NAME as the value of an option")
    factors: dict[str, list[Point]] = {}
    names: list[str] = []
    for name, spec in entries.items():
        place = f"sweep.{name}".rstrip(".")
        try:
            factors[place] = factor_rows(name, spec, used, files)
            check_count(math.prod(map(len, factors.values())))
        except StudyError as error:
            raise StudyError(f"{place}: {error}") from None
        if twice := set(names) & set(factors[place][0]):
            raise StudyError(f"{place}: '{min(twice)}' is swept twice; keep one")
        names += factors[place][0]
    if unknown := used - set(names):
        cure = suggestion(min(unknown), names)
        raise StudyError(
            f"the sweep has no '{min(unknown)}'; {cure} (${{t}}ms ends a name, and $$ is a dollar)"
        )
    formulas = [
        spec.get("formula", "") for spec in config.get("columns", {}).values() if isinstance(spec, dict)
    ]
    used.update(re.findall(r"[A-Za-z][\w.]*", as_text(formulas)))
    for place, rows in factors.items():
        if not used & set(rows[0]):
            raise StudyError(
                f"{place}: nothing uses it; write ${next(iter(rows[0]))} in a stage, or remove it"
            )
    points = (
        dict(item for row in rows for item in row.items()) for rows in itertools.product(*factors.values())
    )
    return list({tuple(as_text(point[name]) for name in names): point for point in points}.values())
