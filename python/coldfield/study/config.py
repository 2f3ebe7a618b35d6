"""Checks a study's config before anything runs."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from coldfield.study.model import WORKFLOWS, StudyError, suggestion

# YAML 1.1 takes 1e-3 for text, as it has no decimal point.
EXPONENT_FORM = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d{1,3}")
# Where such a word is a name or a heading.
TEXT_PLACES = re.compile(r"results|figures/[^/]+/title")


def with_numbers(value: Any, place: str = "") -> Any:
    if isinstance(value, dict):
        return {name: with_numbers(item, f"{place}/{name}".lstrip("/")) for name, item in value.items()}
    if isinstance(value, list):
        return [with_numbers(item, place) for item in value]
    is_number = isinstance(value, str) and EXPONENT_FORM.fullmatch(value) and not TEXT_PLACES.fullmatch(place)
    return float(value) if is_number else value


def check_commas(node: yaml.MappingNode) -> None:
    """YAML reads {beam: 8,1} as beam: 8 and a key 1 without a value."""
    entry, parts, line = "", [], 0
    for key, value in node.value if node.flow_style else []:
        between = (key.end_mark.buffer or ":")[key.end_mark.pointer : value.start_mark.pointer]
        if value.value == "" and ":" not in between and isinstance(key, yaml.ScalarNode):
            parts.append(key.value)
            line = line or key.start_mark.line + 1
        elif line:
            break
        else:
            entry, parts = (key.value, [value.value]) if isinstance(value, yaml.ScalarNode) else ("", [])
    if not line:
        return
    text = ",".join(parts)
    if not entry:
        raise StudyError(
            f"line {line}: '{parts[0]}' has no value; write {parts[0]}: VALUE, or true for a flag"
        )
    flag = f", or {parts[1]}: true for a flag" if re.fullmatch(r"[a-z][a-z-]+", parts[1]) else ""
    raise StudyError(
        f"line {line}: inside {{...}} a comma ends a value, so {entry}: {text} is cut after {parts[0]}; "
        f'write {entry}: [{", ".join(parts)}] for a list, {entry}: "{text}" for one text{flag}'
    )


def check_text(node: yaml.Node | None) -> None:
    """Refuses what YAML would change in silence: a repeated key, and integers in base 8 or 60."""
    if isinstance(node, yaml.MappingNode):
        check_commas(node)
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                raise StudyError(f"line {key.start_mark.line + 1}: '{key.value}' stands twice; keep one")
            seen.add(str(key.value))
            check_text(value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            check_text(item)
    elif node and node.tag.endswith((":int", ":float")) and re.search(r"^[-+]?0\d+$|:", node.value):
        line = node.start_mark.line + 1
        raise StudyError(f"line {line}: YAML reads {node.value} in base 8 or 60; put it in quotes")


def check_file(path: str | Path) -> None:
    try:
        node = yaml.compose(Path(path).read_bytes())
        check_text(node)
    except OSError as error:
        raise StudyError(f"cannot read '{path}': {error.strerror}") from None
    except RecursionError:
        raise StudyError(f"'{path}' holds itself through an anchor, or is nested too deeply") from None
    except yaml.YAMLError as error:
        raise StudyError(
            f"'{path}' is not YAML: {error}\n"
            "Inside {...} or [...], put quotes round a text that holds a comma, a colon or ${name}."
        ) from None
    if not isinstance(node, yaml.MappingNode):
        raise StudyError(f"'{path}' has no keys; a config starts with 'stages:'")


def check_schema(config: dict[str, Any]) -> None:
    schema = yaml.safe_load((WORKFLOWS / "schemas" / "config.schema.yaml").read_text())
    errors = list(jsonschema.Draft202012Validator(schema).iter_errors(config))
    if not errors:
        return
    # A misspelt key also leaves a required one missing: name the cause.
    error = min(errors, key=lambda found: found.validator != "additionalProperties")
    message = error.message
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        key = next(key for key in error.instance if key not in known)
        cure = suggestion(key, known)
        if key == "sweep":
            cure = "list the values as NAME under the top-level key 'sweep', and write $NAME here"
        message = f"there is no key '{key}'; {cure}"
    elif error.validator == "enum":
        message = (
            f"there is no choice {error.instance!r}; {suggestion(error.instance, error.validator_value)}"
        )
    elif "description" in error.schema:
        message = f"{error.instance!r} is not {error.schema['description']}"
    raise StudyError(f"{'.'.join(map(str, error.absolute_path)) or 'top level'}: {message}")


def checked(config: dict[str, Any], files: Sequence[str | Path]) -> dict[str, Any]:
    if not files:
        raise StudyError(f"name a config, such as --configfile {WORKFLOWS / 'examples' / 'demo.yaml'}")
    for path in files:
        check_file(path)
    converted: dict[str, Any] = with_numbers(config)
    check_schema(converted)
    return converted
