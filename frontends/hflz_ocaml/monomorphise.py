"""A copy of a typed program in which each variable has one type, and unused functions are gone.

    let id x = x in (id 1, id true)    becomes    let id1 x = x in let id2 x = x in (id1 1, id2 true)

The copy is typed afresh. So two function types in it are one object exactly if values can flow between them,
which `arities.py` relies on; and a type that is still a variable has no values.
"""

from typing import assert_never

from hflz_ocaml.core import (
    Alternatives,
    Apply,
    Binder,
    Case,
    Components,
    Constant,
    Definition,
    Expression,
    Function,
    If,
    Let,
    Match,
    Named,
    Pattern,
    Primitive,
    Tuple,
    Use,
    Wildcard,
    curried,
    nest,
    unsupported,
    walk,
)
from hflz_ocaml.inference import Inference
from hflz_ocaml.library import IDENTITIES, ORDERINGS, PURE
from hflz_ocaml.types import UNIT, Type, subtypes

_Renaming = dict[Binder, Binder]
_Instance = tuple[int, ...]
"""The numbers of the ground types that the generic variables of a definition stand for."""


def monomorphise(program: Expression, copier: "Copier | None" = None) -> Expression:
    copier = copier or Copier()
    copy = copier.expression(program)
    Inference(polymorphic=False).infer(copy)
    for comparison in sorted(copier.comparisons, key=lambda each: each.at):
        _check_comparison(comparison)
    return copy


def _check_comparison(comparison: Primitive) -> None:
    operand = comparison.args[0].type.resolved()
    for part in subtypes([operand]):
        if part.name in ("->", "string"):
            raise unsupported(comparison.at, f"comparison of {'functions' if part.name == '->' else 'strings'}")
    if comparison.name in IDENTITIES and operand.args:
        raise unsupported(comparison.at, "physical equality of tuples")


class Copier:
    def __init__(self) -> None:
        self.comparisons: list[Primitive] = []
        self._ground_types: dict[tuple[str, _Instance], int] = {}
        self._assigned: dict[Type, int] = {}
        self._definitions: dict[Binder, Definition] = {}
        self._wanted: dict[Definition, dict[_Instance, _Renaming]] = {}
        self._renamed: _Renaming = {}

    def _ground(self, type: Type, done: dict[Type, int]) -> int:
        """Nothing constrains a variable that is not assigned, so it may as well be unit."""
        type = type.resolved()
        if not type.name:
            return self._assigned[type] if type in self._assigned else self._ground(UNIT, done)
        if type not in done:
            key = type.name, tuple([self._ground(arg, done) for arg in type.args])
            done[type] = self._ground_types.setdefault(key, len(self._ground_types))
        return done[type]

    def _want(self, definition: Definition, types: dict[Type, Type]) -> _Renaming:
        """A recursive use gives no `types`, and so gets the instance that is being copied."""
        instance = tuple([self._ground(types.get(generic, generic), {}) for generic in definition.generics])
        return self._wanted[definition].setdefault(instance, {})

    def _use(self, use: Use) -> Expression:
        definition = self._definitions.get(use.binder)
        if definition is None:
            return Use(use.at, self._renamed[use.binder])
        if use.binder.type.resolved() in use.binder.generics:
            # No value has every type: the definition does not return, and this place is never reached.
            return Primitive(use.at, "assert false")
        return Use(use.at, _rename(use.binder, self._want(definition, use.instance)))

    def _let(self, let: Let) -> Expression:
        definition = let.definition
        self._definitions.update(dict.fromkeys(definition.binders, definition))
        wanted = self._wanted[definition] = {}
        body = self.expression(let.body)
        pattern, value = definition.bindings[0]
        if not wanted and not isinstance(value, Function):
            self._want(definition, {})
        if len(wanted) > 1 and not _repeatable(value):
            raise unsupported(
                pattern.at, "using a polymorphic value at several types, if computing it makes a call or a draw,"
            )
        copies = []
        for instance, renaming in list(wanted.items()):
            self._assigned.update(zip(definition.generics, instance, strict=True))
            bindings = [(_pattern(left, renaming), self.expression(right)) for left, right in definition.bindings]
            copies.append(Definition(bindings, definition.recursive))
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
        match old:
            case Use():
                return self._use(old)
            case Constant():
                return Constant(at, old.value)
            case Primitive():
                new = Primitive(at, old.name, [copy(arg) for arg in old.args])
                if old.name in ORDERINGS or old.name in IDENTITIES:
                    self.comparisons.append(new)
                return new
            case Apply():
                return Apply(at, copy(old.function), [copy(arg) for arg in old.args])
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
                return Match(at, copy(old.subject), [self._case(case) for case in old.cases])
        assert_never(old)


def _repeatable(value: Expression) -> bool:
    """Whether evaluating `value` twice is the same as evaluating it once."""
    return not any(
        isinstance(part, Apply) or (isinstance(part, Primitive) and part.name not in PURE)
        for part in walk(value, into_functions=False)
    )


def _rename(binder: Binder, renaming: _Renaming) -> Binder:
    if binder not in renaming:
        renaming[binder] = Binder(binder.at, binder.name)
    return renaming[binder]


def _pattern(old: Pattern, renaming: _Renaming) -> Pattern:
    match old:
        case Named():
            return Named(_rename(old.binder, renaming), _pattern(old.inner, renaming))
        case Wildcard():
            return Wildcard(old.at)
        case Constant():
            return Constant(old.at, old.value)
        case Components() | Alternatives():
            return type(old)(old.at, [_pattern(item, renaming) for item in old.items])
    assert_never(old)
