"""Evaluate terms on Python values, as compiled functions or lazily. A whole real may come out as an `int`."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from hflz_chc.terms import Number, Term, free_variables, subterms
from hflz_chc.terms.arithmetic import plain_number

Compiled = Callable[[Sequence[Any]], tuple[Any, ...]]

Extension = Callable[[Term], Callable[..., Any] | None]
"""For a node of another theory, or one that may be undefined: the function of its arguments' values."""

FORMS = {
    "not": "not {0}",
    "ite": "{1} if {0} else {2}",
    "=": "{0} == {1}",
    "<=": "{0} <= {1}",
    "<": "{0} < {1}",
    "*": "{0} * {1}",
    "mod": "{0} % abs({1})",
    "div": "({0} - {0} % abs({1})) // {1}",
    "to_real": "{0}",
    "to_int": "{0} // 1",
    "select": "{0}[{1}]",
    "store": "{0}.stored({1}, {2})",
}
"""The meaning of each operator, as Python source."""

_LONGEST_CHAIN = 50
"""Python's compiler recurses on each `+`."""


@cache
def operation(op: str) -> Callable[..., Any]:
    function: Callable[..., Any] = eval(f"lambda a, b=None, c=None: {FORMS[op].format(*'abc')}")
    return function


def compiled(variables: Sequence[Term], results: Sequence[Term], extension: Extension = lambda part: None) -> Compiled:
    """A function from the values of the variables to those of the results. It computes every subterm."""
    names = {variable: f"v{i}" for i, variable in enumerate(variables)}
    scope: dict[str, Any] = {}
    lines = [
        f"[{', '.join(f'v{i}' for i in range(len(variables)))}] = values",
        *_steps(results, names, scope, extension),
    ]
    return _function([*lines, f"return ({''.join(f'{names[each]}, ' for each in results)})"], scope)


def compiled_on_mapping(term: Term, extension: Extension) -> Callable[[Mapping[Any, Any]], Any]:
    """It looks up its variables. It raises `ArithmeticError` only for a subterm that the value depends on."""
    names = {variable: f"v{i}" for i, variable in enumerate(free_variables(term))}
    scope: dict[str, Any] = {f"key_{name}": variable for variable, name in names.items()}
    scope["lazily"] = lambda values: LazyEvaluator(values.__getitem__, extension).value(term)
    lines = [*[f"{name} = values[key_{name}]" for name in names.values()], *_steps([term], names, scope, extension)]
    lines.append(f"return {names[term]}")
    return _function(["try:", *[f" {each}" for each in lines], "except ArithmeticError: return lazily(values)"], scope)


def _steps(results: Sequence[Term], names: dict[Term, str], scope: dict[str, Any], extension: Extension) -> list[str]:
    """An assignment for each subterm, which joins the `names`. No text of the user's reaches them."""
    lines = []
    for i, part in enumerate(subterms(results, skip=set(names))):
        names[part], args = f"t{i}", [names[arg] for arg in part.args]
        if part.op == "const":
            scope[f"t{i}"] = part.data if isinstance(part.data, int) else plain_number(part.data)
        elif (function := extension(part)) is not None:
            scope[f"f{i}"] = function
            lines.append(f"t{i} = f{i}({', '.join(args)})")
        elif part.op == "+" and len(args) > _LONGEST_CHAIN:
            lines.append(f"t{i} = sum([{', '.join(args)}])")
        elif part.op in ("and", "or", "+"):
            lines.append(f"t{i} = {f' {part.op} '.join(args)}")
        else:
            lines.append(f"t{i} = {FORMS[part.op].format(*args)}")
    return lines


def _function(lines: Sequence[str], scope: dict[str, Any]) -> Callable[[Any], Any]:
    exec("def function(values):\n " + "\n ".join(lines), scope)
    function: Callable[[Any], Any] = scope["function"]
    return function


class LazyEvaluator:
    """For one assignment to numbers and Booleans. It asks `lookup` only for the variables that it needs."""

    def __init__(self, lookup: Callable[[Term], Number], extension: Extension | None = None) -> None:
        self._lookup, self._extension = lookup, extension
        self._values: dict[Term, Number] = {}

    def value(self, term: Term) -> Any:
        """An `int`, unless the term is real."""
        known = self._values.get(term)
        if known is None:
            known = self._values[term] = self._compute(term)
        return known

    def _compute(self, term: Term) -> Any:
        op, args = term.op, term.args
        if op == "var":
            return self._lookup(term)
        if op == "const":
            return plain_number(term.data)
        if op in ("and", "or"):
            return (self.decisive(term) is None) == (op == "and")
        if op == "ite":
            return self.value(args[1 if self.value(args[0]) else 2])
        if op == "+":
            return sum([self.value(arg) for arg in args])
        function = (self._extension and self._extension(term)) or operation(op)
        return function(self.value(args[0]), self.value(args[1])) if len(args) == 2 else function(self.value(args[0]))

    def decisive(self, junction: Term) -> Term | None:
        """The smallest operand that settles the junction alone."""
        wanted = junction.op == "or"
        for operand in _by_size(junction):
            if self.value(operand) == wanted:
                return operand
        return None


@lru_cache(maxsize=1 << 16)
def _by_size(junction: Term) -> list[Term]:
    return sorted(junction.args, key=lambda each: each.size)
