"""A value of the config as an argument, as part of a file's name, and in place of $NAME."""

import re
from collections.abc import Iterator
from typing import Any

from coldfield.study.model import Point, digest

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?"
QUANTITY = re.compile(rf"({NUMBER})\s*([^\W\d]\w*)?")
REFERENCE = re.compile(r"\$(?:(\$)|([A-Za-z]\w*)|\{([A-Za-z]\w*)\})", re.ASCII)
MAX_LABEL = 150


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def as_text(value: Any) -> str:
    """Numbers keep every digit, and no more."""
    if isinstance(value, list):
        return ",".join(map(as_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def quantity(value: Any) -> tuple[str, str] | None:
    """The number and the unit, maybe empty, of a value such as 5ms."""
    found = QUANTITY.fullmatch(as_text(value).strip())
    return (found[1], found[2] or "") if found else None


def split_source(source: str) -> tuple[str, str]:
    """A source's stage or file, and the rest: empty, or :/name."""
    file, mark, dataset = source.rpartition(":/") if ":/" in source else (source, "", "")
    return file, mark + dataset


def option_words(name: str, value: Any) -> list[str]:
    """The form --name=value keeps a value such as -0.5*y from being read as an option."""
    if isinstance(value, dict):
        return [word for item in value["repeat"] for word in option_words(name, item)]
    flag = "--" + name.replace("_", "-")
    if isinstance(value, bool):
        return [flag] if value else []
    return [f"{flag}={as_text(value)}"]


def slug(value: Any) -> str:
    text = as_text(value)
    if re.fullmatch(r"[A-Za-z0-9.+_-]{1,40}", text):
        return text
    if len(text) <= 40 and re.fullmatch(rf"{NUMBER}(,{NUMBER})+", text):
        return text.replace(",", "~")
    return re.sub(r"[^A-Za-z0-9.+-]+", "_", text)[:24] + "@" + digest(text)[:12]


def label_of(point: Point, names: list[str]) -> str:
    """Such as g=100_omega=0.5. It has no comma, at which some options would split a path."""
    label = "_".join(f"{name}={slug(point[name])}" for name in names)
    return label if len(label) <= MAX_LABEL else f"{label[: MAX_LABEL - 17]}@{digest(label)}"


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def references(value: Any) -> Iterator[str]:
    """Each NAME of a $NAME or ${NAME}, anywhere in the value."""
    for text in texts_in(value):
        yield from (found[2] or found[3] for found in REFERENCE.finditer(text) if not found[1])


def needs_brackets(text: str, before: str, after: str) -> bool:
    """So that $a^2 is 1 for a = -1, and 2*$f doubles all of f."""
    beside_operator = re.search(r"[-+*/^]\s*$", before) or re.match(r"\s*[-+*/^]", after)
    part_of_word = re.search(r"[\w.]$", before) or re.match(r"[\w.]", after)
    is_simple = re.fullmatch(rf"(?![-+]){NUMBER}|[A-Za-z_]\w*", text)
    return bool(beside_operator and not part_of_word and not is_simple)


def filled(value: Any, point: Point, formulas: bool = False) -> Any:
    """Puts the point's values in. A lone $NAME keeps the value's type. Without a sweep, $ is just text."""
    if isinstance(value, dict):
        return {name: filled(item, point, formulas) for name, item in value.items()}
    if isinstance(value, list):
        return [filled(item, point, formulas) for item in value]
    if not isinstance(value, str) or not point:
        return value
    if (lone := REFERENCE.fullmatch(value)) and not lone[1]:
        return point[lone[2] or lone[3]]

    def replacement(found: re.Match[str]) -> str:
        text = found[1] or as_text(point[found[2] or found[3]])
        bracketed = (
            formulas and not found[1] and needs_brackets(text, value[: found.start()], value[found.end() :])
        )
        return f"({text})" if bracketed else text

    return REFERENCE.sub(replacement, value)
