"""A copy of a typed program in which each variable has one type, and unused functions are gone.

    let id x = x in (id 1, id true)    becomes    let id1 x = x in let id2 x = x in (id1 1, id2 true)

Labels, signatures and `{... with ...}` are gone too, and library functions that do not recurse stand in place of their
calls. The types only say which uses get a copy of their own, and may be wrong: `flows.py` types the copy afresh.
"""

from collections.abc import Collection
from typing import assert_never

from hflz_ocaml.ir.core import (
    Alternatives,
    Apply,
    Argument,
    Binder,
    Case,
    Cells,
    Components,
    Constant,
    Construct,
    Constructed,
    Definition,
    Expression,
    Function,
    Get,
    If,
    Interval,
    Let,
    LibraryFunction,
    Match,
    Named,
    Pattern,
    Primitive,
    Sealed,
    Set,
    Tuple,
    Use,
    Wildcard,
    at_field,
    bind,
    curried,
    is_proving,
    let,
    nest,
    temporary,
)
from hflz_ocaml.ir.purity import may_work
from hflz_ocaml.ir.traversal import walk
from hflz_ocaml.ir.types import UNIT, Type, arrows, constituents, is_mutable
from hflz_ocaml.lowering.wrapping import typed

FUNCTION, MUTABLE, CONTAINER = "function", "mutable", "container"
"""What the values of a type may hold."""

_MOST_NODES_SPLIT, _MOST_NODES = 4000, 50_000

_Renaming = dict[Binder, Binder]
_Instance = tuple[int, ...]
"""The numbers of the ground types that the generic variables of a definition stand for, and that of the copy."""
_SNAPSHOTS = {"Array.copy": "array_snapshot", "Bytes.copy": "bytes_snapshot"}


def monomorphise(program: Expression, copier: "Copier | None" = None) -> Expression:
    return typed((copier or Copier()).expression(program))


class Copier:
    """Each use gets its own copy of a function that takes or returns one of the `splitting` kinds, up to a limit.

    That keeps apart the data that flows through different uses. With `snapshots`, a copy of an array is a primitive.
    """

    def __init__(self, splitting: Collection[str] = (), snapshots: bool = False) -> None:
        self._snapshots = snapshots
        self._splitting, self._allowance = splitting, _MOST_NODES_SPLIT
        self._ground_types: dict[object, int] = {}
        self._kinds: list[set[str]] = []
        self._assigned: dict[Type, int] = {}
        self._definitions: dict[Binder, Definition] = {}
        self._wanted: dict[Definition, dict[_Instance, _Renaming]] = {}
        self._copying: dict[Definition, _Renaming] = {}
        self._renamed: _Renaming = {}
        self._repeatable: dict[Definition, bool] = {}
        self._nodes = 0

    def _ground(self, type: Type, done: dict[Type, int]) -> int:
        """Nothing constrains a variable that is not assigned, so it may as well be unit."""
        type = type.resolved()
        if type not in done and not type.name:
            return self._assigned[type] if type in self._assigned else self._ground(UNIT, done)
        if type not in done:
            args = tuple([self._ground(arg, done) for arg in type.args])
            done[type] = self._ground_types.setdefault((type.name, type.declaration, args), len(self._ground_types))
            if self._splitting and done[type] == len(self._kinds):
                self._kinds.append(_own_kinds(type).union(*[self._kinds[arg] for arg in args]))
        return done[type]

    def _want(self, definition: Definition, use: Use | None = None) -> _Renaming:
        types, wanted = use.instance if use else {}, self._wanted[definition]
        if wanted and not self._may_repeat(definition):
            return next(iter(wanted.values()))
        grounds = [self._ground(types.get(generic, generic), {}) for generic in definition.generics]
        split = wanted and use and self._splits(definition, use, dict(zip(definition.generics, grounds, strict=True)))
        return wanted.setdefault((*grounds, len(wanted) if split else 0), {})

    def _may_repeat(self, definition: Definition) -> bool:
        """Any copy does for any type, so there is no need to go beyond a limit."""
        if definition not in self._repeatable:
            self._repeatable[definition] = _repeatable(definition.bindings[0][1])
        return self._repeatable[definition] and self._nodes < _MOST_NODES

    def _splits(self, definition: Definition, use: Use, grounds: dict[Type, int]) -> bool:
        value = definition.bindings[0][1]
        if not self._splitting or self._allowance <= 0 or not arrows(use.binder.type):
            return False
        taken = arrows(use.binder.type, len(curried(value)[0])) if isinstance(value, Function) else []
        taken = taken or arrows(use.binder.type)
        parts = [self._ground(type, grounds) for type in (*[arrow.args[0] for arrow in taken], taken[-1].args[1])]
        if all(self._kinds[part].isdisjoint(self._splitting) for part in parts):
            return False
        self._allowance -= sum(1 for _, each in definition.bindings for _ in walk(each))
        return True

    def _use(self, use: Use) -> Expression:
        definition = self._definitions.get(use.binder)
        if definition is None:
            return Use(use.at, self._renamed[use.binder])
        renaming = self._copying[definition] if definition in self._copying else self._want(definition, use)
        return Use(use.at, _rename(use.binder, renaming))

    def _let(self, let: Let) -> Expression:
        definition = let.definition
        self._definitions.update(dict.fromkeys(definition.binders, definition))
        wanted = self._wanted[definition] = {}
        body = self.expression(let.body)
        if not wanted and not isinstance(definition.bindings[0][1], Function):
            self._want(definition)
        copies = []
        for instance, renaming in list(wanted.items()):
            self._assigned.update(zip(definition.generics, instance[:-1], strict=True))
            self._copying[definition] = renaming
            bindings = [(_pattern(left, renaming), self.expression(right)) for left, right in definition.bindings]
            copies.append(Definition(bindings, definition.recursive))
        self._copying.pop(definition, None)
        for generic in definition.generics:
            self._assigned.pop(generic, None)
        return nest(copies, body)

    def _local(self, pattern: Pattern) -> Pattern:
        renaming: _Renaming = {}
        copy = _pattern(pattern, renaming)
        self._renamed.update(renaming)
        return copy

    def _case(self, case: Case) -> Case:
        pattern = self._local(case.pattern)
        return Case(pattern, self.expression(case.body), self.expression(case.guard) if case.guard else None)

    def expression(self, old: Expression) -> Expression:
        at, copy = old.at, self.expression
        self._nodes += 1
        match old:
            case Use():
                return self._use(old)
            case Constant():
                return type(old)(at, old.value)
            case Primitive():
                return Primitive(at, old.name, [copy(arg) for arg in old.args])
            case Construct():
                return self._construct(old)
            case Get():
                return at_field(Get(at, copy(old.record)), old.constructor, old.position)
            case Set():
                return at_field(Set(at, copy(old.record), copy(old.value)), old.constructor, old.position)
            case Argument():
                return Argument(at, old.shape, [copy(each) for each in old.variables], old.variable_types)
            case Sealed():
                return copy(old.value)
            case Apply() if (inlined := self._inlined(old)) is not None:
                return copy(inlined)
            case Apply():
                return Apply(at, copy(old.function), [copy(arg) for arg in old.args])
            case If() if is_proving(old):
                return let(Wildcard(at), copy(old.condition), copy(old.then))
            case If():
                return If(at, copy(old.condition), copy(old.then), copy(old.otherwise))
            case Let():
                return self._let(old)
            case Tuple():
                return Tuple(at, [copy(item) for item in old.items])
            case Function():
                params, body = curried(old)
                return Function(at, [self._local(param) for param in params], copy(body))
            case Match():
                subject, cases = copy(old.subject), [self._case(case) for case in old.cases]
                return Match(at, subject, cases, [self._case(case) for case in old.handlers])
        assert_never(old)

    def _inlined(self, call: Apply) -> Expression | None:
        """The body of a library function in place of its call. Its own recursion then captures its arguments."""
        at, function, args = call.at, call.function, list(call.args)
        while isinstance(function, Apply):
            args = [*function.args, *args]
            function = function.function
        if not isinstance(function, LibraryFunction):
            return None
        if self._snapshots and function.origin in _SNAPSHOTS and len(args) == 1:
            return Primitive(at, _SNAPSHOTS[function.origin], args)
        given, missing = function.params[: len(args)], function.params[len(args) :]
        if len(args) > len(given):
            return None
        body = Function(at, missing, function.body) if missing else function.body
        return Match(at, Tuple(at, args), [Case(Components(at, given), body)])

    def _construct(self, old: Construct) -> Expression:
        at, base = old.at, temporary(old.at)
        items = [
            self.expression(item) if item else at_field(Get(at, Use(at, base)), old.constructor, position)
            for position, item in enumerate(old.items)
        ]
        new = Construct(at, items, old.constructor)
        return bind(base, self.expression(old.base), new) if old.base else new


def _own_kinds(type: Type) -> set[str]:
    """Apart from those of its arguments."""
    parts = constituents([Type(type.name, declaration=type.declaration)])
    declarations = [part.declaration for part in parts if part.declaration]
    return {
        *([FUNCTION] if any(part.name == "->" for part in parts) else []),
        *([MUTABLE] if any(is_mutable(part) for part in parts) else []),
        *([CONTAINER] if len(set(declarations)) < len(declarations) else []),
    }


def _repeatable(value: Expression) -> bool:
    """Whether evaluating `value` twice is the same as evaluating it once."""
    return not any(may_work(part) and not isinstance(part, Match | Let) for part in walk(value, into_functions=False))


def _rename(binder: Binder, renaming: _Renaming) -> Binder:
    if binder not in renaming:
        renaming[binder] = Binder(binder.at, binder.name, binder.internal)
    return renaming[binder]


def _pattern(old: Pattern, renaming: _Renaming) -> Pattern:
    match old:
        case Named():
            return Named(_rename(old.binder, renaming), _pattern(old.inner, renaming))
        case Wildcard():
            return Wildcard(old.at)
        case Constant():
            return type(old)(old.at, old.value)
        case Interval():
            return Interval(old.at, old.low, old.high)
        case Constructed():
            return Constructed(old.at, [_pattern(item, renaming) for item in old.items], old.constructor)
        case Components() | Cells() | Alternatives():
            return type(old)(old.at, [_pattern(item, renaming) for item in old.items])
    assert_never(old)
