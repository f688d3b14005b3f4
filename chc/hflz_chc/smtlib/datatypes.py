"""Declarations of datatypes, in the syntax of SMT-LIB 2.6 and in Z3's older one."""

from collections.abc import Sequence
from typing import NamedTuple

from hflz_chc.smtlib.expressions import Expression
from hflz_chc.smtlib.signature import Signature, SortFunction
from hflz_chc.terms import Constructor, Sort, datatype, member

_PARAMETRIC = "datatypes with sort parameters are not supported: declare each instance as a datatype of its own"


class _Declaration(NamedTuple):
    name: Expression
    constructors: Sequence[Expression]


def declare_datatype(signature: Signature, command: Expression) -> None:
    _, name, body = command.listed("(declare-datatype name (constructors))", 3)
    _declare(signature, [_modern(name, body)])


def declare_datatypes(signature: Signature, command: Expression) -> None:
    _, first, second = command.listed("(declare-datatypes ((name 0) ...) ((constructors) ...))", 3)
    heads, bodies = first.listed("a list of (name 0)"), second.listed("a list of datatypes")
    if not heads:
        old = [body.listed("(name constructors ...)", least=2) for body in bodies]
        _declare(signature, [_Declaration(items[0], items[1:]) for items in old])
        return
    for head in heads:
        if head.text != "(" or head.listed("(name 0)", 2)[1].numeral():
            raise head.error(_PARAMETRIC)
    if len(heads) != len(bodies):
        raise second.error(f"{len(heads)} datatypes are named, but {len(bodies)} are defined")
    _declare(signature, [_modern(head.items[0], body) for head, body in zip(heads, bodies, strict=True)])


def _modern(name: Expression, body: Expression) -> _Declaration:
    if body.head == "par":
        raise body.error(_PARAMETRIC)
    return _Declaration(name, body.listed("a list of constructors", least=1))


def _parts(constructor: Expression) -> tuple[Expression, list[Sequence[Expression]]]:
    """The name, and each field's selector and sort."""
    name, *fields = constructor.items or [constructor]
    return name, [field.listed("(selector sort)", 2) for field in fields]


def _declare(signature: Signature, declarations: Sequence[_Declaration]) -> None:
    members = {name.text: member(name.name("the name of a datatype")) for name, _ in declarations}
    group = tuple((members[each.name.text].name, _constructors(signature, each, members)) for each in declarations)
    sorts = [datatype(name, group) for name, _ in group]
    for declaration, sort in zip(declarations, sorts, strict=True):
        signature.declare_sort(declaration.name, SortFunction.constant(sort))
    inhabited = _inhabited(group)
    for declaration, sort in zip(declarations, sorts, strict=True):
        if sort.name not in inhabited:
            raise declaration.name.error(f"the datatype {sort.name} has no finite value: it needs a base case")
        for name, fields in map(_parts, declaration.constructors):
            constructor, selectors = signature.add_constructor(name.text, sort, name.name("a constructor"))
            signature.declare(name, constructor)
            for field, selector in zip(fields, selectors, strict=True):
                signature.declare(field[0], selector)


def _constructors(signature: Signature, declaration: _Declaration, members: dict[str, Sort]) -> tuple[Constructor, ...]:
    constructors: dict[str, Constructor] = {}
    selectors = set()
    for name, fields in map(_parts, declaration.constructors):
        if name.text in constructors:
            raise name.error(f"{name.text} is already declared")
        sorted_fields = []
        for selector, written in fields:
            sort = signature.sort(written, members)
            if selector.text in selectors:
                raise selector.error(f"{selector.text} is already declared")
            if _is_indexed_by_member(sort):
                raise written.error("a datatype cannot be the index of an array inside itself")
            selectors.add(selector.text)
            sorted_fields.append((selector.name("a selector"), sort))
        constructors[name.text] = Constructor(name.name("a constructor"), tuple(sorted_fields))
    return tuple(constructors.values())


def _members(sort: Sort) -> set[str]:
    return {sort.name} if sort.kind == "member" else {name for arg in sort.args for name in _members(arg)}


def _is_indexed_by_member(sort: Sort) -> bool:
    return sort.kind == "Array" and (bool(_members(sort.args[0])) or _is_indexed_by_member(sort.args[1]))


def _inhabited(group: Sequence[tuple[str, Sequence[Constructor]]]) -> set[str]:
    """The datatypes that have a value. Moving and dropping quantifiers is sound only over such sorts."""
    found: set[str] = set()
    while new := {
        name
        for name, constructors in group
        if name not in found and any(all(_members(sort) <= found for _, sort in each.fields) for each in constructors)
    }:
        found |= new
    return found
