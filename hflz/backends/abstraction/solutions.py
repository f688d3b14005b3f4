"""Solutions of Horn clauses that define every predicate, found within a budget."""

from collections.abc import Mapping

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.engines.spacer import GLOBAL, spacer
from hflz_chc.evidence import Model, Undecided, instance
from hflz_chc.passes.pipeline import preprocess
from hflz_chc.passes.reduction import Reduction
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import FALSE, Predicate, Term, and_, not_

Definitions = Mapping[Predicate, Term]


def solution(clauses: ClauseSet, effort: int, seed: int) -> Definitions | None:
    """None if there is none. Raises `Undecided` after `effort`, in Z3's units.

    Recursion is solved far faster after inlining. A second run then defines what was inlined: its interpolants are
    more general than the least solutions that quantifier elimination would give.
    """
    known: Definitions | None = {}
    if cycles(clauses.dependencies()):
        known = _run(solving.prepare(clauses, "spacer-global"), effort, seed)
    if known is None:
        return None
    rest = _run(preprocess(ClauseSet.of(_given(each, known) for each in clauses.clauses), None), effort, seed)
    if rest is None and known:
        raise Undecided("Spacer's solution does not satisfy the clauses")
    return None if rest is None else {**known, **rest}


def _run(reduction: Reduction, effort: int, seed: int) -> Definitions | None:
    answer = spacer(reduction.problem, Session(seed), {**GLOBAL, "rlimit": effort}) if reduction.clauses else Model({})
    model = reduction.back(answer) if isinstance(answer, Model) else None
    return model.definitions if isinstance(model, Model) else None


def _given(clause: Clause, known: Definitions) -> Clause:
    facts = [instance(known[atom.predicate], atom) for atom in clause.body if atom.predicate in known]
    body = tuple([atom for atom in clause.body if atom.predicate not in known])
    if clause.head is None or clause.head.predicate not in known:
        return Clause(body, and_([clause.constraint, *facts]), clause.head)
    violated = not_(instance(known[clause.head.predicate], clause.head))
    return Clause(body, and_([clause.constraint, *facts, violated]) if body else FALSE, None)
