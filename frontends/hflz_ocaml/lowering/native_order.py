"""Insert a choice of evaluation order wherever native code may differ from bytecode.

`ocamlopt` keeps to bytecode's right to left, except that

- it may put off reading a local reference, which it keeps in a register, until after the other operands;
- it may evaluate a computed function before its arguments;
- version 4.13 evaluates the operands of `compare` on numbers, and those of `_FROM_THE_LEFT`, from left to right.

The choice is made only where the operands can affect each other. A proof covers every order.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Apply, Constant, Expression, Function, Get, LibraryFunction, Primitive, Use
from hflz_ocaml.ir.numbers import FIXED, RANGES
from hflz_ocaml.ir.platforms import VERSIONS, Order
from hflz_ocaml.ir.predefined import FORMAT
from hflz_ocaml.ir.primitives import ORDERINGS
from hflz_ocaml.ir.types import INT, Type
from hflz_ocaml.lowering.registers import References, Registers

if TYPE_CHECKING:
    from hflz_ocaml.lowering.effects import Effects

_MOST_PUT_OFF = 4
_TOO_MANY = "an assignment beside so many reads of the same reference"
_OBSERVED = dict.fromkeys([version for version in VERSIONS if version <= 503], 1)
_OBSERVED_IN_4_13 = {413: 1, 503: 0}
_FROM_THE_LEFT = ("string_get", "bytes_get", "bytes_set", *[f"{name}_{op}" for name in FIXED for op in ("div", "rem")])
_IN_REGISTERS = ("+", "-", "*", "land", "lor", "lxor", "lsl", *ORDERINGS)

_Orders = list[list[int]]
"""Positions of operands, from the first evaluated to the last."""


def add_orders(nodes: Sequence[Expression], has_types: bool) -> None:
    """Change the program with these `nodes`, which begin with its root. Unless it `has_types`, theirs may be wrong."""
    if [node for node in nodes if isinstance(node, Apply) and _split_call(node)]:
        nodes = list(traversal.walk(nodes[0]))
    finder, new = _Finder(nodes, has_types), dict[Expression, Expression]()
    several = [(node, operands) for node in nodes if len(operands := _operands(node)) > 1]
    sites = {node: found for node, operands in several if (found := finder.orders(node, operands))}
    # Inner nodes come first, so that each operand is final when it is moved.
    for node in reversed(nodes) if sites else ():
        traversal.replace_children(node, lambda child: new.get(child, child))
        if node in sites:
            new[node] = _choosing(node, *sites[node]) if sites[node][0] else core.Opaque(node.at, _TOO_MANY)


def _split_call(call: Apply) -> bool:
    """In `Array.get a i x`, the function that takes `x` is a computed one. In `printf format x` it is not."""
    if not isinstance(call.function, LibraryFunction) or (count := len(call.function.params)) >= len(call.args):
        return False
    if call.args[count - 1].type.resolved().declaration is FORMAT:
        return False
    call.function, call.args = Apply(call.at, call.function, call.args[:count]), call.args[count:]
    return True


def _operands(node: Expression) -> Sequence[Expression]:
    """Bytecode evaluates them from the last to the first."""
    if isinstance(node, core.Construct):
        return [item for item in node.items if item]
    return traversal.children(node) if isinstance(node, Primitive | Apply | core.Tuple | core.Set) else ()


def _is_trivial(node: Expression) -> bool:
    while isinstance(node, core.Sealed):
        node = node.value
    return isinstance(node, Use | Constant | Function)


class _Finder:
    def __init__(self, nodes: Sequence[Expression], has_types: bool) -> None:
        self._nodes, self._has_types = nodes, has_types
        registers = Registers(nodes, has_types)
        self._reads, self._writes, self._certain = registers.reads, registers.writes, registers.certain

    @cached_property
    def _effects(self) -> "Effects":
        from hflz_ocaml.lowering.effects import Effects

        return Effects(self._nodes, self._has_types)

    def orders(self, node: Expression, operands: Sequence[Expression]) -> tuple[_Orders, Mapping[int, int]] | None:
        """If there are several: the orders, with that of bytecode first, and which one native code is known to take.

        None are listed if they are too many.
        """
        usual = list(range(len(operands)))[::-1]
        late = self._may_be_put_off(operands) if self._reads else []
        if len(late) > _MOST_PUT_OFF:
            return [], {}
        subsets = [subset for size in range(len(late) + 1) for subset in combinations(late, size)]
        orders = [[*[i for i in usual if i not in subset], *subset] for subset in subsets]
        early, known = self._may_come_first(node, operands)
        if early:
            orders += [[*early, *[i for i in order if i not in early]] for order in orders]
        if len(orders) == 1:
            return None
        if late:
            known = _OBSERVED if not early and self._is_put_off(node, operands) else {}
        return orders, known

    def _type(self, node: Expression) -> Type:
        return node.type.resolved() if self._has_types else Type()

    def _may_be_put_off(self, operands: Sequence[Expression]) -> list[int]:
        late, written = [], References()
        for position, operand in enumerate(operands):
            if not self._writes[operand] and not written.isdisjoint(self._reads[operand]):
                late.append(position)
            written |= self._writes[operand]
        return late[::-1]

    def _is_put_off(self, node: Expression, operands: Sequence[Expression]) -> bool:
        """Whether native code certainly reads the right operand of an operation on integers last."""
        if not isinstance(node, Primitive) or node.name not in _IN_REGISTERS or self._type(operands[1]) is not INT:
            return False
        return self._reads[operands[1]] <= self._certain and all(
            isinstance(part, Use | Constant)
            or (isinstance(part, Get) and isinstance(part.record, Use) and self._reads[part])
            or (isinstance(part, Primitive) and part.name in ("+", "-", "*"))
            for part in traversal.walk(operands[1])
        )

    def _may_come_first(self, node: Expression, operands: Sequence[Expression]) -> tuple[range, Mapping[int, int]]:
        early, known = range(0), dict[int, int]()
        if isinstance(node, core.Compared):
            type = self._type(operands[0])
            may_be_immediate = not type.args and type.name != "string"  # An annotation may have fixed a variable.
            early, known = range(may_be_immediate), _OBSERVED_IN_4_13 if type is INT or type in RANGES else {}
        elif isinstance(node, Apply) and isinstance(head := node.function, LibraryFunction):
            early, known = range(len(head.params) if _is_just(head, *_FROM_THE_LEFT) else 0), _OBSERVED_IN_4_13
        elif isinstance(node, Apply) and not isinstance(head := node.function, Apply):
            is_variable = isinstance(head, Get) and bool(self._reads.get(head))
            early, known = range(1), _OBSERVED if isinstance(head, Get | core.If) and not is_variable else {}
        elif isinstance(node, Apply) and isinstance(head, Apply) and isinstance(head.function, LibraryFunction):
            early, known = range(1), _OBSERVED if _is_just(head.function, "array_get") else {}
        first = [each for each in operands[: len(early)] if not _is_trivial(each)]
        rest = [each for each in operands[len(early) :] if not _is_trivial(each)]
        matters = any(
            self._effects.conflict(one, other) for i, one in enumerate(first) for other in (*first[:i], *rest)
        )
        written = {each for operand in rest for each in self._writes.get(operand, ())}
        if written and any(not self._writes[each] and self._reads[each] & written for each in first):
            known = {}  # The operand that comes first may be a read that is put off.
        return (early, known) if matters else (range(0), {})


def _is_just(function: LibraryFunction, *primitives: str) -> bool:
    return isinstance(function.body, Primitive) and function.body.name in primitives


def _choosing(node: Expression, orders: _Orders, known: Mapping[int, int]) -> Expression:
    """Each operand becomes a function of `()`, so that the orders share its code."""
    at = node.at
    moved = {i: operand for i, operand in enumerate(_operands(node)) if not _is_trivial(operand)}
    thunks, results = ({i: core.temporary(at, name) for i in moved} for name in ("operand", "x"))
    cases = []
    for number, order in enumerate(orders):
        values = {i: core.temporary(at) for i in moved}
        body: Expression = core.Tuple(at, [Use(at, each) for each in values.values()])
        for i in reversed([i for i in order if i in moved]):
            body = core.bind(values[i], Apply(at, Use(at, thunks[i]), [core.Tuple(at, ())]), body)
        cases.append(core.Case(Constant(at, number) if number < len(orders) - 1 else core.Wildcard(at), body))
    uses = {operand: Use(operand.at, results[i]) for i, operand in moved.items()}
    traversal.replace_children(node, lambda child: uses.get(child, child))
    pattern = core.Components(at, [core.Named(each) for each in results.values()])
    whole: Expression = core.Match(at, core.Match(at, Order(at, len(orders), known), cases), [core.Case(pattern, node)])
    for i, operand in moved.items():
        whole = core.let(core.Named(thunks[i]), Function(at, [core.Components(at, ())], operand), whole)
    return whole
