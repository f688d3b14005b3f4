"""The claims that a winning strategy for a pure formula makes. An intersection type stands for its least predicate."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, cast

from hflz.certificate.pure.program import Program
from hflz.certificate.pure.strategy import Strategy
from hflz.coq.measures import Counted
from hflz.coq.stages import Equations, Stage
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import FALSE, TRUE, data, fact
from hflz.coq.statements.systems import Stated
from hflz.coq.statements.values import Data, Every, Function, Lambda, Prop, Value, applied
from hflz.logic.system import System
from hflz.logic.types import PredicateType
from hflz.passes.threading import state_numbers
from hflz_chc import terms
from hflz_chc.coq.statements.document import Document
from hflz_chc.support.graphs import components
from hflz_chc.terms import INT, Term

_Row = tuple[Sequence[int], int]
"""The types of the arguments, and the states in which the result holds."""

_STATE = terms.var("state", INT)


class Played(Counted):
    """The counter of a level is the position of a claim among the components of the claims within that level."""

    def __init__(self, document: Document, stated: Stated, system: System, evidence: Mapping[str, Any]) -> None:
        super().__init__(document, stated)
        strategy = Strategy(Program(system), evidence)
        self._tables, self._is_modal = strategy.tables, system.is_modal
        self._states = [state_numbers(system.lts)[each] for each in strategy.program.states.names]
        names = dict(enumerate(each.name for each in system.equations))
        uses = {position: strategy.uses(claim) for position, claim in enumerate(strategy.claims)}
        ranks = {}
        for level in self.least_levels:
            inner = {
                i: each
                for i, each in uses.items()
                if self.levels.get(names.get(strategy.claims[i].rule, ""), 0) <= level
            }
            ranks[level] = {claim: rank for rank, group in enumerate(components(inner)) for claim in group}
            for name in names.values():
                if self.levels[name] <= level:
                    self.measures[name][level] = [self.new_counter(name)]
        self._rows: dict[str, dict[tuple[Term, ...], list[_Row]]] = {name: {} for name in names.values()}
        for position, (rule, args, result, _, _) in enumerate(strategy.claims):
            if rule in names:
                name = names[rule]
                is_whole = len(args) == len(system.equations[rule].params)
                rows = {(): result} if is_whole else self._tables[result]
                counters = tuple([terms.num(ranks[level][position]) for level in self.measures[name]])
                self._rows[name].setdefault(counters, []).extend(([*args, *x], states) for x, states in rows.items())

    def choices(self, callee: str) -> list[list[Data]]:
        return [[data(self.document, each) for each in counters] for counters in self._rows[callee]] or [
            [data(self.document, terms.num(0)) for _ in self.counters[callee]]
        ]

    def stage(self) -> Stage:
        return Stage(self.formula(), {name: partial(self._claim, name) for name in self._rows})

    def _claim(self, name: str, _: Equations) -> Function:
        def at(own: Sequence[Data]) -> Function:
            scope = dict(zip(self.counters[name], own, strict=True))

            def body(args: Sequence[Value]) -> Prop:
                cases = [
                    v.both(
                        [
                            fact(self.document, terms.all_equal(self.counters[name], counters), scope),
                            self._meets(row, args),
                        ]
                    )
                    for counters, rows in self._rows[name].items()
                    for row in rows
                ]
                return v.either(cases or [FALSE])

            return Lambda(self.stated.meanings[name].type, body)

        return self.with_counters(name, at)

    def _holds_in(self, states: int, state: Sequence[Data]) -> v.Fact:
        if not self._is_modal:
            return TRUE if states & 1 else FALSE
        cases = [terms.eq(_STATE, terms.num(each)) for bit, each in enumerate(self._states) if states >> bit & 1]
        return fact(self.document, terms.or_(cases), {_STATE: state[0]})

    def _meets(self, row: _Row, args: Sequence[Value]) -> Prop:
        types, states = row
        demands = [
            self._has(cast(Function, arg), each)
            for arg, type in zip(args, types, strict=False)
            for each in self._rows_of(cast(Function, arg).type, type)
        ]
        return v.both([self._holds_in(states, v.data_among(args)), *demands])

    def _rows_of(self, simple: PredicateType, type: int) -> list[_Row]:
        is_proposition = len(simple.params) == self._is_modal
        rows = {(): type} if is_proposition else self._tables[type]
        return [(point, states) for point, states in rows.items() if states]

    def _least(self, simple: PredicateType, type: int) -> Function:
        return Lambda(
            simple, lambda args: v.either([self._meets(x, args) for x in self._rows_of(simple, type)] or [FALSE])
        )

    def _has(self, function: Function, row: _Row) -> Prop:
        args = [
            self._least(cast(PredicateType, simple), x) for simple, x in zip(function.type.params, row[0], strict=False)
        ]
        found = Every(
            [("state", INT)] if self._is_modal else [],
            lambda state: v.Given(self._holds_in(row[1], state), applied(function, [*args, *state])),
        )
        found.subject = function
        return found
