"""Turns a config into runs: command lines with their input and output files."""

import graphlib
import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from coldfield.study.columns import OWN_COLUMNS, add_columns
from coldfield.study.config import checked
from coldfield.study.model import (
    TABLE,
    Point,
    Run,
    Step,
    Study,
    StudyError,
    digest,
    key_of,
    module_command,
    suggestion,
)
from coldfield.study.process import is_script
from coldfield.study.sweep import points_of
from coldfield.study.tools import file_options_of, find_tools, located, options_of
from coldfield.study.units import attached_units
from coldfield.study.values import as_list, as_text, filled, label_of, option_words, references, split_source

# Options that the workflow passes itself, and what a config writes instead.
RESERVED = {"output": "results", "device": "the stage's device", "threads": "the stage's threads"}
# As in --potential-of 2=trap.
COMPONENT = re.compile(r"^(\d+=)(.+)")
# Changes with what the table holds, so that an older one is made again.
TABLE_FORMAT = 3


def check_options(place: str, stage: dict[str, Any]) -> None:
    """Now, and not at each point once the stages before it have run."""
    known = options_of(stage["tool"])
    for key in ("options", "inputs", "outputs"):
        for option in stage.get(key, {}):
            if option in RESERVED:
                raise StudyError(f"{place}.{key}: set {RESERVED[option]} instead of '{option}'")
            if known and option.replace("_", "-") not in known:
                cure = suggestion(option, known)
                raise StudyError(f"{place}.{key}: {stage['tool']} has no option '{option}'; {cure}")


def grouped(points: Iterable[Point], names: list[str]) -> dict[str, list[Point]]:
    groups: dict[str, list[Point]] = {}
    for point in points:
        groups.setdefault(label_of(point, names), []).append(point)
    return groups


class Links:
    """Resolves the sources of one run, and remembers what they are. A run that combines has many points."""

    def __init__(self, planner: "Planner", place: str, points: list[Point]) -> None:
        self.planner, self.place, self.points = planner, place, points
        self.inputs: dict[str, None] = {}
        self.needs: dict[str, None] = {}

    def arguments(self, sources: Any) -> list[str]:
        words: list[str] = []
        for source in as_list(sources):
            found = (
                self.argument(as_text(item), p) for p in self.points for item in as_list(filled(source, p))
            )
            words += dict.fromkeys(found)
        return words

    def argument(self, source: str, point: Point) -> str:
        if (numbered := COMPONENT.fullmatch(source)) and not Path(split_source(source)[0]).exists():
            return numbered[1] + self.argument(numbered[2], point)
        file, dataset = split_source(source)
        products = self.planner.products
        if file in products:
            stage, suffix = products[file]
            key = key_of(stage, label_of(point, self.planner.study.steps[stage].parameters))
            file = str(self.planner.study.results / f"{key}.{suffix}")
            self.needs[key] = None
        elif file == "none":
            return file
        elif not re.search(r"[./]", file):
            raise StudyError(f"{self.place}: there is no stage '{file}'; {suggestion(file, products)}")
        elif not Path(file := os.path.expanduser(file)).is_file():  # noqa: PTH111 (Path would drop a ./)
            stem = file.removesuffix(".h5")
            cure = f"for the stage's, write {stem}" if stem in products else f"paths start from {Path.cwd()}"
            raise StudyError(f"{self.place}: there is no file '{file}'; {cure}")
        elif maker := self.planner.makers.get(os.path.normpath(file)):
            raise StudyError(f"{self.place}: this study writes '{file}'; name it as '{maker}'")
        self.inputs[file] = None
        return ("./" if file.startswith("-") else "") + file + dataset


class Planner:
    def __init__(self, config: dict[str, Any], study: Study, config_folder: Path) -> None:
        self.config, self.study, self.config_folder = config, study, config_folder
        self.tools = find_tools()
        # Each name that a source may use, with its stage and its file's suffix.
        self.products: dict[str, tuple[str, str]] = {}
        for name, stage in config["stages"].items():
            self.products[name] = (name, "h5")
            for suffix in stage.get("outputs", {}).values():
                if (name, suffix) in self.products.values():
                    raise StudyError(f"stages.{name}.outputs: the suffix '{suffix}' is taken; use another")
                self.products[f"{name}.{suffix}"] = (name, suffix)
        self.makers = {str(study.results / ".".join(file)): name for name, file in self.products.items()}

    def names_in(self, value: Any) -> set[str]:
        return set(references(value)) if "sweep" in self.config else set()

    def stages_in(self, sources: list[Any]) -> list[str]:
        """The stages that the sources name, at any point."""
        texts = [source for entry in sources for source in as_list(entry)]
        points = self.study.points if self.names_in(texts) else self.study.points[:1]
        items = {as_text(item) for text in texts for point in points for item in as_list(filled(text, point))}
        files = {split_source(COMPONENT.sub(r"\2", item))[0] for item in items}
        return sorted({self.products[file][0] for file in files if file in self.products})

    def add(self, name: str, place: str, spec: dict[str, Any], needs: list[str], stage: Any = None) -> Step:
        """A step depends on the parameters that it or its sources name, less those that it combines."""
        own = self.names_in(
            {key: value for key, value in spec.items() if key not in ("input", "inputs", "data")}
        )
        parameters = self.names_in(spec).union(*(self.study.steps[need].parameters for need in needs))
        for combined in as_list(spec.get("combine", [])):
            if combined in own:
                raise StudyError(
                    f"{place}: it combines all values of '{combined}', so it cannot use ${combined}"
                )
            if combined not in parameters:
                cure = suggestion(combined, parameters)
                raise StudyError(f"{place}.combine: its sources do not depend on '{combined}'; {cure}")
            parameters.remove(combined)
        self.study.steps[name] = Step(name, needs, sorted(parameters), stage)
        return self.study.steps[name]

    def add_runs(self, step: Step, place: str, make: Callable[[str, Links], tuple[Any, ...]]) -> None:
        for label, points in grouped(self.study.points, step.parameters).items():
            links = Links(self, place, points)
            command, outputs, options = make(label, links)
            run = Run(step.name, label, command, list(links.inputs), outputs, list(links.needs), options)
            self.study.runs[run.key] = run

    def add_stages(self) -> None:
        stages = self.config["stages"]
        needs = {
            name: self.stages_in([stage.get("input", []), *stage.get("inputs", {}).values()])
            for name, stage in stages.items()
        }
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            raise StudyError(f"stages need each other in a circle: {' -> '.join(error.args[1])}") from None
        for name in order:
            self.add_stage(name, stages[name], needs[name])

    def check_names_no_stage(self, place: str, option: str, value: Any) -> None:
        """Under `options` a name is only text, and the tool would look for a file of that name."""
        for item in value["repeat"] if isinstance(value, dict) else as_list(value):
            file = split_source(COMPONENT.sub(r"\2", as_text(item)))[0]
            stage = file if file in self.products else file.removesuffix(".h5")
            if stage in self.products and file != "none" and not Path(file).exists():
                source = as_text(item).replace(file, stage, 1)
                raise StudyError(
                    f"{place}.{option}: '{stage}' is a stage, and options are passed on as text; "
                    f"move it to inputs, as in inputs: {{{option}: {source}}}"
                )

    def add_stage(self, name: str, stage: dict[str, Any], needs: list[str]) -> None:
        place = f"stages.{name}"
        if name == "all" or name.startswith("figure-"):
            raise StudyError(f"{place}: the workflow uses this name itself; choose another")
        try:
            tool = located(stage["tool"], self.config_folder, self.tools)
        except StudyError as error:
            raise StudyError(f"{place}: {error}") from None
        stage = stage | {"tool": tool}
        check_options(place, stage)
        file_options = file_options_of(tool)
        device = stage.get("device", self.config.get("device"))

        def make(label: str, links: Links) -> tuple[Any, ...]:
            stem = self.study.results / key_of(name, label)
            outputs = [f"{stem}.h5"]
            command = [tool, *links.arguments(stage.get("input", []))]
            for option, sources in stage.get("inputs", {}).items():
                command += option_words(option, {"repeat": links.arguments(sources)})
            options = filled(stage.get("options", {}), links.points[0], formulas=True)
            if is_script(tool):
                links.inputs[tool] = None
            for option, value in options.items():
                if option.replace("_", "-") in file_options:
                    self.check_names_no_stage(f"{place}.options", option, value)
                command += option_words(option, value)
            for option, suffix in stage.get("outputs", {}).items():
                outputs.append(f"{stem}.{suffix}")
                command += option_words(option, outputs[-1])
            if device:
                options |= {"device": filled(device, links.points[0])}
                command += option_words("device", options["device"])
            dashed = {option.replace("_", "-"): value for option, value in options.items()}
            return command + option_words("output", outputs[0]), outputs, dashed

        settings = stage | {"resources": self.config.get("resources", {}) | stage.get("resources", {})}
        self.add_runs(self.add(name, place, stage | {"device": device}, needs, settings), place, make)

    def add_figure(self, name: str, figure: dict[str, Any]) -> None:
        place, step = f"figures.{name}", f"figure-{name}"

        def path(label: str) -> str:
            return str(
                self.study.results / "figures" / f"{key_of(name, label)}.{figure.get('format', 'png')}"
            )

        if figure.get("plot") == "sweep":
            return self.add_sweep_figure(step, place, figure, path(""))

        def make(label: str, links: Links) -> tuple[Any, ...]:
            spec = {key: value for key, value in figure.items() if key not in ("combine", "data")}
            spec = filled(spec, links.points[0]) | {"data": links.arguments(figure["data"])}
            if "title" in spec:
                spec["title"] = as_text(spec["title"])
            if "x" in figure:
                spec["x"] = links.arguments(figure["x"])[0]
            command = module_command("plot", f"--figure={json.dumps(spec)}", f"--output={path(label)}")
            return command, [path(label)], {}

        needs = self.stages_in([figure["data"], figure.get("x", [])])
        return self.add_runs(self.add(step, place, figure, needs), place, make)

    def add_sweep_figure(self, step: str, place: str, figure: dict[str, Any], output: str) -> None:
        study = self.study
        if "sweep" not in self.config:
            raise StudyError(f"{place}: a plot of a sweep needs the top-level key 'sweep'")
        parameters = list(study.points[0])
        for name in as_list(figure.get("average", [])):
            if name not in parameters:
                raise StudyError(
                    f"{place}.average: the sweep has no '{name}'; {suggestion(name, parameters)}"
                )
        formulas = [column.name for column in study.formulas]
        for name in set(as_list(figure.get("curve", []))) - set(formulas):
            cure = (
                suggestion(name, formulas) if formulas else "add NAME: {formula: ...} to columns, and name it"
            )
            raise StudyError(f"{place}.curve: '{name}' is no column with a formula; {cure}")
        if "curve" in figure and "color" in figure:
            raise StudyError(f"{place}: a map has no curves; remove color or curve")
        if study.columns is not None:
            known = [*parameters, *(column.name for column in study.columns), *formulas, "index"]
            for key in ("x", "y", "color", "error"):
                for name in set(as_list(figure.get(key, []))) - set(known):
                    raise StudyError(f"{place}.{key}: there is no column '{name}'; {suggestion(name, known)}")
        table = study.runs[TABLE].outputs[1]
        study.steps[step] = Step(step, [TABLE], [])
        command = module_command("plot.sweeps", table, json.dumps(figure), output)
        study.runs[step] = Run(step, "", command, [table], [output], [TABLE])

    def add_table(self) -> None:
        study = self.study
        if "study" in self.config["stages"]:
            raise StudyError("stages.study: the table of results is study.h5; choose another name")
        for name in set(OWN_COLUMNS) & study.points[0].keys():
            raise StudyError(f"sweep: the table has a column '{name}' of its own; choose another name")
        stages = list(study.steps.values())
        study.rows = [
            [key_of(step.name, label_of(p, step.parameters)) for step in stages] for p in study.points
        ]
        if "columns" in self.config:
            add_columns(study, self.config["columns"])
        units = attached_units([stage.get("options") for stage in self.config["stages"].values()])
        for name in sorted(units.keys() & study.points[0].keys()):
            if all(isinstance(point[name], int | float) for point in study.points):
                study.units[name] = units[name]
        version = digest([TABLE_FORMAT, study.units, study.points, study.rows, self.config.get("columns")])
        inputs = [run.outputs[0] for run in study.runs.values()]
        outputs = [str(study.results / f"study.{suffix}") for suffix in ("csv", "h5")]
        study.runs[TABLE] = Run(
            TABLE, "", module_command("study.table", version), inputs, outputs, list(study.runs)
        )
        study.steps[TABLE] = Step(TABLE, list(study.steps), [])


def load(config: dict[str, Any], config_files: Sequence[str | Path]) -> Study:
    config = checked(config, config_files)
    files = [str(path) for path in config_files]
    results = Path(config.get("results", Path("results", Path(files[-1]).stem))).expanduser()
    planner = Planner(config, Study(results, files, points_of(config, files)), Path(config_files[-1]).parent)
    planner.add_stages()
    if "sweep" in config or "columns" in config:
        planner.add_table()
    for name, figure in config.get("figures", {}).items():
        planner.add_figure(name, figure)
    return planner.study
