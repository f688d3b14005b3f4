"""Compile terms over numbers and Booleans to Python functions. A whole real may come out as an `int`."""

from collections.abc import Callable, Sequence
from typing import Any

from hflz_chc.terms import Term, subterms
from hflz_chc.terms.arithmetic import plain_number

Compiled = Callable[[Sequence[Any]], tuple[Any, ...]]

Extension = Callable[[Term], Callable[..., Any] | None]
"""For a node of another theory, or one that may be undefined: the function of its arguments' values."""

_FORMS = {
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
}
_LONGEST_CHAIN = 50
"""Python's compiler recurses on each `+`."""


def compiled(variables: Sequence[Term], results: Sequence[Term], extension: Extension = lambda part: None) -> Compiled:
    """A function from the values of the variables to those of the results. Its code holds no text of the user's."""
    names = {variable: f"v{i}" for i, variable in enumerate(variables)}
    scope: dict[str, Any] = {}
    lines = [f"[{', '.join(f'v{i}' for i in range(len(variables)))}] = values"]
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
            lines.append(f"t{i} = {_FORMS[part.op].format(*args)}")
    lines.append(f"return ({''.join(f'{names[each]}, ' for each in results)})")
    exec("def function(values):\n " + "\n ".join(lines), scope)
    run: Compiled = scope["function"]
    return run
