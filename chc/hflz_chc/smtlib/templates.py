"""Datatypes with sort parameters. Terms know only their instances, each a datatype with a name like `(List Int)`.

A *shape* is a sort as it is written: it may contain a `parameter`, or a template that is `applied` and not yet made.
A datatype without parameters is a template too, and so is an uninterpreted sort.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz_chc.smtlib.symbols import symbol
from hflz_chc.support.graphs import components
from hflz_chc.terms import INT, Constructor, Sort, array, datatype, member

_MOST_INSTANCES = 200
"""That each of the sorts asked for may need."""
_LONGEST_NAME = 10_000


class Impossible(Exception):
    """The shape stands for no sort."""


class Template(NamedTuple):
    """Its fields are shapes over its `parameters`. An uninterpreted sort has no constructors."""

    parameters: tuple[Sort, ...]
    constructors: tuple[Constructor, ...]


class Instance(NamedTuple):
    """A sort, and the shape that it was made from."""

    sort: Sort
    shape: Sort


def parameter(name: str) -> Sort:
    return Sort.intern("parameter", name)


def applied(name: str, args: Sequence[Sort]) -> Sort:
    return Sort.intern("applied", name, tuple(args))


_ELEMENT = parameter("T")
LIST = Template(
    (_ELEMENT,),
    (Constructor("nil", ()), Constructor("insert", (("head", _ELEMENT), ("tail", applied("List", [_ELEMENT]))))),
)
"""Z3 has it built in."""


def substituted(shape: Sort, values: Mapping[Sort, Sort]) -> Sort:
    if not shape.args:
        return values.get(shape, shape)
    return Sort.intern(shape.kind, shape.name, tuple([substituted(arg, values) for arg in shape.args]))


def written(shape: Sort) -> str:
    """As a script writes it. A shape and the sort that is made from it have the same text."""
    if shape.args:
        return f"({symbol(shape.name)} {' '.join(map(written, shape.args))})"
    return symbol(shape.name) if shape.kind in ("applied", "datatype") and not shape.is_instance else repr(shape)


def applications(shape: Sort) -> list[Sort]:
    """The outermost ones."""
    return [shape] if shape.kind == "applied" else [each for arg in shape.args for each in applications(arg)]


def resolved(shape: Sort, made: Mapping[str, Instance], group: Mapping[str, Sort] | None = None) -> Sort:
    """The sort of a shape whose applications are `made`, or are members of the `group` that is being made."""
    if shape.kind == "applied":
        text = written(shape)
        return group[text] if group and text in group else made[text].sort
    return array(*[resolved(arg, made, group) for arg in shape.args]) if shape.args else shape


def match(shape: Sort, sort: Sort, made: Mapping[str, Instance], values: dict[Sort, Sort]) -> None:
    """Add to `values` what the parameters of the shape must be, if it is to stand for the sort."""
    if shape.kind == "parameter":
        values.setdefault(shape, sort)
    actual = made[sort.name].shape if sort.is_instance else sort
    if actual.name == shape.name:
        for inner, arg in zip(shape.args, actual.args, strict=False):
            match(inner, resolved(arg, made), made, values)


def make_instances(roots: Sequence[Sort], templates: Mapping[str, Template], made: dict[str, Instance]) -> list[Sort]:
    """Add the applications `roots` to `made`, with all that they need, and return the new sorts.

    Sorts that need each other form one group, and so do the roots. Raises `Impossible`.
    """
    shapes = {written(each): each for each in roots}
    constructors: dict[str, tuple[Constructor, ...]] = {}
    edges: dict[str, list[str]] = {}
    queue, ring = list(shapes), list(shapes)
    for position, text in enumerate(queue):
        if position > _MOST_INSTANCES * len(roots) or (shapes[text].args and len(text) > _LONGEST_NAME):
            raise Impossible(f"{shapes[text].name} needs ever larger instances: its parameters must not grow")
        constructors[text] = _constructors(shapes[text], templates[shapes[text].name])
        inner = [*shapes[text].args, *[field for each in constructors[text] for _, field in each.fields]]
        needed = {written(each): each for shape in inner for each in applications(shape)}
        new = {key: each for key, each in needed.items() if key not in made and key not in shapes}
        shapes.update(new)
        queue += new
        edges[text] = [*needed, *([ring[position - 1]] if position < len(ring) else [])]
    sorts = []
    for component in components(edges):
        names = {text: _name(shapes[text]) for text in sorted(component, key=queue.index)}
        members = {text: member(name) for text, name in names.items()}
        group = tuple((names[text], _over(constructors[text], made, members)) for text in names)
        _require_values(group)
        instances = frozenset(text for text in names if shapes[text].args)
        opaque = frozenset(name for text, name in names.items() if not templates[shapes[text].name].constructors)
        for text, name in names.items():
            made[text] = Instance(datatype(name, group, instances, opaque), shapes[text])
            sorts.append(made[text].sort)
    return sorts


def _name(shape: Sort) -> str:
    return written(shape) if shape.args else shape.name


def _constructors(shape: Sort, template: Template) -> tuple[Constructor, ...]:
    """An uninterpreted sort has a value for each integer, and a script cannot get at that number."""
    if not template.constructors:
        return (Constructor(f"{_name(shape)}!val", ((f"{_name(shape)}!number", INT),)),)
    values = dict(zip(template.parameters, shape.args, strict=True))
    return tuple(
        Constructor(name, tuple((selector, substituted(field, values)) for selector, field in fields))
        for name, fields in template.constructors
    )


def _over(
    constructors: Sequence[Constructor], made: Mapping[str, Instance], members: Mapping[str, Sort]
) -> tuple[Constructor, ...]:
    return tuple(
        Constructor(name, tuple((selector, resolved(field, made, members)) for selector, field in fields))
        for name, fields in constructors
    )


def _members(sort: Sort) -> set[str]:
    return {sort.name} if sort.kind == "member" else {name for arg in sort.args for name in _members(arg)}


def _is_indexed_by_member(sort: Sort) -> bool:
    return sort.kind == "Array" and (bool(_members(sort.args[0])) or _is_indexed_by_member(sort.args[1]))


def _require_values(group: Sequence[tuple[str, Sequence[Constructor]]]) -> None:
    """Moving and dropping quantifiers is sound only over sorts that have a value."""
    if len(dict(group)) < len(group):
        raise Impossible("a datatype has the name of an instance that it needs")
    if any(
        _is_indexed_by_member(sort) for _, constructors in group for each in constructors for _, sort in each.fields
    ):
        raise Impossible("a datatype cannot be the index of an array inside itself")
    found: set[str] = set()
    while new := {
        name
        for name, constructors in group
        if name not in found and any(all(_members(sort) <= found for _, sort in each.fields) for each in constructors)
    }:
        found |= new
    for name, _ in group:
        if name not in found:
            raise Impossible(f"the datatype {name} has no finite value: it needs a base case")
