"""OCaml's types, and unification with levels."""

from collections.abc import Iterable, Sequence

_INNERMOST = 1 << 60


class Type:
    """`name` is `int`, `bool`, `string`, `*` or `->`; it is empty for a variable. Unit is the empty tuple.

    Unification links equal types, variables or not, so look at a type only through `resolved`.
    """

    __slots__ = ("args", "level", "link", "name")

    def __init__(self, name: str = "", args: Sequence["Type"] = (), level: int = _INNERMOST) -> None:
        self.name, self.args, self.level = name, args, level
        self.link: Type | None = None

    def resolved(self) -> "Type":
        root = self
        while root.link is not None:
            root = root.link
        step = self
        while step.link is not None:
            following, step.link = step.link, root
            step = following
        return root


INT, BOOL, STRING, UNIT = Type("int"), Type("bool"), Type("string"), Type("*")


class Mismatch(Exception):
    """Two types do not unify. The message, which may be empty, adds to the obvious."""


def function_type(params: Sequence[Type], result: Type) -> Type:
    for param in reversed(params):
        result = Type("->", (param, result))
    return result


def arrows(type: Type, limit: int = _INNERMOST) -> list[Type]:
    """The function type itself, its result if that is a function type too, and so on."""
    found: list[Type] = []
    while len(found) < limit and (type := type.resolved()).name == "->":
        found.append(type)
        type = type.args[1]
    return found


def subtypes(roots: Iterable[Type]) -> list[Type]:
    """Each distinct part, resolved, from left to right."""
    found: dict[Type, None] = {}
    stack = list(roots)[::-1]
    while stack:
        type = stack.pop().resolved()
        if type not in found:
            found[type] = None
            stack += type.args[::-1]
    return list(found)


def variables(roots: Iterable[Type]) -> list[Type]:
    return [type for type in subtypes(roots) if not type.name]


def unify(left: Type, right: Type) -> None:
    left, right = left.resolved(), right.resolved()
    if left is right:
        return
    if not left.name:
        _bind(left, right)
    elif not right.name:
        _bind(right, left)
    elif left.name != right.name or len(left.args) != len(right.args):
        raise Mismatch("")
    elif left.args:
        for one, other in zip(left.args, right.args, strict=True):
            unify(one, other)
        left.link = right


def _bind(variable: Type, type: Type) -> None:
    for inner in variables([type]) if type.args else () if type.name else [type]:
        if inner is variable:
            raise Mismatch("; the type would have to contain itself")
        inner.level = min(inner.level, variable.level)
    variable.link = type


def substitute(type: Type, copies: dict[Type, Type]) -> Type:
    """Replace the variables that are keys of `copies`, which also collects the parts that were copied."""
    type = type.resolved()
    if type.args and type not in copies:
        copies[type] = Type(type.name, [substitute(arg, copies) for arg in type.args])
    return copies.get(type, type)


def show(*types: Type) -> list[str]:
    """The types as OCaml prints them, with common names for their variables. Very deep parts are left out."""
    names = {variable: f"'{chr(ord('a') + i % 26)}{i // 26 or ''}" for i, variable in enumerate(variables(types))}
    return [_show(type, names, 0, 10) for type in types]


def _show(type: Type, names: dict[Type, str], context: int, depth: int) -> str:
    type = type.resolved()
    if not type.args:
        return "unit" if type.name == "*" else type.name or names[type]
    if not depth:
        return "..."
    if type.name == "->":
        text = f"{_show(type.args[0], names, 1, depth - 1)} -> {_show(type.args[1], names, 0, depth - 1)}"
        return f"({text})" if context else text
    text = " * ".join([_show(arg, names, 2, depth - 1) for arg in type.args])
    return f"({text})" if context == 2 else text
