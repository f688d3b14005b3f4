"""The back end `refinement`: infer refinement types by solving their constraints as Horn clauses."""

from hflz.backends.backend import Backend, Insufficient
from hflz.backends.backend import Refutation as Refutation
from hflz.backends.clausal import Untypable, by_clauses, has_disjunction_of_calls, typable_shape
from hflz.certificate.checker import TRANSLATIONS as TRANSLATIONS
from hflz.certificate.checker import Evidence, about_formula
from hflz.certificate.first_order import is_first_order as is_first_order
from hflz.certificate.refinement import disjunctive_typing_clauses
from hflz.logic.system import System as System
from hflz.passes.steps import Reduced
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import simplify
from hflz_chc import codec
from hflz_chc.clauses import ClauseSet as ClauseSet
from hflz_chc.disjunctive import outline
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Derivation as Derivation
from hflz_chc.evidence import Undecided

_MANY_EQUATIONS = 60
"""From here on it pays to solve a typing part by part."""


def _by_disjunctive_clauses(reduced: Reduced, session: Session) -> Evidence:
    from hflz_chc.engines.ice.labels import NoModel
    from hflz_chc.engines.ice.learning import ice_disjunctive

    if not has_disjunction_of_calls(reduced):
        raise Undecided("the formula has no disjunction of calls")
    if reduced.if_valid is None:
        raise Undecided("a typing would not carry over to the problem")
    reduced = specialised(reduced)
    session.record(reduced)
    clauses = disjunctive_typing_clauses(reduced.system)
    try:
        model = ice_disjunctive(clauses, session.seed)
    except NoModel:
        raise Insufficient("the formula has no refinement typing") from None
    return about_formula(reduced, "disjunctive", codec.encode(outline(clauses), model))


def _modular(reduced: Reduced, session: Session) -> Evidence:
    """Starts again from the formula as it was written, since inlining merges the parts that should stay apart."""
    if len(reduced.view.system.equations) < _MANY_EQUATIONS:
        raise Undecided("the formula is too small to be worth taking apart")
    from hflz.tactics.precision import copied

    if reduced.if_valid and reduced.is_exact and not reduced.view.system.is_modal:
        reduced = Reduced.of(reduced.view).then("tidy")
    combinators = {each.name for each in reduced.system.equations if each.ref.type.order > 2}
    return by_clauses(typable_shape(copied(reduced, combinators)), "refinement", "parts", session)


def _refinement(reduced: Reduced, engine: str, session: Session) -> Evidence:
    if engine == "ice-disjunctive":
        return _by_disjunctive_clauses(reduced, session)
    if engine == "summaries":
        return by_clauses(typable_shape(reduced), "summaries", "spacer-global", session)
    if engine == "induction":
        # Specialising would give each call of a function a predicate of its own.
        return by_clauses(typable_shape(reduced), "summaries", engine, session)
    if engine == "modular":
        return _modular(reduced, session)
    if engine == "quantified" and reduced.if_valid and reduced.is_exact and not reduced.view.system.is_modal:
        # Inlining gives names to continuations, and a loop cannot be specialised on such a name.
        reduced = simplify(specialised(Reduced.of(reduced.view).then("tidy")), quantifiers=False)
    shaped = typable_shape(specialised(reduced))
    if engine in ("ghosts", "data"):
        from hflz.backends.refinement.precision import as_data, with_all_ghosts

        return (as_data if engine == "data" else with_all_ghosts)(shaped, session)
    if engine in ("tables", "context"):
        from hflz.backends.refinement.containers import solve

        return solve(shaped, engine == "context", session)
    if engine != "precise":
        return by_clauses(shaped, "refinement", engine, session)
    try:
        return by_clauses(shaped, "refinement", "spacer-global", session)
    except Untypable as failure:
        from hflz.backends.refinement.precision import recover

        return recover(shaped, failure, session)


REFINEMENT = Backend(
    "refinement",
    _refinement,
    (*solving.ENGINES, "precise", "ghosts", "tables", "context", "data", "modular", "summaries", "ice-disjunctive"),
)
