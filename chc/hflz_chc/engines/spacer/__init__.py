"""Spacer as an engine."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Model, Trace, Undecided, instance
from hflz_chc.smt.context import Settings
from hflz_chc.smt.searches.fixedpoint import run_spacer
from hflz_chc.terms import TRUE, and_

_DEFAULT: Settings = {}

GLOBAL: Settings = {
    "spacer.global": True,
    "spacer.expand_bnd": True,
    "spacer.q3.use_qgen": True,
    "spacer.ground_pobs": False,
    "spacer.mbqi": False,
    "xform.tail_simplifier_pve": False,
}
"""Global guidance and quantified lemmas, as HoPDR runs Spacer."""

REVERSED: Settings = {"spacer.order_children": 1}
"""Takes the atoms of a body from last to first."""


_FIRST_EFFORT = 400_000
_TURNS = 26


def spacer(problem: ClauseSet, session: Session, settings: Settings = _DEFAULT) -> Model | Trace:
    """Every body assumes the invariants that other engines have proved so far."""
    known = session.invariants(problem)
    stronger = [
        clause._replace(
            constraint=and_([clause.constraint, *[instance(known.get(a.predicate, TRUE), a) for a in clause.body]])
        )
        for clause in problem.clauses
    ]
    if any(sort.group for predicate in problem.predicates for sort in predicate.sorts):
        from hflz_chc.passes.selectors import remove_selectors

        stronger = list(map(remove_selectors, stronger))
    answer = run_spacer(problem._replace(clauses=tuple(stronger)), {"spacer.random_seed": session.seed, **settings})
    if isinstance(answer, Trace):
        return answer
    return Model({each: and_([known.get(each, TRUE), body]) for each, body in answer.definitions.items()})


global_spacer = partial(spacer, settings=GLOBAL)
reversed_spacer = partial(spacer, settings=REVERSED)


def informed_spacer(problem: ClauseSet, session: Session) -> Model | Trace:
    for answer in spacer_by_turns(problem, session):
        if answer is not None:
            return answer
    raise Undecided("Spacer gave up with every option set")


def spacer_by_turns(problem: ClauseSet, session: Session) -> Iterator[Model | Trace | None]:
    """Starts again and again, each time for longer and with the latest invariants."""
    effort = _FIRST_EFFORT
    for turn in range(_TURNS):
        settings = {**(GLOBAL if turn % 2 == 0 else {}), "rlimit": effort, "spacer.order_children": turn % 3}
        with suppress(Undecided):
            yield spacer(problem, session._replace(seed=(session.seed + turn) % 2**32), settings)
        yield None
        effort += 2 * effort // 5
