"""The engine `refinement:precise`: refine the formula after a typing has failed.

It follows the derivation in case the formula is invalid, and otherwise climbs a ladder: copies, ghosts, closures as
data. Each rung changes only the equations on the derivation that failed last.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial

from hflz.backends.clausal import Untypable, by_clauses
from hflz.backends.unfolding.derivations import follow_typing
from hflz.certificate.checker import Evidence, about_formula
from hflz.certificate.first_order import is_first_order
from hflz.certificate.refinement import Template, templates
from hflz.logic.system import System
from hflz.passes.steps import Reduced
from hflz.tactics.precision import copied, with_ghosts
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Inference, Undecided
from hflz_chc.terms import Names, Predicate

_Rung = Callable[[Reduced, Collection[str]], Reduced]

_LADDER: Sequence[tuple[_Rung, str]] = (
    (copied, "spacer-global"),
    (copied, "spacer-global"),
    (partial(with_ghosts, continuations=False), "alternate"),
    (partial(with_ghosts, continuations=True), "alternate"),
)
"""Each rung with its engine. Ghosts mostly enter equalities, which guessing finds sooner than Spacer."""


def recover(reduced: Reduced, failure: Untypable, session: Session) -> Evidence:
    if not reduced.is_exact:
        # A weaker approximation is more likely to help than a more precise typing of this one.
        raise failure
    if refutation := _followed(reduced, failure, session):
        return refutation
    if reduced.if_valid is None or is_first_order(reduced.system):
        raise failure
    current, suspects = reduced, set[str]()
    for rung, engine in _LADDER:
        suspects |= _blamed(current.system, failure)
        refined = rung(current, suspects)
        if refined is current:
            continue
        try:
            return by_clauses(refined, "refinement", engine, session)
        except Untypable as again:
            current, failure = refined, again
        if refutation := _followed(current, failure, session):
            return refutation
    with suppress(Undecided):
        return as_data(reduced, session)
    raise failure


def _followed(reduced: Reduced, failure: Untypable, session: Session) -> Evidence | None:
    if reduced.if_invalid is not None:
        with suppress(Undecided):
            refutation = follow_typing(reduced.system, failure.clauses, failure.derivation, session.seed)
            return about_formula(reduced, "unfolding", {"moves": refutation.moves})
    return None


def with_all_ghosts(reduced: Reduced, session: Session) -> Evidence:
    """Skips the ladder, since Spacer can be as slow to find that there is no typing as to find one."""
    refined = with_ghosts(reduced, reduced.system.calls(), continuations=False)
    if refined is reduced:
        raise Undecided("no equation takes a function")
    return by_clauses(refined, "refinement", "guess", session)


def as_data(reduced: Reduced, session: Session) -> Evidence:
    """The first-order formula is exact, but only folds of its datatypes give invariants, and they cannot refute."""
    return by_clauses(reduced.then("defunctionalise"), "chc", "folds", session)


def _blamed(system: System, failure: Untypable) -> set[str]:
    """The equations whose types have a predicate on the derivation."""
    inferences = [each for each in failure.derivation.inferences if isinstance(each, Inference)]
    derived = {failure.clauses.clauses[each.clause].target for each in inferences}
    types = templates(system, Names(each.name for each in system.equations))
    return {name for name, template in types.items() if not derived.isdisjoint(_predicates(template))}


def _predicates(template: Template) -> list[Predicate]:
    inner = [each for param in template.params if isinstance(param, Template) for each in _predicates(param)]
    return [template.predicate, *inner]
