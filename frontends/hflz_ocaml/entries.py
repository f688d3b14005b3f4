"""Which functions are verified, and the core expression that calls one of them with arbitrary arguments."""

from collections.abc import Iterator, Mapping, Sequence

from hflz_chc.graphs import components
from hflz_chc.source import InputError, Source
from hflz_ocaml.core import (
    Apply,
    Argument,
    Binder,
    Case,
    Constant,
    Definition,
    Expression,
    Function,
    Let,
    LibraryFunction,
    Match,
    Named,
    Pattern,
    Primitive,
    ProgramError,
    Sealed,
    Tuple,
    Use,
    Wildcard,
    binders,
    children,
    curried,
    let,
    mentions,
    nest,
    plain_variable,
    temporary,
)
from hflz_ocaml.predefined import EXCEPTIONS
from hflz_ocaml.primitives import BOOL_ARGUMENT, ENTRY, INT_ARGUMENT
from hflz_ocaml.reading.scopes import Exported, mention
from hflz_ocaml.reading.top_level import TopLevel
from hflz_ocaml.types import BOOL, INT, Type, arrows, constituents, is_mutable, show, substitute, variables


class Entry:
    """An entry point. `label` is its name, unless a later definition hides that.

    `head` is the OCaml text that names it, from the byte offset `end` on. `params` holds labels and ground types.
    """

    def __init__(self, top: TopLevel, name: str, value: Binder | Exported, label: str) -> None:
        self._top, self._value, self.label, self.is_hidden = top, value, label, name != label
        self.binder = _origin(value)
        self.end = top.ends[self.binder]
        *path, last = name.rsplit(self.binder.name, 1)[0], self.binder.name
        self.head = "".join([*path, last if last.replace("'", "").isidentifier() else f"( {last} )"])
        type = _shown_type(value)
        ground = substitute(type, dict.fromkeys(variables([type]), INT))
        self.params = [(arrow.label, arrow.args[0].resolved()) for arrow in arrows(ground)]
        for part in constituents([param for _, param in self.params]):
            if (what := _obstacle(part)) is not None:
                message = f"the entry point `{name}` has type {show(type)[0]}, so it takes {what}"
                raise ProgramError(self.binder.at, f"{message}; call it from a `main`, or choose another with --entry")

    def call(self, patterns: Sequence[Pattern]) -> Expression:
        """Choose the arguments from left to right, and make the call. `patterns` lend their names."""
        at = self.binder.at
        choices: list[tuple[Binder, Expression]] = []

        def argument(type: Type, names: Iterator[str]) -> Expression:
            type = type.resolved()
            if type.name == "*":
                return Tuple(at, [argument(item, names) for item in type.args])
            scalar = {INT: INT_ARGUMENT, BOOL: BOOL_ARGUMENT}.get(type)
            choice = Primitive(at, scalar) if scalar else Argument(at, type, self._sharing_with(type))
            choices.append((temporary(at, next(names, "x")), choice))
            return Use(at, choices[-1][0])

        names = [[binder.name for binder in binders(pattern)] for pattern in patterns]
        args = [argument(type, iter(names[i] if i < len(names) else ())) for i, (_, type) in enumerate(self.params)]
        function = mention(at, self._value)
        assert function is not None
        result = let(Wildcard(at), Apply(at, function, args, [label for label, _ in self.params]), Tuple(at, ()))
        for binder, choice in reversed(choices):
            result = let(Named(binder), choice, result)
        return result

    def _sharing_with(self, type: Type) -> list[Expression]:
        """The top-level variables that hold, or may return, a mutable part of a value of this type."""
        values = [value for definition in self._top.definitions for _, value in definition.bindings]
        if not (own := _mutable_parts(type)) or all(isinstance(value, Function) for value in values):
            return []
        visible = [_origin(value) for value in self._top.visible.values()]
        return [Use(each.at, each) for each in visible if _mutable_parts(each.type) & {*own, EXCEPTIONS}]


def _mutable_parts(type: Type) -> set[object]:
    """Also those of what its functions return, and `exn`, which may hold any."""
    found: set[object] = set()
    seen, pending = set[Type](), [type]
    while pending:
        parts = [part for part in constituents([pending.pop()], into_functions=False) if part not in seen]
        seen.update(parts)
        pending += [part.args[1] for part in parts if part.name == "->"]
        found.update(part.declaration or part.name for part in parts if is_mutable(part) or part.name == "exn")
    return found


def _obstacle(type: Type) -> str | None:
    if type.declaration and (type.declaration.hidden or not type.declaration.constructors):
        return "an exception" if type.declaration is EXCEPTIONS else "a value of an abstract or private type"
    return "a function" if type.name == "->" else None


def _origin(value: Binder | Exported) -> Binder:
    while isinstance(value, Exported):
        assert isinstance(value.value, Binder | Exported)
        value = value.value
    return value


def _shown_type(value: Binder | Exported) -> Type:
    return value.outside if isinstance(value, Exported) else value.type


def find_entries(source: Source, top: TopLevel, requested: str | None) -> list[Entry]:
    """The definitions must have their types."""
    name = "main" if requested is None else requested
    chosen = top.visible.get(name)
    if chosen and arrows(_shown_type(chosen)):
        return [Entry(top, name, chosen, name)]
    if requested is not None:
        if chosen:
            raise ProgramError(_origin(chosen).at, f"the entry point `{requested}` is not a function")
        raise InputError(f"the entry point `{requested}` is not defined at the top level", source.name)
    paths = {_origin(value): path for path, value in reversed(list(top.visible.items()))}
    entries, counts = [], dict.fromkeys(top.visible, 0)
    for binder in [] if _calls_a_function(top.definitions) else _uncalled(top.definitions):
        if binder in paths and arrows(_shown_type(value := top.visible[paths[binder]])):
            entries.append(Entry(top, paths[binder], value, paths[binder]))
        elif binder in top.outside_modules:
            count = counts[binder.name] = counts.get(binder.name, 0) + 1
            entries.append(Entry(top, binder.name, binder, f"{binder.name} (hidden #{count})"))
    return entries


def _calls_a_function(definitions: Sequence[Definition]) -> bool:
    """Whether the top level runs a function of the file. A partial application runs nothing of it."""
    parts, stack = [], list[Expression]([nest(definitions, Tuple(0, ()))])
    while stack:
        parts.append(part := stack.pop())
        if isinstance(part, Let) and _is_loop(part):
            stack += children(part.definition.bindings[0][1])
        elif not isinstance(part, Function):
            stack += children(part)
    values = {
        binder: value
        for part in parts
        if isinstance(part, Let)
        for pattern, value in part.definition.bindings
        if (binder := plain_variable(pattern))
    }
    return any(isinstance(part, Apply) and _is_call(part, values) for part in parts)


def _is_loop(part: Let) -> bool:
    return part.definition.recursive and part.definition.binders[0].internal and isinstance(part.body, Apply)


def _is_call(application: Apply, values: Mapping[Binder, Expression]) -> bool:
    callee: Expression | None = application
    given: list[Expression] = []
    internal = False
    while isinstance(callee, Apply | Use | Let | Sealed):
        internal = isinstance(callee, Use) and callee.binder.internal
        if isinstance(callee, Apply):
            given += callee.args
            callee = callee.function
        elif isinstance(callee, Use):
            callee = None if internal else values.get(callee.binder)
        else:
            callee = callee.body if isinstance(callee, Let) else callee.value
    if internal or isinstance(callee, LibraryFunction):
        # The library runs a function of the file only if it is given one.
        used = [binder for arg in given for binder in mentions(arg) if binder in values and not binder.internal]
        own = [each for each in used if arrows(each.type) and not isinstance(values[each], LibraryFunction)]
        return bool(own) and not arrows(application.type)
    if not isinstance(callee, Function):
        return not arrows(application.type)
    return len(given) >= len(curried(callee)[0])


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


def driver(entries: Sequence[Entry], definitions: Sequence[Definition]) -> Expression:
    """What runs after the top level. It first chooses the position of an entry point."""
    params = {
        binder: curried(value)[0]
        for definition in definitions
        for pattern, value in definition.bindings
        if isinstance(value, Function) and (binder := plain_variable(pattern))
    }
    calls = [entry.call(params.get(entry.binder, ())) for entry in entries]
    if not calls:
        return Tuple(0, ())
    cases = [Case(Constant(0, i), call) for i, call in enumerate(calls[:-1])] + [Case(Wildcard(0), calls[-1])]
    which = temporary(0, "entry")
    return let(Named(which), Primitive(0, ENTRY, [Constant(0, len(calls))]), Match(0, Use(0, which), cases))
