"""SMT-LIB expressions, evaluated with no code of hflz."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any


@cache
def parsed(text: str) -> Any:
    """A word, or a tuple of expressions."""
    stack: list[list[Any]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        else:
            done = tuple(stack.pop()) if token == ")" else token
            stack[-1].append(done)
    return stack[0][0]


def value(expression: Any, names: Mapping[str, Any]) -> Any:
    """`names` has the variables and the functions. Any other word is a numeral, perhaps after a `#`."""
    if isinstance(expression, str):
        return names[expression] if expression in names else int(expression.lstrip("#"))
    return names[expression[0]](*[value(each, names) for each in expression[1:]])
