"""The sites in closures that are kept in data, and the calls that the flow analysis has found to lead there."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from hflz_ocaml.audit.summaries.conditions.survey import Survey
from hflz_ocaml.audit.verdicts.sites import Caller, Exposure, Site
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Definition, Expression, Function


class Stored:
    """A site arises only during a call of the innermost stored function around it, which is its *holder*."""

    def __init__(self, survey: Survey, exposures: Mapping[str, Exposure]) -> None:
        self._survey = survey
        self._callers = next((each.callers for each in exposures.values()), {})
        self._holders: dict[int, set[Function | None]] = defaultdict(set)
        self._seen: set[Definition] = set()

    def holders(self, site: Site) -> set[Function]:
        """None at all, unless each copy of the site has one whose callers are known."""
        survey = self._survey
        for unit in [each for each in survey.units_at.get(site.at, ()) if each not in self._seen]:
            self._seen.add(unit)
            for pattern, value in unit.bindings:
                self._holders[pattern.at].update([] if core.plain_variable(pattern) else [None])
                self._visit(value)
        found = self._holders.get(site.at, set())
        known = {each for each in found if each and self._has_known_callers(each)}
        return known if known == found and survey.is_modelled(site, False) else set()

    def _has_known_callers(self, function: Function) -> bool:
        if function not in self._callers or isinstance(function.body, Function):
            return False
        return all(each.node in self._units for each in self._callers[function])

    def _visit(self, root: Expression) -> None:
        stack: list[tuple[Expression, Function | None]] = [(root, None)]
        while stack:
            node, holder = stack.pop()
            if isinstance(node, core.Primitive | core.Match):
                self._holders[node.at].add(holder)
            elif isinstance(node, core.Let):
                for pattern in [each for each, _ in node.definition.bindings if not core.plain_variable(each)]:
                    self._holders[pattern.at].add(holder)
            elif isinstance(node, Function) and node in self._survey.callees.stored:
                holder = node
            stack += [(child, holder) for child in traversal.children(node)]

    def probes(self, sites: Iterable[Site]) -> dict[Definition, frozenset[tuple[Function, Caller]]]:
        """The calls of their holders, by the units that make them."""
        found = defaultdict(set)
        for holder in {each for site in sites for each in self.holders(site)}:
            for caller in self._callers[holder]:
                found[self._units[caller.node]].add((holder, caller))
        return {unit: frozenset(found[unit]) for unit in self._survey.reading.units if unit in found}

    def helpers(self, probes: Iterable[tuple[Function, Caller]]) -> set[Function]:
        """The functions inside these holders that are no holders themselves."""
        nodes = [node for holder in {holder for holder, _ in probes} for node in traversal.walk(holder)]
        return {node for node in nodes if isinstance(node, Function) and node not in self._survey.callees.stored}

    @cached_property
    def _units(self) -> dict[Expression, Definition]:
        """Of the calls outside a `once`. Its copies stand for each other, so a proof may never see this one."""
        found: dict[Expression, Definition] = {}
        for unit in self._survey.reading.units:
            nodes = [node for _, value in unit.bindings for node in traversal.walk(value)]
            shared = [node for node in nodes if isinstance(node, core.Primitive) and node.name == "once"]
            inside = {part for node in shared for part in traversal.walk(node)}
            found.update({node: unit for node in nodes if isinstance(node, core.Apply) and node not in inside})
        return found
