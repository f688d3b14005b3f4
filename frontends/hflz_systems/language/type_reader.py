"""Elaborate the types of a model."""

from collections.abc import Callable

from hflz.temporal.models.types import Type, enumeration
from hflz.temporal.syntax import Node, mistake
from hflz_chc import terms
from hflz_chc.terms import INT, Term
from hflz_systems.language import shapes, values
from hflz_systems.language.scope import MOST_CELLS, Definition, Scope, Symbol, Table, Unsized
from hflz_systems.language.shapes import RecordType, SequenceType, SetType, Shape

_SEQUENCES = ("seq", "queue")
_FORMS = {
    **{word: f"a sequence is written with its capacity, as in `{word}[4] of int`" for word in _SEQUENCES},
    **dict.fromkeys(["list", "sequence", "stack", "channel"], "a sequence is written `seq[4] of int`"),
    **dict.fromkeys(["array", "map", "table"], "a table has its indices after its name, as in `var t[1..4]: int`"),
    "set": "a set is written `set of T`",
    "record": "a record is written `{name: T, other: U}`",
}


def read_type(node: Node, scope: Scope, number: Callable[[Node], Term], *, declares: bool) -> Shape:
    """`number` reads an integer."""
    if node.kind == "range":
        low, high = map(number, node.items)
        if terms.le(low, high) is terms.FALSE:
            raise mistake(node, f"the range {low}..{high} is empty")
        return Type(INT, bounds=(low, high))
    if node.kind == "set" and node.items and declares:
        names = [each.items[0] for each in node.items if each.kind == "cell" and len(each.items) == 1]
        if len(set(names)) < len(node.items):
            raise mistake(node, "an enumeration lists distinct names; for numbers write a range such as 1..5")
        type = enumeration([str(name) for name in names])
        for name in names:
            scope.declare(name, Symbol([type]))
        return type
    if node.kind == "record":
        inner = [(name, read_type(each, scope, number, declares=declares)) for name, each in fields(node).items()]
        return _limited(RecordType(tuple(inner)), node)
    if node.kind == "container":
        element = read_type(node.items[1], scope, number, declares=declares)
        return _limited(_container(node, element, scope, number), node)
    word = node.items[0] if node.kind in ("cell", "call") else None
    if word in _FORMS and word not in scope.meanings:
        raise mistake(node, _FORMS[word])
    if node.kind == "cell" and len(node.items) == 1:
        named = scope.meaning(node.items[0])
        if not isinstance(named, Table | Symbol | Definition):
            return named
    raise mistake(node, "expected a type: int, real, bool, a range such as 1..5, or a name that `type` declares")


def fields(record: Node) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for name, each in [entry.items for entry in record.items]:
        if found.setdefault(str(name), each) is not each:
            raise mistake(name, f"the field `{name}` is listed twice")
    return found


def _limited(shape: Shape, node: Node) -> Shape:
    if shapes.width(shape) > MOST_CELLS:
        raise mistake(node, f"a value of this type takes more than {MOST_CELLS} cells")
    return shape


def _container(node: Node, element: Shape, scope: Scope, number: Callable[[Node], Term]) -> Shape:
    head, written = node.items
    word, sizes = (head.items[0], head.items[1:]) if head.kind == "cell" else ("", [])
    if word == "set" and not sizes:
        message = "the elements of a set are of an enumeration, bool, a range, or a record of those"
        for each in shapes.scalars(element) or [Type(INT)]:
            require_index(each, scope, written, message)
        return SetType(element)
    if word not in _SEQUENCES or len(sizes) != 1:
        raise mistake(head, _FORMS.get(word, "expected `set of`, `seq[N] of` or `queue[N] of`"))
    if (capacity := number(sizes[0])).op != "const" or capacity.data < 1:
        raise mistake(sizes[0], "the capacity of a sequence is a known number, and at least 1")
    if any(each.bounds and each.bounds[0].op != "const" for each in shapes.types(element)):
        raise mistake(written, "a range inside a sequence needs a known lower bound")
    return SequenceType(capacity.data, element)


def require_index(type: Type, scope: Scope, node: Node, message: str) -> None:
    """In a family, a range of unknown size becomes open."""
    if type.size is not None or type in scope.open:
        return
    unknowns = terms.free_variables(*type.bounds or ())
    if not unknowns or not set(unknowns) <= {each.term for each in scope.variables if each.frozen}:
        raise mistake(node, message)
    if not scope.is_family:
        advice = f"only `hflz verify` takes every size, so give one, as in `--set {unknowns[0].name}=3`"
        raise Unsized(node.start, f"the size of {values.range_text(type)} is unknown; {advice}")
    scope.open.append(type)
