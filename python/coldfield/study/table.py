"""Gathers a study's results into study.csv and study.h5: a row for each point, a column for each quantity."""

import csv
import functools
import io
import math
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from coldfield.study.dimensions import Factors, factors_of, result_of
from coldfield.study.entries import MAX_ROWS, read_in_units, summary_of
from coldfield.study.formula import CONSTANTS, parsed
from coldfield.study.model import TABLE, UNITS_SUFFIX, Derived, Launch, Study, StudyError, suggestion
from coldfield.study.records import Record, outcome, write_file
from coldfield.study.units import in_si
from coldfield.study.values import as_text, quantity


@dataclass
class Table:
    parameters: list[str]
    rows: list[dict[str, Any]] = field(default_factory=list)
    # Each column of results, with its unit.
    units: dict[str, str] = field(default_factory=dict)
    # What turns each formula's value in SI into its column's.
    scales: dict[str, float] = field(default_factory=dict)

    def names(self) -> list[str]:
        index = ["index"] if any("index" in row for row in self.rows) else []
        return [*self.parameters, *index, *self.units, "status", "cause"]


class Gatherer:
    def __init__(self, launch: Launch) -> None:
        self.study = launch.study
        self.table = Table(list(self.study.points[0]))
        self.record: Callable[[str], Record] = functools.cache(lambda key: outcome(launch, key))
        self.open = functools.lru_cache(maxsize=32)(self.open_file)
        # The first fault of each column of the config.
        self.column_faults: dict[str, str] = {}
        # Of the columns with a formula.
        self.factors: dict[str, Factors] = {}
        self.summary = functools.cache(self.read_summary)

    def open_file(self, key: str) -> h5py.File:
        return h5py.File(self.study.runs[key].outputs[0], "r", locking=False)

    def read_summary(self, key: str) -> dict[str, Any]:
        # The user's own tool may write anything.
        with suppress(OSError), self.open_file(key) as file:
            return summary_of(file, self.table.units, f"{self.study.runs[key].step}.")
        return {}

    def add_point(self, number: int) -> None:
        study, keys = self.study, self.study.rows[number]
        row = dict(study.points[number]) | {"status": "ok", "cause": ""}
        faults = [key for key in keys if self.record(key).status in ("failed", "unfinished")]
        if faults:
            row["status"] = self.record(faults[0]).status
        # Without a fault of its own, a point may lack a stage that combines it with another point.
        lacking = faults or [key for key in keys if self.record(key).status == "skipped"]
        row["cause"] = "; ".join(f"{study.runs[key].step}: {self.record(key).cause}" for key in lacking)
        lists: dict[str, list[Any]] = {}
        for key in keys if study.columns is None else []:
            if study.runs[key].label and self.record(key).status == "ok":
                row |= self.summary(key)
        for column in study.columns or []:
            key, dataset = column.sources[number]
            self.table.units.setdefault(column.name, "1")
            if self.record(key).status != "ok":
                continue
            try:
                value, units = read_in_units(self.open(key), dataset, column.take, column.units)
                self.table.units[column.name] = units
                (lists if column.take == "all" else row)[column.name] = value
            except (StudyError, OSError) as error:
                cause = f"columns.{column.name}: in {study.runs[key].step}, {error}"
                self.column_faults.setdefault(column.name, cause)
                row |= {"status": "failed", "cause": "; ".join(filter(None, [row["cause"], cause]))}
        length = max(map(len, lists.values()), default=0)
        if len(self.table.rows) + length > MAX_ROWS:
            raise StudyError(f"the table would pass {MAX_ROWS:,} rows; use 'take: all' on shorter series")
        self.table.rows += [
            row
            | {"index": index}
            | {name: items[index] for name, items in lists.items() if index < len(items)}
            for index in range(length)
        ] or [row]

    def numbers(self, name: str) -> tuple[Any, Factors]:
        """A column in SI, with NaN for a gap, and its unit."""
        own = (self.study.units | self.table.units).get(name, "1")
        numbers, bases = [], set()
        for value in (row.get(name) for row in self.table.rows):
            if value is None or isinstance(value, int | float):
                number, unit = math.nan if value is None else value, own
            elif parts := quantity(value):
                number, unit = float(parts[0]), parts[1] or own
            else:
                raise StudyError(f"{name} = {as_text(value)} is not a number; use another column")
            base, size = in_si(unit)
            numbers.append(number * size)
            # A bare 0 goes with any unit.
            if base != "1" or abs(number) > 0:
                bases.add(base)
        if len(bases) > 1:
            raise StudyError(f"{name} has values in {' and in '.join(sorted(bases))}; give all in one unit")
        return np.array(numbers, float), self.factors.get(name, factors_of(min(bases, default="1")))

    def derive(self, column: Derived) -> None:
        """A point without a value has a gap, and does not fail: a theory may hold for some points only."""
        formula, rows, known = parsed(column.formula), self.table.rows, self.table.names()
        self.table.units[column.name] = column.units or "1"
        for name in formula.names:
            if name not in known and name not in CONSTANTS:
                if all(row["status"] != "ok" for row in rows):
                    return
                raise StudyError(f"there is no column '{name}'; {suggestion(name, known)}")
        inputs = {name: self.numbers(name) for name in formula.names if name in known}
        values = {name: numbers for name, (numbers, _) in inputs.items()}
        # An empty column has no unit to check, and its own fault is reported.
        if any(np.isnan(numbers).all() for numbers in values.values()):
            return
        factors = {name: each for name, (_, each) in inputs.items()}
        unit, scale, self.factors[column.name] = result_of(formula.tree, factors, column.units)
        self.table.units[column.name], self.table.scales[column.name] = unit, scale
        results = np.broadcast_to(formula(values) * scale, len(rows))
        for row, result in zip(rows, results.tolist(), strict=True):
            if not math.isnan(result):
                row[column.name] = result
        is_undefined = np.isnan(results) & ~np.any([np.isnan(each) for each in values.values()], axis=0)
        if is_undefined.any():
            place = np.argmax(is_undefined)
            where = "".join(f", {name} = {each[place]:g}" for name, each in values.items())
            raise StudyError(f"it has no finite value in row {place + 1}{where}; check the formula")

    def gather(self) -> Table:
        for number in range(len(self.study.points)):
            self.add_point(number)
        for column in self.study.formulas:
            try:
                self.derive(column)
            except StudyError as error:
                self.column_faults[column.name] = f"columns.{column.name}: {error}"
        return self.table


def typed(values: list[Any]) -> tuple[Any, str | None]:
    """Integers, else reals with NaN for a gap, else texts. Values with one unit become numbers."""
    present = [value for value in values if value is not None]
    if present and len(present) == len(values) and all(isinstance(value, int) for value in values):
        with suppress(OverflowError):
            return np.array(values, np.int64), None
    if all(isinstance(value, int | float) for value in present):
        return np.array([math.nan if value is None else value for value in values], float), None
    parts = [quantity(value) for value in values]
    if all(parts) and len(units := {part[1] for part in parts if part}) == 1:
        return np.array([part[0] for part in parts if part], float), units.pop() or None
    return np.array(["" if value is None else as_text(value) for value in values], h5py.string_dtype()), None


def write_table(study: Study, table: Table) -> None:
    csv_path, h5_path = map(Path, study.runs[TABLE].outputs)
    names = table.names()
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    units = study.units | table.units
    # After all others, so that each of those keeps its name and its place.
    measured = [name for name in names if units.get(name, "1") != "1"]
    ending = [units[name] for name in measured]
    writer.writerow([*names, *(name + UNITS_SUFFIX for name in measured)])
    writer.writerows(
        ["" if row.get(n) is None else as_text(row[n]) for n in names] + ending for row in table.rows
    )
    write_file(csv_path, text.getvalue())

    temporary = h5_path.with_name(f".{h5_path.name}.{os.getpid()}.tmp")
    with h5py.File(temporary, "w", locking=False) as file:
        file.attrs.update(coldfield_format=1, kind="study", tool="coldfield-study")
        file.attrs["inputs"] = study.files
        file.attrs["input_texts"] = [Path(path).read_text(errors="replace") for path in study.files]
        group = file.create_group("table", track_order=True)
        group.attrs["parameters"] = np.array(table.parameters, h5py.string_dtype())
        group["row"] = np.arange(len(table.rows))
        group["row"].make_scale("row")
        group["row"].attrs["units"] = "1"
        for name in names:
            group[name], unit = typed([row.get(name) for row in table.rows])
            group[name].attrs["units"] = unit or units.get(name, "1")
            group[name].dims[0].attach_scale(group["row"])
        for column in study.formulas:
            group[column.name].attrs.update(
                formula=column.formula, scale=table.scales.get(column.name, math.nan)
            )
        group.attrs["columns"] = names
    temporary.replace(h5_path)


def main() -> None:
    launch = Launch.current()
    gatherer = Gatherer(launch)
    try:
        write_table(launch.study, gatherer.gather())
        errors = []
        for name, cause in gatherer.column_faults.items():
            if any(name in row for row in gatherer.table.rows):
                print(f"table: warning: at some points, {cause}")
            else:
                errors.append(cause)
        if errors:
            raise StudyError(".\n".join(errors))
    except (StudyError, OSError) as error:
        sys.exit(f"table: error: {error}")


if __name__ == "__main__":
    main()
