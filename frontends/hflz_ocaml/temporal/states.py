"""The state of a call as a graph, and a more general state with variables for integers and holes for other parts.

A hole is an unknown value, so a run that looks at one gives up.
"""

from collections.abc import Callable, Sequence
from typing import Any

from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.ir import core
from hflz_ocaml.running.lassos import LassoFinder
from hflz_ocaml.running.symbolic import Symbolic, term_of
from hflz_ocaml.running.values import (
    FIRST_ARGUMENT,
    Closure,
    Frame,
    Mutable,
    OutOfFuel,
    Rough,
    Unknown,
    Value,
    is_block,
    is_negative,
)

HOLE = Unknown()
_MOST_PARTS = 5000


class Node:
    """A block or a closure as it was at one time. Each of its `parts` is a node, a term or any other value."""

    def __init__(self, value: Value, head: object) -> None:
        self.value, self.head, self.parts = value, head, list[Any]()

    def is_like(self, other: object) -> bool:
        return isinstance(other, Node) and self.head is other.head and len(self.parts) == len(other.parts)


def state_of(finder: LassoFinder, frame: Frame) -> Node:
    """With all that `running/lassos.py` counts as such, apart from the state of the machine."""
    nodes: dict[int, Node] = {}
    pending: list[tuple[Node, Sequence[Value]]] = []

    def part(value: Value) -> Any:
        if not isinstance(value, Closure) and not (is_block(value) and len(value) > 1):
            return term_of(value) if type(value) is int or isinstance(value, Symbolic) else value
        if id(value) not in nodes:
            head, *rest = finder.contents(value) if isinstance(value, Closure) else value
            nodes[id(value)] = Node(value, head)
            pending.append((nodes[id(value)], rest))
        return nodes[id(value)]

    root, count = part(Closure(frame[: FIRST_ARGUMENT + frame[1].arity], 0, [])), 0
    for node, values in pending:
        if (count := count + len(values)) > _MOST_PARTS:
            raise OutOfFuel
        node.parts = [part(each) for each in values]
    assert isinstance(root, Node)
    return root


def has_hole(values: Sequence[Value]) -> bool:
    """Outside closures, which can only be called."""
    pending, seen = list(values), set[int]()
    for value in pending:
        if value is HOLE:
            return True
        if is_block(value) and id(value) not in seen:
            seen.add(id(value))
            pending += value[1:]
            if len(pending) > _MOST_PARTS:
                raise OutOfFuel
    return False


def _is_same(left: Value, right: Value) -> bool:
    """Neither is a node."""
    if type(left) is not type(right) or isinstance(left, Unknown | Rough | Term):
        return left is right
    if isinstance(left, float):
        return (left.hex(), is_negative(left)) == (right.hex(), is_negative(right))
    return bool(left[0] is right[0] if is_block(left) else left == right)


def instance(general: Node, state: Node) -> list[tuple[Term, Term]] | None:
    """The integers of both that have to be equal, if nothing else differs outside the holes. Sharing counts."""
    pairs, partners, taken = [], dict[Node, Node](), set[Node]()
    pending: list[tuple[Any, Any]] = [(general, state)]
    while pending:
        left, right = pending.pop()
        if isinstance(left, Node) and left not in partners and left.is_like(right) and right not in taken:
            partners[left] = right
            taken.add(right)
            pending += zip(left.parts, right.parts, strict=True)
        elif isinstance(left, Term) and isinstance(right, Term):
            pairs.append((left, right))
        elif isinstance(left, Node):
            if left not in partners or partners[left] is not right:
                return None
        elif left is not HOLE and not _is_same(left, right):
            return None
    return pairs


class Generaliser:
    """Copies a state, with something more general wherever an earlier one differs. `instance` checks the result.

    `variable` takes the name of an integer, its earlier value and its present one.
    """

    def __init__(self, finder: LassoFinder, variable: Callable[[str, int, int], Symbolic]) -> None:
        self._finder, self._variable = finder, variable
        self._copies: dict[Node, tuple[Node, Value]] = {}
        self._taken: set[Node] = set()
        self._unfilled: list[tuple[Node, Node, str]] = []

    def frame(self, earlier: Node, state: Node, frame: Frame) -> Frame:
        if not earlier.is_like(state):
            raise OutOfFuel
        root: Closure = self._copy(earlier, state, "")
        for old, new, name in self._unfilled:
            copy, parts = self._copies[new][1], self._parts(old, new, name)
            if isinstance(copy, Closure):
                self._fill(copy, parts)
            else:
                copy[1:] = parts
        return root.prefix + frame[len(root.prefix) :]

    def _copy(self, old: Any, new: Any, name: str) -> Value:
        if isinstance(old, Term) and isinstance(new, Term):
            return new.data if old is new else self._variable(name, old.data, new.data)
        if not isinstance(new, Node):
            return new if _is_same(old, new) else HOLE
        if new in self._copies:
            return self._copies[new][1] if self._copies[new][0] is old else HOLE
        if not new.is_like(old) or old in self._taken:
            return HOLE
        self._taken.add(old)
        copy: Value
        if isinstance(value := new.value, tuple):
            parts = self._parts(old, new, name)
            is_unchanged = all(x is y or type(x) is int for x, y in zip(parts, value[1:], strict=True))
            copy = value if is_unchanged else (value[0], *parts)
        else:
            is_closure = isinstance(value, Closure)
            copy = Closure(list(value.prefix), value.missing, value.padding) if is_closure else Mutable(value)
            self._unfilled.append((old, new, name))
        self._copies[new] = old, copy
        return copy

    def _parts(self, old: Node, new: Node, name: str) -> list[Value]:
        return [self._copy(*each) for each in zip(old.parts, new.parts, self._names(new.value, name), strict=True)]

    def _names(self, value: Value, name: str) -> list[str]:
        if isinstance(value, Closure):
            params = core.curried(value.prefix[1].source)[0][: len(value.prefix) - FIRST_ARGUMENT]
            given = [next((each.name for each in core.binders(param)), "argument") for param in params]
            given += ["argument"] * (len(value.prefix) - FIRST_ARGUMENT - len(given))
            return [*given, *[each.name for each in self._finder.variables(value.prefix)]]
        fields = [each.name for each in value[0].fields if each.name]
        if fields == ["contents"]:
            return [f"!{name}"]
        return [f"{name}.{each}" for each in fields or range(len(value) - 1)]

    def _fill(self, closure: Closure, parts: Sequence[Value]) -> None:
        """It gets frames of its own, up to that of the top level."""
        prefix, count = closure.prefix, len(closure.prefix) - FIRST_ARGUMENT
        binders, homes = list(self._finder.variables(prefix)), [prefix]
        prefix[FIRST_ARGUMENT:] = parts[:count]
        for _ in range(prefix[1].level - 1):
            homes[-1][0] = list(homes[-1][0])
            homes.append(homes[-1][0])
        homes.append(self._finder.globals)
        for binder, value in zip(binders, parts[count:], strict=True):
            level, slot = self._finder.slots[binder]
            homes[prefix[1].level - level][slot] = value


def assignment(pairs: Sequence[tuple[Term, Term]]) -> tuple[dict[Term, Term], Term]:
    """The values that the pairs give to the variables on their left, and what else they demand."""
    values = {left: right for left, right in pairs if left.op == "var"}
    return values, terms.and_([terms.eq(values.get(left, left), right) for left, right in pairs])
