"""Which functions are verified, and the core expression that calls one of them with arbitrary arguments."""

from collections.abc import Iterator, Mapping, Sequence

from hflz_chc.graphs import components
from hflz_chc.source import InputError, Source
from hflz_ocaml.core import (
    Apply,
    Binder,
    Case,
    Constant,
    Definition,
    Expression,
    Function,
    Let,
    Match,
    Named,
    Pattern,
    Primitive,
    ProgramError,
    Tuple,
    Use,
    Wildcard,
    binders,
    curried,
    let,
    mentions,
    nest,
    plain_variable,
    walk,
)
from hflz_ocaml.library import BOOL_ARGUMENT, ENTRY, INT_ARGUMENT, LibraryFunction
from hflz_ocaml.types import Type, arrows, show, subtypes


class Entry:
    """An entry point. `label` is its name, unless a later definition hides that."""

    def __init__(self, binder: Binder, label: str, patterns: Sequence[Pattern]) -> None:
        self.binder, self.label, self._patterns = binder, label, patterns
        self._types = [arrow.args[0] for arrow in arrows(binder.type)]
        if any(part.name == "->" for part in subtypes(self._types)):
            message = f"the entry point `{binder.name}` has type {show(binder.type)[0]}, so it takes a function"
            raise ProgramError(binder.at, f"{message}; call it from a `main`, or choose another with --entry")

    def call(self) -> Expression:
        """Choose each integer and Boolean of the arguments, from left to right, and make the call."""
        at = self.binder.at
        choices: list[tuple[Binder, str]] = []

        def argument(type: Type, names: Iterator[str]) -> Expression:
            type = type.resolved()
            if type.name == "*":
                return Tuple(at, [argument(item, names) for item in type.args])
            if type.name == "string":
                return Constant(at, '""')
            choices.append((Binder(at, next(names, "x")), BOOL_ARGUMENT if type.name == "bool" else INT_ARGUMENT))
            return Use(at, choices[-1][0])

        names = [[binder.name for binder in binders(pattern)] for pattern in self._patterns]
        args = [argument(type, iter(names[i] if i < len(names) else ())) for i, type in enumerate(self._types)]
        result = let(Wildcard(at), Apply(at, Use(at, self.binder), args), Tuple(at, ()))
        for binder, choice in reversed(choices):
            result = let(Named(binder), Primitive(at, choice), result)
        return result

    def spell(self, values: Sequence[int]) -> str:
        """The call as OCaml text, given what `call` chose."""
        rest = iter(values)

        def argument(type: Type) -> str:
            type = type.resolved()
            if type.name == "*":
                return f"({', '.join([argument(item) for item in type.args])})"
            return '""' if type.name == "string" else str(next(rest)).lower()

        name = self.binder.name
        head = name if name[0].isalpha() or name[0] == "_" else f"( {name} )"
        return " ".join([head, *[f"({text})" if text[0] == "-" else text for text in map(argument, self._types)]])


def find_entries(source: Source, definitions: Sequence[Definition], requested: str | None) -> list[Entry]:
    """The definitions must have their types."""
    visible = {binder.name: binder for definition in definitions for binder in definition.binders}
    params = {
        binder: curried(value)[0]
        for definition in definitions
        for pattern, value in definition.bindings
        if isinstance(value, Function) and (binder := plain_variable(pattern))
    }
    chosen = visible.get("main" if requested is None else requested)
    if chosen and arrows(chosen.type):
        found = [chosen]
    elif requested is None:
        found = [] if _calls_a_function(definitions) else _uncalled(definitions)
    elif chosen:
        raise ProgramError(chosen.at, f"the entry point `{requested}` is not a function")
    else:
        raise InputError(f"the entry point `{requested}` is not defined at the top level", source.name)
    entries, counts = [], dict.fromkeys(visible, 0)
    for binder in found:
        counts[binder.name] += 1
        label = binder.name if visible[binder.name] is binder else f"{binder.name} (hidden #{counts[binder.name]})"
        entries.append(Entry(binder, label, params.get(binder, ())))
    return entries


def _calls_a_function(definitions: Sequence[Definition]) -> bool:
    """Whether the top level runs a function of the file. A partial application runs nothing of it."""
    parts = list(walk(nest(definitions, Tuple(0, ())), into_functions=False))
    values = {
        binder: value
        for part in parts
        if isinstance(part, Let)
        for pattern, value in part.definition.bindings
        if (binder := plain_variable(pattern))
    }
    return any(isinstance(part, Apply) and _is_call(part, values) for part in parts)


def _is_call(application: Apply, values: Mapping[Binder, Expression]) -> bool:
    callee: Expression | None = application
    given = 0
    while isinstance(callee, Apply | Use | Let):
        if isinstance(callee, Apply):
            given += len(callee.args)
            callee = callee.function
        else:
            callee = values.get(callee.binder) if isinstance(callee, Use) else callee.body
    if not isinstance(callee, Function):
        return not arrows(application.type)
    params, body = curried(callee)
    # Of the library, only `|>` and `@@` call what they are given.
    if isinstance(callee, LibraryFunction) and not isinstance(body, Apply):
        return given > len(params) and not arrows(application.type)
    return given >= len(params)


def _uncalled(definitions: Sequence[Definition]) -> list[Binder]:
    """If only data mentions the functions, as in `let _ = f`, then that does not count: nothing would be verified."""
    return _unmentioned(definitions) or _unmentioned(
        [definition for definition in definitions if any(arrows(binder.type) for binder in definition.binders)]
    )


def _unmentioned(definitions: Sequence[Definition]) -> list[Binder]:
    """Functions that mention only each other all count, for otherwise none of them would be verified."""
    bindings = [binding for definition in definitions for binding in definition.bindings]
    position = {binder: i for i, (pattern, _) in enumerate(bindings) for binder in binders(pattern)}
    used = [[binder for binder in mentions(value) if binder in position] for _, value in bindings]
    edges = {i: [position[binder] for binder in each] for i, each in enumerate(used)}
    group = {i: members[0] for members in components(edges) for i in members}
    mentioned = {binder for i, each in enumerate(used) for binder in each if group[position[binder]] != group[i]}
    entered = {group[position[binder]] for binder in mentioned}
    recursive = {binder for definition in definitions if definition.recursive for binder in definition.binders}
    return [
        binder
        for binder, i in position.items()
        if arrows(binder.type) and (group[i] not in entered if binder in recursive else binder not in mentioned)
    ]


def driver(entries: Sequence[Entry]) -> Expression:
    """What runs after the top level. It first chooses the position of an entry point."""
    calls = [entry.call() for entry in entries]
    if not calls:
        return Tuple(0, ())
    cases = [Case(Constant(0, i), call) for i, call in enumerate(calls[:-1])] + [Case(Wildcard(0), calls[-1])]
    which = Binder(0, "entry")
    return let(Named(which), Primitive(0, ENTRY, [Constant(0, len(calls))]), Match(0, Use(0, which), cases))
