"""A column's formula. Python only parses the text: what is computed is a short list of NumPy's functions."""

import ast
import functools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from coldfield.study import units
from coldfield.study.model import StudyError, suggestion

MAX_LENGTH = 1000
MAX_DEPTH = 100
CONSTANTS = {"pi": math.pi, "e": math.e} | units.CONSTANTS
OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
}
NUMPY_NAMES = (
    "sqrt cbrt pow exp log log2 log10 hypot sin cos tan asin acos atan atan2 "
    "sinh cosh tanh asinh acosh atanh abs sign floor ceil mod"
)
FUNCTIONS: dict[str, np.ufunc] = {"ln": np.log, "min": np.minimum, "max": np.maximum} | {
    name: getattr(np, name) for name in NUMPY_NAMES.split()
}
TOKEN = re.compile(
    r"""(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?P<unit>[A-Za-zµ]\w*)?
      | (?P<function>[A-Za-z]\w*)(?=\s*\()
      | \$?(?P<name>[A-Za-z][\w.]*) | \$\{(?P<braced>\w+)\} | (?P<quote>['"])(?P<quoted>.+?)(?P=quote)
      | (?P<sign>\*\*|[-+*/^(),])
      | (?P<other>\S)""",
    re.ASCII | re.VERBOSE,
)
Values = Mapping[str, Any]


@dataclass(frozen=True)
class Number:
    # In SI.
    value: float
    unit: str


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Apply:
    function: np.ufunc
    operands: list["Node"]


Node = Number | Name | Apply


def computed(node: Node, values: Values) -> Any:
    if isinstance(node, Number):
        return node.value
    if isinstance(node, Name):
        return values[node.name] if node.name in values else CONSTANTS[node.name]
    with np.errstate(all="ignore"):
        return node.function(*(computed(operand, values) for operand in node.operands))


class Formula:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise StudyError(f"a formula may have {MAX_LENGTH:,} characters; split it into several columns")
        self.text = text
        # The columns and constants that it uses.
        self.names: list[str] = []
        self.numbers: list[Number] = []
        try:
            tree = ast.parse(" ".join(map(self.as_python, TOKEN.finditer(text))), mode="eval")
        except (SyntaxError, RecursionError, MemoryError):
            raise self.malformed() from None
        self.tree = self.compiled(tree.body, 1)

    def malformed(self) -> StudyError:
        return StudyError(
            f"'{self.text}' is no formula; check its brackets, and that an operator stands between any two "
            "values, as in 2*(g + 1)"
        )

    def as_python(self, token: re.Match[str]) -> str:
        """Names become _0, _1 and so on, as a column may be called lambda, and numbers n0, n1."""
        if token["number"]:
            if (unit := token["unit"]) and unit not in units.UNITS:
                raise StudyError(f"there is no unit '{unit}'; for a product, write {token['number']}*{unit}")
            number = float(token["number"]) * units.in_si(unit or "1")[1]
            if math.isinf(number):
                raise StudyError(f"{token[0]} is too large; numbers end at 1e308")
            self.numbers.append(Number(number, unit or "1"))
            return f"n{len(self.numbers) - 1}"
        if name := token["name"] or token["braced"] or token["quoted"]:
            if name not in self.names:
                self.names.append(name)
            return f"_{self.names.index(name)}"
        if token["function"] and token[0] not in FUNCTIONS:
            raise StudyError(f"there is no function '{token[0]}'; {suggestion(token[0], FUNCTIONS)}")
        if token["other"]:
            raise StudyError(f"a formula cannot hold '{token[0]}'; its operators are + - * / ^")
        return token[0].replace("^", "**")

    def compiled(self, node: ast.expr, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise StudyError(f"a formula may nest {MAX_DEPTH} operations; split it into several columns")
        match node:
            case ast.Name(placeholder) if placeholder[1:].isdigit():
                place = int(placeholder[1:])
                return Name(self.names[place]) if placeholder[0] == "_" else self.numbers[place]
            case ast.UnaryOp(operator, operand) if type(operator) in OPERATORS:
                function, operands = OPERATORS[type(operator)], [operand]
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                function, operands = OPERATORS[type(operator)], [left, right]
            case ast.Call(ast.Name(name), operands, []) if name in FUNCTIONS:
                function = FUNCTIONS[name]
                if len(operands) != function.nin:
                    wanted = "one value" if function.nin == 1 else "two values"
                    raise StudyError(f"{name} takes {wanted}, not {len(operands)}")
            case _:
                raise self.malformed()
        return Apply(function, [self.compiled(operand, depth + 1) for operand in operands])

    def __call__(self, values: Values) -> Any:
        """Numbers or arrays go in, and hide constants of their name. NaN marks what is not finite."""
        result = computed(self.tree, values)
        return np.where(np.isfinite(result), result, math.nan)


parsed = functools.cache(Formula)
