"""The back ends `chc` and `refinement`, which hand Horn clauses to the clause engines."""

from hflz.backends.backend import Backend, Insufficient
from hflz.certificate.checker import TRANSLATIONS, Evidence, about_formula
from hflz.certificate.first_order import is_first_order
from hflz.certificate.refinement import disjunctive_typing_clauses
from hflz.logic import formulas as f
from hflz.passes.steps import Reduced
from hflz.tactics.closures import specialised
from hflz_chc import codec, solving
from hflz_chc.disjunctive import outline
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Derivation, Undecided


def _first_order(reduced: Reduced) -> Reduced:
    reduced = specialised(reduced)
    if not is_first_order(reduced.system):
        raise Undecided("the formula is not first-order")
    return reduced


def _has_disjunction_of_calls(reduced: Reduced) -> bool:
    disjunctions = [
        each for each in reduced.system.subformulas() if isinstance(each, f.Junction) and not each.conjunctive
    ]
    return any(not isinstance(each.operands[-2], f.Atom) for each in disjunctions)


def typable_shape(reduced: Reduced) -> Reduced:
    """The formula without disjunctions of calls, whose typing rule does not give Horn clauses."""
    return reduced.then("sequence").then("tidy") if _has_disjunction_of_calls(reduced) else reduced


def _by_clauses(reduced: Reduced, by: str, engine: str, session: Session) -> Evidence:
    clauses = TRANSLATIONS[by].clauses(reduced.system)
    evidence = solving.solve(clauses, engine, session)
    if not isinstance(evidence, Derivation):
        if reduced.if_valid is None:
            raise Insufficient("the formula holds when each μ is read as ν")
    elif not TRANSLATIONS[by].exact:
        raise Insufficient("the formula has no refinement typing")
    elif reduced.if_invalid is None:
        raise Insufficient("only an approximation of the formula was refuted")
    return about_formula(reduced, by, codec.encode(clauses, evidence))


def _by_disjunctive_clauses(reduced: Reduced, session: Session) -> Evidence:
    from hflz_chc.engines.ice.labels import NoModel
    from hflz_chc.engines.ice.learning import ice_disjunctive

    if not _has_disjunction_of_calls(reduced):
        raise Undecided("the formula has no disjunction of calls")
    if reduced.if_valid is None:
        raise Undecided("a typing would not carry over to the problem")
    reduced = specialised(reduced)
    clauses = disjunctive_typing_clauses(reduced.system)
    try:
        model = ice_disjunctive(clauses, session.seed)
    except NoModel:
        raise Insufficient("the formula has no refinement typing") from None
    return about_formula(reduced, "disjunctive", codec.encode(outline(clauses), model))


def _chc(reduced: Reduced, engine: str, session: Session) -> Evidence:
    return _by_clauses(_first_order(reduced), "chc", engine, session)


def _refinement(reduced: Reduced, engine: str, session: Session) -> Evidence:
    if engine == "ice-disjunctive":
        return _by_disjunctive_clauses(reduced, session)
    if engine == "summaries":
        return _by_clauses(typable_shape(reduced), "summaries", "spacer-global", session)
    return _by_clauses(typable_shape(specialised(reduced)), "refinement", engine, session)


CHC = Backend("chc", _chc, tuple(solving.ENGINES))
REFINEMENT = Backend("refinement", _refinement, (*solving.ENGINES, "summaries", "ice-disjunctive"))
