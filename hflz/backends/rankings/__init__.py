"""Removes μ and ∃ by rankings and witnesses that are learned from counterexamples. See docs/internals/rankings.md."""

from hflz.backends.backend import Backend
from hflz.backends.clausal import typable_shape
from hflz.backends.rankings import demands
from hflz.backends.rankings.fitting import Fitter
from hflz.backends.rankings.sketch import Meaning, Sketch, filled, groups_in
from hflz.certificate.checker import TRANSLATIONS, Evidence
from hflz.passes.steps import Reduced
from hflz.tactics.approximate import thresholds
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.engines.folds import over_sizes
from hflz_chc.evidence import Derivation, Undecided

_MOST_LANDMARKS = 8


def solve(reduced: Reduced, backend: Backend, engine: str, session: Session) -> Evidence:
    """The search needs derivations, so it works on clauses. `backend` then proves the formula that it arrives at."""
    sketch = Sketch(reduced)
    if not sketch.signatures:
        raise Undecided("the formula needs no ranking and no witness")
    first_order = backend.name == "chc"
    shaped = specialised(simplify(reduced._replace(system=sketch.system), quantifiers=False))
    translation = TRANSLATIONS["chc" if first_order else "refinement"]
    clauses = translation.clauses((shaped if first_order else typable_shape(shaped)).system)
    if engine == "induction":
        clauses = _only_descents(clauses)
    if sketch.uses_sizes:
        clauses = over_sizes(clauses)
    landmarks = thresholds(reduced.system, of_arguments=True)[-_MOST_LANDMARKS:]
    fitter = Fitter(sketch.signatures, landmarks, session.seed)
    fitter.demand(demands.from_runs(sketch.system, landmarks, session.seed))
    teacher = engine if engine in solving.ENGINES and engine != "induction" else "alternate"
    tried: set[ClauseSet] = set()
    while True:
        meaning = fitter.fit()
        candidate = _filled(clauses, meaning)
        if candidate in tried:
            raise Undecided("a counterexample depends on an unspecified value, such as a division by zero")
        tried.add(candidate)
        answer = solving.solve(candidate, teacher, Session(session.seed))
        if not isinstance(answer, Derivation):
            ranked = simplify(sketch.completed(meaning), quantifiers=False)
            return backend.solve(ranked, "folds" if sketch.uses_sizes and engine != "induction" else engine, session)
        fitter.demand(terms.conjuncts(demands.from_derivation(clauses, answer, from_goal=first_order)))


def _only_descents(clauses: ClauseSet) -> ClauseSet:
    """Without the queries that have no hole. They say what the results are, which is left to induction."""
    idle = [each.head is None and not groups_in([each.constraint]) for each in clauses.clauses]
    return ClauseSet.of(
        each._replace(constraint=terms.FALSE) if is_idle else each
        for each, is_idle in zip(clauses.clauses, idle, strict=True)
    )


def _filled(clauses: ClauseSet, meaning: Meaning) -> ClauseSet:
    """Each clause keeps its position, so that a derivation fits the clauses with holes too."""
    return ClauseSet.of(
        Clause(
            tuple(filled(atom, meaning) for atom in body), filled(constraint, meaning), head and filled(head, meaning)
        )
        for body, constraint, head in clauses.clauses
    )
