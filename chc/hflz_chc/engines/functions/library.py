"""The functions found so far. A new one that equals a simple term or an earlier function is not added."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from hflz_chc.engines.functions.simplifying import simplified
from hflz_chc.induction.testing import Tester
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, FALSE, TRUE, Function, Term, call, eq, not_, or_, rewrite, subterms
from hflz_chc.terms.conjectures import Definition, called, conjecture

_SETTINGS = {"rlimit": 200_000}
_SMALL = 24
"""A function of this size that does not recurse is written out at each use."""
_MOST_PERMUTED = 4


def replaced(term: Term, definition: Definition) -> Term:
    """`term` with the body for each call."""

    def step(part: Term) -> Term:
        return definition.at(part.args) if part.op == "call" and part.function == definition.function else part

    return simplified(rewrite(term, step))


class Library:
    def __init__(self) -> None:
        self.definitions: dict[Function, Definition] = {}
        self._solver, self._tester = Solver(_SETTINGS), Tester(conjecture((), TRUE))

    def is_consistent(self, facts: Sequence[Term]) -> bool:
        """Calls are uninterpreted. True also if Z3 cannot tell."""
        return self._solver.may_hold(facts)

    def is_met(self, guards: Sequence[Term]) -> bool:
        """Whether a test meets those of the guards that call only the functions found so far."""
        known = [each for each in guards if all(function in self.definitions for function in called([each]))]
        return not called(known) or not self._tester.is_plausible(or_(map(not_, known)))

    def add(self, group: Sequence[Definition], uses: Sequence[Term]) -> list[Term]:
        """Returns the `uses` of the new functions, without the calls of those that turn out not to be needed."""
        pending, result = list(group), list(uses)
        for position in range(len(pending)):
            definition = pending[position]
            if (value := self._stand_in(definition, [each.function for each in group])) is not None:
                short = definition._replace(body=value)
                pending = [each._replace(body=replaced(each.body, short)) for each in pending]
                result = [replaced(each, short) for each in result]
        needed = called([*result, *[each.body for each in pending]])
        self.definitions.update({each.function: each for each in pending if each.function in needed})
        self._tester.define(each for each in pending if each.function in needed)
        return result

    def _stand_in(self, definition: Definition, group: Sequence[Function]) -> Term | None:
        """A term that satisfies the equation, which has no other solution if it terminates."""
        own = [each for each in called([definition.body]) if each in group]
        if set(own) <= {definition.function}:
            for candidate in self._candidates(definition):
                body = replaced(definition.body, definition._replace(body=candidate))
                unfolded = [self._equation(part) for part in subterms([candidate]) if part.op == "call"]
                if not self.is_consistent([not_(eq(body, candidate)), *unfolded]):
                    return candidate
        return definition.body if not own and len(subterms([definition.body])) <= _SMALL else None

    def _candidates(self, definition: Definition) -> Iterator[Term]:
        function, parameters, _ = definition
        if function.result is not BOOL:
            yield from (each for each in parameters if each.sort is function.result)
        else:
            yield from (TRUE, FALSE)
            if len(parameters) == 2 and parameters[0].sort is parameters[1].sort:
                yield from (eq(*parameters), not_(eq(*parameters)))
        orders = list(permutations(parameters)) if len(parameters) <= _MOST_PERMUTED else [parameters]
        for other in self.definitions:
            for args in orders if other.result is function.result else ():
                if tuple(each.sort for each in args) == other.sorts:
                    yield call(other, args)
                    yield from [not_(call(other, args))] if function.result is BOOL else ()

    def _equation(self, term: Term) -> Term:
        return eq(term, self.definitions[term.function].at(term.args))
