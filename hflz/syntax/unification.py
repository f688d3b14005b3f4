"""Simple types with unknowns, for the reader's inference and for the printer's choice of annotations.

NOTE(truth): Boolean data and propositions are written alike, and data may stand wherever a proposition is wanted.
So both have the shape `truth`, whose one part says which is meant, and is `o` unless something makes it `bool`. That
part is compared only between the parameters of two predicates. Elaboration refuses a proposition used as data.
"""

from hflz.logic.types import PROP, PredicateType, Type, predicate_type
from hflz_chc.support.graphs import Linked
from hflz_chc.terms import BOOL, INT, REAL, Sort

NUMBER = frozenset(["number"])
DATA = frozenset(["number", "truth", "theory"])
PREDICATE = frozenset(["truth", "arrow"])
ANY = DATA | PREDICATE


class Cell(Linked):
    """A type of some `shape`; or, without one, an unknown that may take the `allowed` shapes."""

    __slots__ = ("allowed", "parts", "shape")

    def __init__(self, allowed: frozenset[str] = ANY, shape: str | Type | None = None, *parts: "Cell") -> None:
        self.allowed, self.shape, self.parts = allowed, shape, parts
        self.link = None


_TRUTH = frozenset(["truth"])
_ARROW = frozenset(["arrow"])


def truth(meant: Type | None = None) -> Cell:
    return Cell(_TRUTH, "truth", Cell(ANY, meant))


def arrow(params: list[Cell], result: Cell) -> Cell:
    for param in reversed(params):
        result = Cell(_ARROW, "arrow", param, result)
    return result


def known(type: Type) -> Cell:
    if type is BOOL or type is PROP:
        return truth(type)
    if isinstance(type, PredicateType):
        return arrow([known(param) for param in type.params], truth())
    return Cell(NUMBER if type is INT or type is REAL else frozenset(["theory"]), type)


def unify(left: Cell, right: Cell, exactly: bool = False) -> bool:
    """Make the types equal, if they can be. Unless `exactly`, `bool` and `o` match: see NOTE(truth)."""
    left, right = left.resolved(), right.resolved()
    if left is right:
        return True
    if not left.allowed & right.allowed:
        return False
    if right.shape is None:
        left, right = right, left
    if left.shape is None:
        if right.shape == "arrow" and _occurs(left, right):
            return False
        right.allowed &= left.allowed
        if right.shape is None and right.allowed == _TRUTH:
            right.link = truth()
        left.link = truth() if right.shape == "truth" and not exactly else right
        return True
    if left.shape != right.shape:
        return False
    if left.shape == "arrow":
        if not (unify(left.parts[0], right.parts[0], True) and unify(left.parts[1], right.parts[1])):
            return False
        left.link = right
    return left.shape != "truth" or not exactly or unify(left.parts[0], right.parts[0])


def _occurs(unknown: Cell, type: Cell) -> bool:
    seen = set()
    stack = [type]
    while stack:
        cell = stack.pop().resolved()
        if cell not in seen:
            seen.add(cell)
            stack += cell.parts
    return unknown in seen


def settle_as_data(cell: Cell) -> Sort | None:
    """The sort of something that must be data, which is `int` if nothing says otherwise. None for a predicate."""
    cell = cell.resolved()
    if cell.shape is None:
        unify(cell, known(INT))
        cell = cell.resolved()
    return BOOL if cell.shape == "truth" else cell.shape if isinstance(cell.shape, Sort) else None


def resolve(cell: Cell, done: dict[Cell, Type]) -> Type:
    """The type if nothing more is learnt. An unknown is `o` if it may be any predicate, and `int` otherwise."""
    cell = cell.resolved()
    if cell not in done:
        if cell.shape == "arrow":
            params, rest = [], cell
            while rest.shape == "arrow":
                params.append(resolve(rest.parts[0], done))
                rest = rest.parts[1].resolved()
            done[cell] = predicate_type(params)
        elif cell.shape == "truth":
            done[cell] = BOOL if cell.parts[0].resolved().shape is BOOL else PROP
        elif isinstance(cell.shape, Sort):
            done[cell] = cell.shape
        else:
            done[cell] = PROP if "arrow" in cell.allowed else INT
    return done[cell]
