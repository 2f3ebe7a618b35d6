"""Turns the config's `columns` into what the table reads and computes."""

import graphlib
import re
from collections.abc import Collection
from typing import Any

from coldfield.study.formula import CONSTANTS, parsed
from coldfield.study.model import Column, Derived, Study, StudyError, key_of, suggestion
from coldfield.study.values import as_text, filled, label_of, quantity, split_source

# Columns that every table may have.
OWN_COLUMNS = ("row", "index", "status", "cause")
FITS = ("frequency", "amplitude")


def check_records(study: Study, key: str, dataset: str) -> None:
    """No fit can tell an alias from the truth, and evolve's own spacing resolves only the slow modes."""
    run = study.runs[key]
    is_default = "time" in run.options and not {"records", "config"} & run.options.keys()
    if run.command[0] == "evolve" and dataset.startswith("/observables/") and is_default:
        raise StudyError(
            "evolve's default records may miss a drive or a high mode, which would give a wrong fit; "
            f"set records in stages.{run.step}.options, to about ten for each period"
        )


def read_column(study: Study, name: str, spec: dict[str, Any]) -> Column:
    stages = [step.name for step in study.steps.values() if step.stage]
    sources = []
    for point in study.points:
        file, dataset = split_source(as_text(filled(spec["data"], point)))
        if not dataset or file not in stages:
            cure = suggestion(file, stages) if dataset else "write STAGE:/name, or {formula: ...}"
            raise StudyError(f"'{spec['data']}' is no dataset of a stage; {cure}")
        sources.append((key_of(file, label_of(point, study.steps[file].parameters)), dataset[1:]))
        if spec.get("take") in FITS:
            check_records(study, *sources[-1])
    return Column(name, sources, spec.get("take", "last"), spec.get("units"))


def check_names(study: Study, formula: str, columns: Collection[str]) -> None:
    known = [*study.points[0], *columns, "index", *CONSTANTS]
    for name in parsed(formula).names:
        if name in study.points[0]:
            for value in (point[name] for point in study.points):
                if not isinstance(value, int | float) and not quantity(value):
                    raise StudyError(f"{name} = {as_text(value)} is not a number; use another parameter")
        elif name not in known:
            step = study.steps.get(name.partition(".")[0])
            if study.columns is None and "." in name and step and step.parameters:
                continue
            cure = suggestion(name, known)
            if dashed := [
                other for other in [*columns, *study.steps] if re.match(rf"{re.escape(name)}-", other)
            ]:
                cure = f"put a name with a dash in quotes, as in 2*'{dashed[0]}'"
            elif step and "." in name:
                cure = f"add a column for it, such as {step.name}:/observables/{name.partition('.')[2]}"
            raise StudyError(f"there is no column '{name}'; {cure}")


def add_columns(study: Study, config: dict[str, Any]) -> None:
    specs = {name: spec if isinstance(spec, dict) else {"data": spec} for name, spec in config.items()}
    formulas = {name: as_text(spec["formula"]) for name, spec in specs.items() if "formula" in spec}
    # Formulas alone add to the automatic columns.
    study.columns = None if formulas and len(formulas) == len(specs) else []
    for name, spec in specs.items():
        try:
            if name in study.points[0] or name in OWN_COLUMNS:
                raise StudyError("the table has such a column already; choose another name")
            if ("data" in spec) == (name in formulas) or (name in formulas and "take" in spec):
                raise StudyError("give either data, with its take, or a formula")
            if name in formulas:
                check_names(study, formulas[name], specs)
            elif study.columns is not None:
                study.columns.append(read_column(study, name, spec))
        except StudyError as error:
            raise StudyError(f"columns.{name}: {error}") from None
    needs = {
        name: [used for used in parsed(text).names if used in formulas] for name, text in formulas.items()
    }
    try:
        order = list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        circle = " -> ".join(error.args[1])
        raise StudyError(f"columns need each other in a circle: {circle}; rename or change one") from None
    study.formulas = [Derived(name, formulas[name], specs[name].get("units")) for name in order]
