"""Plans for the arguments that a caller has to write as code: functions, and values of abstract types.

A plan says every way in which such an argument can be made. `expression` turns it into code that chooses one.

| Type | Its values |
|---|---|
| function | Each call returns any value. It does nothing else, which the report states as an assumption. |
| abstract | Whatever the exported functions can make. Where their types allow more, any value of the representation. |
| other data with such parts | Each constructor, with such fields |
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Binder, Case, Constant, Expression, Match, Named, Pattern, Primitive, Use, Wildcard
from hflz_ocaml.ir.primitives import CALLER
from hflz_ocaml.ir.types import (
    INT,
    Constructor,
    Declaration,
    Type,
    arrows,
    constituents,
    is_mutable,
    show,
    spelled,
    substitute,
    type_parts,
    variables,
)
from hflz_ocaml.ir.units import Export
from hflz_ocaml.lowering.sharing import Part, applied, matching

_MOST_MAKERS = 32


class Data(NamedTuple):
    """Any value of a type without functions. Runs build none of an abstract type."""

    type: Type


class Unknown(NamedTuple):
    type: Type


class Block(NamedTuple):
    """A tuple, if there is no constructor; or an array, if it `is_array`."""

    constructor: Constructor | None
    items: Sequence["Plan"]
    is_array: bool = False


class Callback:
    """The choice `marker` is made at each call."""

    def __init__(self, labels: Sequence[str], result: "Plan") -> None:
        self.labels, self.result = labels, result
        self.marker = Primitive(0, CALLER, [Constant(0, 1)])


class Produced(NamedTuple):
    """A `part` of the result of an exported function; or its argument at the position `kept`, after the call."""

    name: str
    binder: Binder
    labels: Sequence[str]
    args: Sequence["Plan"]
    part: Sequence[Part] = ()
    kept: int | None = None


class Standard(NamedTuple):
    """A channel or a formatter that every caller has. Its `number` is the first field of its `record`."""

    name: str
    number: int
    record: Constructor


_STANDARD = {
    "in_channel": ("Stdlib.stdin", 0),
    "out_channel": ("Stdlib.stdout", 1),
    "Format.formatter": ("Stdlib.Format.std_formatter", 0),
    "Scanf.Scanning.in_channel": ("Stdlib.Scanf.Scanning.stdin", 0),
}


class Maker:
    """A choice among `ways`, which may lead back to it."""

    def __init__(self) -> None:
        self.ways: list[Plan] = []
        self.binder = core.temporary(0, "make")


Plan = Data | Unknown | Block | Callback | Produced | Standard | Maker


def ground(type: Type) -> Type:
    return substitute(type, dict.fromkeys(variables([type]), INT))


def _is_abstract(type: Type) -> bool:
    return bool(type.declaration and (type.declaration.hidden or not type.declaration.constructors))


def _comes_only_from_exports(declaration: Declaration) -> bool:
    """A type without a place is a library's, whose own functions make values too."""
    is_closed = declaration.hidden and not declaration.is_open and not declaration.has_other_sources
    return is_closed and declaration.at is not None


def is_plain_data(type: Type) -> bool:
    return _is_first_order(type) and not any(map(_is_abstract, constituents([type])))


def _is_first_order(type: Type) -> bool:
    """Whether all its parts are known, and none is a function."""
    parts = constituents([type])
    declarations = [part.declaration for part in parts if part.declaration]
    params = {param for each in declarations for param in each.params}
    is_known = all(each.constructors or each.representation for each in declarations)
    return is_known and all(part.name != "->" and (part.name or part in params) for part in parts)


def _may_change(type: Type) -> bool:
    return not _is_first_order(type) or any(map(is_mutable, constituents([type])))


class Planner:
    """`exports` are by the names under which OCaml text refers to them."""

    def __init__(self, exports: Mapping[str, Export]) -> None:
        self._exports = exports
        self._waiting: deque[tuple[Maker, Type]] = deque()
        self.makers: dict[object, Maker] = {}
        self.callbacks: list[Callback] = []
        self.builds_abstract_values = False

    @cached_property
    def _mentioning(self) -> dict[object, list[str]]:
        """For each declaration, the exports whose types have it."""
        found: dict[object, list[str]] = {}
        for name, export in self._exports.items():
            for declaration in dict.fromkeys([part.declaration for part in constituents([export.type])]):
                found.setdefault(declaration, []).append(name)
        return found

    def finish(self) -> None:
        """Find the ways of the makers. Those that were asked for first are surest to get them."""
        while self._waiting:
            maker, type = self._waiting.popleft()
            # Zeros must give a value, so the ways that need no further maker come first.
            maker.ways = sorted(self._ways(type), key=_openness)

    def plan(self, type: Type) -> Plan:
        """`type` is ground, apart from fields whose types are not known. Call `finish` after the last one."""
        type = type.resolved()
        if is_plain_data(type):
            return Data(type)
        if taken := arrows(type):
            self.callbacks.append(callback := Callback([each.label for each in taken], self.plan(taken[-1].args[1])))
            return callback
        if type.name == "*":
            return Block(None, [self.plan(arg) for arg in type.args])
        if (key := spelled(type)) not in self.makers:
            if not type.name or len(self.makers) >= _MOST_MAKERS:
                return self._any(type)
            self.makers[key] = Maker()
            self._waiting.append((self.makers[key], type))
        return self.makers[key]

    def _any(self, type: Type) -> Plan:
        return Data(type) if _is_first_order(type) else Unknown(type)

    def _ways(self, type: Type) -> Iterator[Plan]:
        if not type.declaration:
            yield from [Block(None, [self.plan(type.args[0]) for _ in range(size)], is_array=True) for size in range(3)]
            yield self._any(type)
        elif not _is_abstract(type):
            for each in type.declaration.constructors:
                yield Block(each, [self.plan(field) for field in each.field_types(type.args)])
        elif type.declaration.at is None and type.declaration.is_record and (own := _STANDARD.get(show(type)[0])):
            yield from [Standard(*own, type.declaration.constructors[0]), self._any(type)]
        else:
            self.builds_abstract_values = True
            ways = [way for name in self._mentioning.get(type.declaration, ()) for way in self._through(name, type)]
            yield from filter(None, ways)
            if not ways or None in ways or not _comes_only_from_exports(type.declaration):
                yield self._any(type)

    def _through(self, name: str, wanted: Type) -> Iterator[Produced | None]:
        """The values that a caller gets with this export. `None` stands for those that no plan describes."""
        export = self._exports[name]
        taken = arrows(export.type)
        params, result = [each.args[0].resolved() for each in taken], taken[-1].args[1] if taken else export.type

        def produced(type: Type, part: Sequence[Part] = (), kept: int | None = None) -> Iterator[Produced | None]:
            if (instance := matching(type, wanted, {})) is None:
                yield None  # A coercion or a polymorphic function may take it from there.
            else:
                args = [self.plan(ground(applied(instance, param))) for param in params]
                yield Produced(name, export.binder, [each.label for each in taken], args, part, kept)

        for steps, part in _parts(result.resolved(), (), ()):
            if part.declaration is wanted.declaration:
                yield from produced(part, steps)
            if _holds(part, wanted, below=part.declaration is wanted.declaration):
                yield None
        for position, param in enumerate(params):
            if param.declaration is wanted.declaration and _may_change(wanted):
                yield from produced(param, kept=position)
                if any(
                    each.declaration is not wanted.declaration and _may_change(each)
                    for _, each in _parts(result.resolved(), (), ())
                ):
                    yield None  # The result may be a handle by which the argument changes later.
            elif _holds(param, wanted) and (_may_change(wanted) or _is_handed_out(param, wanted)):
                yield None


def _parts(type: Type, steps: Sequence[Part], around: Sequence[object]) -> Iterator[tuple[Sequence[Part], Type]]:
    """The parts inside tuples, records and constructors that do not recur."""
    declaration = type.declaration
    fields = [(each, each.field_types(type.args)) for each in declaration.constructors] if declaration else []
    recurs = any(part.declaration is declaration for _, types in fields for part in type_parts(types))
    if type.name == "*":
        for position, inner in enumerate(type.args):
            yield from _parts(inner.resolved(), (*steps, Part(type, position)), around)
    elif not declaration or _is_abstract(type) or recurs or declaration in around or "." in type.name:
        yield steps, type
    else:
        for constructor, types in fields:
            for position, inner in enumerate(types):
                step = Part(type, position, constructor)
                yield from _parts(inner.resolved(), (*steps, step), (*around, declaration))


def _holds(type: Type, wanted: Type, below: bool = False) -> bool:
    """Whether the type or, if `below`, one of its arguments shows the wanted one to callers."""
    is_sealed = _is_abstract(type) and type.declaration is not None and _comes_only_from_exports(type.declaration)
    roots = type.args if below or is_sealed else [type]
    return any(part.declaration is wanted.declaration for part in constituents(roots))


def _is_handed_out(param: Type, wanted: Type) -> bool:
    """Whether a caller may get the wanted type back through this argument."""
    parts = constituents([param])
    handed = [*[part.args[0].resolved() for part in parts if part.name == "->"], *filter(is_mutable, parts)]
    return any(each.declaration is wanted.declaration or _holds(each, wanted) for each in handed)


def _openness(plan: Plan) -> int:
    """A way that runs cannot take comes last."""
    if isinstance(plan, Data | Unknown):
        return 0 if is_plain_data(plan.type) else 1000
    parts = plan.items if isinstance(plan, Block) else plan.args if isinstance(plan, Produced) else ()
    return isinstance(plan, Maker) + sum(map(_openness, parts))


class Writer:
    """`data` gives the expression for any value of a first-order type."""

    def __init__(self, at: int, data: Callable[[Type], Expression]) -> None:
        self._at, self._data = at, data
        self._depth: Binder | None = None

    def around(self, makers: Sequence[Maker], body: Expression) -> Expression:
        """Each maker counts its depth, so that building a value never looks like an endless run."""
        at, bindings = self._at, list[tuple[Pattern, Expression]]()
        for maker in makers:
            self._depth = depth = core.temporary(at, "depth")
            cases = [Case(Constant(at, number), self.expression(way)) for number, way in enumerate(maker.ways)]
            cases[-1].pattern = Wildcard(at)
            choice = Match(at, Primitive(at, CALLER, [Constant(at, len(cases))]), cases)
            bindings.append((Named(maker.binder), core.Function(at, [Named(depth)], choice)))
        self._depth = None
        return core.Let(at, core.Definition(bindings, recursive=True), body) if makers else body

    def expression(self, plan: Plan) -> Expression:
        at = self._at
        match plan:
            case Data(type):
                return self._data(type)
            case Unknown(type):
                return Primitive(at, "opaque", [Constant(at, f"an argument of type {show(type)[0]}".encode())])
            case Block(constructor, items, is_array):
                parts = [self.expression(item) for item in items]
                if is_array:
                    return Primitive(at, "array_literal", parts)
                return core.Construct(at, parts, constructor) if constructor else core.Tuple(at, parts)
            case Standard(_, number, record):
                state = record.fields[1].type.declaration
                plain = Constant(at, b"-" if record.fields[1].name == "name" else False)
                initial = core.Construct(at, [], state.constructors[0]) if state else plain
                counts = [Constant(at, 0) for _ in record.fields[2:]]
                return core.Construct(at, [Constant(at, number), initial, *counts], record)
            case Callback():
                body = core.let(Wildcard(at), plan.marker, self.expression(plan.result))
                return core.Function(at, [Wildcard(at) for _ in plan.labels], body)
            case Maker():
                deeper = Primitive(at, "+", [Use(at, self._depth), Constant(at, 1)]) if self._depth else Constant(at, 0)
                return core.Apply(at, Use(at, plan.binder), [deeper])
        return self._produced(plan)

    def _produced(self, plan: Produced) -> Expression:
        """A caller whose call raises, or gives another constructor, has no value to pass on."""
        at, found = self._at, core.temporary(self._at)
        args = [Use(at, found) if i == plan.kept else self.expression(arg) for i, arg in enumerate(plan.args)]
        call = core.Apply(at, Use(at, plan.binder), args) if args else Use(at, plan.binder)
        if plan.kept is not None:
            after = Match(at, call, [Case(Wildcard(at), Use(at, found))], [Case(Wildcard(at), Use(at, found))])
            return core.bind(found, self.expression(plan.args[plan.kept]), after)
        pattern: Pattern = Named(found)
        for within, position, constructor in reversed(plan.part):
            size = len(constructor.fields if constructor else within.args)
            items = [pattern if i == position else Wildcard(at) for i in range(size)]
            pattern = core.Constructed(at, items, constructor) if constructor else core.Components(at, items)
        ends = [Case(Wildcard(at), Primitive(at, "exit", [Constant(at, 0)])) for _ in range(2)]
        return Match(at, call, [Case(pattern, Use(at, found)), *(ends[:1] if plan.part else ())], ends[1:])
