"""Find which top-level definitions a run needs, and which entry points can get to a place."""

from collections.abc import Iterable, Sequence

from hflz_chc.support.graphs import breadth_first
from hflz_ocaml.ir import traversal
from hflz_ocaml.ir.core import Definition, Expression, Let, Match, Primitive
from hflz_ocaml.ir.coverage import covers
from hflz_ocaml.ir.primitives import ENTRY
from hflz_ocaml.ir.purity import works


def acts(unit: Definition) -> bool:
    """Whether evaluating it may matter to a run that uses none of its variables."""
    return any(works(value) or not covers([pattern]) for pattern, value in unit.bindings)


class Reach:
    """Looks into a definition only when something leads to it."""

    def __init__(self, units: Sequence[Definition]) -> None:
        self._positions = {unit: position for position, unit in enumerate(units)}
        self._owners = {binder: unit for unit in units for binder in unit.binders}
        self._uses: dict[Definition, list[Definition]] = {}

    def mentioned(self, expression: Expression) -> list[Definition]:
        return [self._owners[each] for each in traversal.mentions(expression) if each in self._owners]

    def needed(self, roots: Iterable[Definition]) -> list[Definition]:
        """These and all that they use, in the order of evaluation."""

        def uses(unit: Definition) -> list[Definition]:
            if unit not in self._uses:
                self._uses[unit] = [each for _, value in unit.bindings for each in self.mentioned(value)]
            return self._uses[unit]

        return sorted(breadth_first(roots, uses), key=self._positions.__getitem__)


def entries_by_place(program: Expression) -> dict[int, list[int]]:
    """The positions of the entry points that can get to each place, unless the top level can hand it to them all."""
    units, rest = [], program
    while isinstance(rest, Let) and not _is_entry(rest.definition):
        units.append(rest.definition)
        rest = rest.body
    if not isinstance(rest, Let) or not isinstance(rest.body, Match):
        return {}
    reach, own = Reach(units), {unit: _places([value for _, value in unit.bindings], unit) for unit in units}
    found: dict[int, list[int]] = {}
    for position, case in enumerate(rest.body.cases):
        for place in _places([case.body]).union(*[own[unit] for unit in reach.needed(reach.mentioned(case.body))]):
            found.setdefault(place, []).append(position)
    for unit in reach.needed(filter(acts, units)):
        for place in own[unit]:
            found.pop(place, None)
    return found


def _is_entry(definition: Definition) -> bool:
    return isinstance(value := definition.bindings[0][1], Primitive) and value.name == ENTRY


def _places(values: Iterable[Expression], unit: Definition | None = None) -> set[int]:
    nodes = [node for value in values for node in traversal.walk(value)]
    patterns = [*traversal.all_patterns(nodes), *[pattern for pattern, _ in (unit.bindings if unit else ())]]
    return {node.at for node in nodes} | {pattern.at for pattern in patterns}
