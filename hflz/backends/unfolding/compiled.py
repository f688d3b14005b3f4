"""Terms over integers and Booleans, compiled to Python closures."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from hflz_chc.evidence import Undecided
from hflz_chc.terms import BOOL, INT, Term

Code = Callable[[Mapping[Any, Any]], Any]
"""Takes the values of the variables. Raises `ArithmeticError` if the term has no value, or a huge one."""

_LARGEST_TERM = 100_000
_MOST_BITS = 4096


def _multiply(left: int, right: int) -> int:
    if left.bit_length() + right.bit_length() > _MOST_BITS:
        raise OverflowError
    return left * right


_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<=": operator.le,
    "+": operator.add,
    "*": _multiply,
    "mod": lambda left, right: left % abs(right),
    "div": lambda left, right: (left - left % abs(right)) // right,
}


class Compiler(dict[Term, Code]):
    """Compiles a term when it is first looked up."""

    def __missing__(self, term: Term) -> Code:
        if term.size > _LARGEST_TERM:
            raise Undecided("a term is too large for concrete runs")
        code = self[term] = _compile(term)
        return code


def _compile(term: Term) -> Code:
    op, data = term.op, term.data
    if term.sort not in (INT, BOOL):
        raise Undecided("concrete runs know only integers and Booleans")
    parts = [_compile(arg) for arg in term.args]
    match op, parts:
        case "var", _:
            return operator.itemgetter(term)
        case "const", _:
            return lambda env: data
        case "not", [only]:
            return lambda env: not only(env)
        case "ite", [test, then, otherwise]:
            return lambda env: then(env) if test(env) else otherwise(env)
        case "and" | "or", _:
            return _junction(parts, decisive=op == "or")
        case _, [left, right] if op in _BINARY:
            function = _BINARY[op]
            return lambda env: function(left(env), right(env))
        case "+", _:
            return lambda env: sum([part(env) for part in parts])
    raise Undecided(f"concrete runs do not know the operator {op}")


def _junction(parts: list[Code], decisive: bool) -> Code:
    def run(env: Mapping[Any, Any]) -> bool:
        for part in parts:
            if part(env) == decisive:
                return decisive
        return not decisive

    return run
