"""Compute which predicates follow, at a site, from those that are known there."""

from collections.abc import Sequence

from hflz.certificate.abstraction.outline import Site
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import FALSE, TRUE, Term, not_

Reason = frozenset[Term]
"""Facts that suffice."""

_EFFORT = 200_000
_SITES_PER_SOLVER = 200


class _Lessons:
    """For each conclusion: sets of facts that imply it, and sets that do not."""

    def __init__(self) -> None:
        self.enough: dict[Term, list[Reason]] = {FALSE: [], TRUE: [frozenset()]}
        self.too_few: dict[Term, list[Reason]] = {}


class Implications:
    """Remembers its answers, since most are asked for again after each refinement."""

    def __init__(self) -> None:
        self._lessons: dict[Site, _Lessons] = {}
        self._uses = 0

    def reasons(self, site: Site, known: Sequence[Term], conclusions: Sequence[Term]) -> dict[Term, Reason]:
        """For the conclusions that follow under the guards. The first is `FALSE`; if it follows, it stands alone."""
        lessons = self._lessons.get(site) or self._lessons.setdefault(site, _Lessons())
        facts = frozenset(known)
        found: dict[Term, Reason] = {}
        unsettled = []
        for each in dict.fromkeys(conclusions):
            reason = next((reason for reason in lessons.enough.get(each, ()) if reason <= facts), None)
            if reason is not None and each is FALSE:
                return {FALSE: reason}
            if reason is not None or each in facts:
                found[each] = frozenset([each]) if reason is None else reason
            elif not any(facts <= more for more in lessons.too_few.get(each, ())):
                unsettled.append(each)
        if unsettled:
            found.update(self._ask(site, known, unsettled))
            for each in unsettled:
                (lessons.enough if each in found else lessons.too_few).setdefault(each, []).append(
                    found.get(each, facts)
                )
                if each is FALSE and each in found:
                    return {FALSE: found[FALSE]}
        return found

    def _ask(self, site: Site, known: Sequence[Term], conclusions: list[Term]) -> dict[Term, Reason]:
        """What is too hard for Z3 does not follow."""
        if self._uses % _SITES_PER_SOLVER == 0:
            self._solver = Solver({"rlimit": _EFFORT})
        self._uses += 1
        solver = self._solver
        found: dict[Term, Reason] = {}
        with solver.scope(site.place.guards):
            while conclusions and FALSE not in found:
                conclusion, *conclusions = conclusions
                try:
                    if solver.satisfiable([*known, not_(conclusion)]):
                        conclusions = [each for each in conclusions if not solver.holds(not_(each))]
                    else:
                        found[conclusion] = frozenset(solver.core(known))
                except Undecided:
                    continue
        return found
