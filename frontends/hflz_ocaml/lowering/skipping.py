"""Skip the top-level definitions that only call foreign code, such as `let cache = Weak.create 5`.

No proof and no run gets past what is opaque, so one such line would cost every entry point its verdict. It is skipped
if it can reach no check, no loop and no state of the program. The report then assumes that it ends normally, and each
use of its variables is opaque in its place.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Apply, Binder, Definition, Expression, ForeignCode, Function, Let, Match, Primitive, Use
from hflz_ocaml.ir.coverage import covers, is_exhaustive
from hflz_ocaml.ir.primitives import PRIMITIVES

_HARMLESS = ("array_literal", "unreachable", "since", "native")
_CHANGING_CONSTANTS = ("`Obj.set_", "`Obj.truncate")


class Skipped(NamedTuple):
    """The definition at this place calls `what`."""

    at: int
    what: str


class Skipper:
    """`causes` has what each skipped variable comes from."""

    def __init__(self, units: Sequence[Definition]) -> None:
        self.skipped: list[Skipped] = []
        self.causes: dict[Binder, str] = {}
        self._owners = {binder: unit for unit in units for binder in unit.binders}
        self._known = core.named_values(unit for unit in units if not unit.recursive)
        self._stops: dict[Function, str | None] = {}
        self._constant: dict[Definition, bool] = {}
        self.kept = [unit for unit in units if not self._skips(unit)]

    def _skips(self, unit: Definition) -> bool:
        pattern, value = unit.bindings[0]
        if unit.recursive or not (what := self._stop(value)) or not self._is_harmless(unit):
            return False
        if any(isinstance(node, Apply | ForeignCode) for node in traversal.walk(value, into_functions=False)):
            self.skipped.append(Skipped(pattern.at, what))
        self.causes.update(dict.fromkeys(unit.binders, what))
        return True

    def _stop(self, node: Expression) -> str | None:
        """The foreign code, if any, that each evaluation of the node gets to."""
        match node:
            case ForeignCode():
                return core.first_literal(node)
            case Use():
                return self.causes.get(node.binder)
            case Function():
                return None
            case core.If():
                return self._stop(node.condition)
            case Match() if len(node.cases) > 1:
                return self._stop(node.subject)
            case Match():
                return self._stop(node.subject) or self._stop(node.cases[0].body)
        found = next(filter(None, map(self._stop, traversal.children(node))), None)
        return found or (self._in_call(node) if isinstance(node, Apply) else None)

    def _in_call(self, call: Apply) -> str | None:
        callee: Expression | None = call
        count = 0
        while isinstance(callee, Apply | Use):
            count += len(callee.args) if isinstance(callee, Apply) else 0
            callee = callee.function if isinstance(callee, Apply) else self._known.get(callee.binder)
        if not isinstance(callee, Function) or count < len(core.curried(callee)[0]):
            return None
        if callee not in self._stops:
            self._stops[callee] = self._stop(core.curried(callee)[1])
        return self._stops[callee]

    def _is_harmless(self, unit: Definition) -> bool:
        nodes = [node for _, value in unit.bindings for node in traversal.walk(value)]
        if not _is_plain(unit) or not all(map(_is_harmless, nodes)):
            return False
        used = [node.binder for node in nodes if isinstance(node, Use) and node.binder not in self.causes]
        return all(self._is_constant(self._owners[each]) for each in used if each in self._owners)

    def _is_constant(self, unit: Definition) -> bool:
        """Whether it is harmless, and makes nothing mutable."""
        if unit not in self._constant:
            self._constant[unit] = False
            nodes = [node for _, value in unit.bindings for node in traversal.walk(value)]
            self._constant[unit] = not any(map(_allocates, nodes)) and self._is_harmless(unit)
        return self._constant[unit]

    def replace_uses(self, nodes: Iterable[Expression]) -> None:
        def replaced(node: Expression) -> Expression:
            if isinstance(node, Use) and node.binder in self.causes:
                return core.Opaque(node.at, f"`{node.binder.name}`, which comes from {self.causes[node.binder]},")
            return node

        for node in nodes:
            traversal.replace_children(node, replaced)


def _is_plain(definition: Definition) -> bool:
    """Whether its patterns cannot fail, and it is no recursion that might not end."""
    is_endless = definition.recursive and not all(map(core.surely_ends, definition.binders))
    return not is_endless and all(covers([pattern]) for pattern, _ in definition.bindings)


def _is_harmless(node: Expression) -> bool:
    if isinstance(node, ForeignCode):
        return not core.first_literal(node).startswith(_CHANGING_CONSTANTS)
    if isinstance(node, Primitive):
        return PRIMITIVES[node.name].pure or node.name in _HARMLESS
    if isinstance(node, Match):
        return is_exhaustive(node)
    return _is_plain(node.definition) if isinstance(node, Let) else not isinstance(node, core.Set | core.Argument)


def _allocates(node: Expression) -> bool:
    if isinstance(node, Primitive):
        return node.name == "array_literal"
    return isinstance(node, core.Construct) and node.constructor.is_mutable
