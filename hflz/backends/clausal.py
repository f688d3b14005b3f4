"""The back ends `chc` and `refinement`, which hand Horn clauses to the clause engines."""

from hflz.backends.backend import Backend, Insufficient
from hflz.certificate.checker import TRANSLATIONS, Evidence, about_formula
from hflz.certificate.first_order import is_first_order
from hflz.logic import formulas as f
from hflz.passes.steps import Reduced
from hflz.tactics.closures import specialised
from hflz_chc import codec, solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Derivation, Undecided


def _first_order(reduced: Reduced) -> Reduced:
    reduced = specialised(reduced)
    if not is_first_order(reduced.system):
        raise Undecided("the formula is not first-order")
    return reduced


def typable_shape(reduced: Reduced) -> Reduced:
    """The formula without disjunctions of calls, for which the type system has no rule."""
    disjunctions = [
        each for each in reduced.system.subformulas() if isinstance(each, f.Junction) and not each.conjunctive
    ]
    if any(not isinstance(each.operands[-2], f.Atom) for each in disjunctions):
        return reduced.then("sequence").then("tidy")
    return reduced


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


def _chc(reduced: Reduced, engine: str, session: Session) -> Evidence:
    return _by_clauses(_first_order(reduced), "chc", engine, session)


def _refinement(reduced: Reduced, engine: str, session: Session) -> Evidence:
    if engine == "summaries":
        return _by_clauses(typable_shape(reduced), "summaries", "spacer-global", session)
    return _by_clauses(typable_shape(specialised(reduced)), "refinement", engine, session)


CHC = Backend("chc", _chc, tuple(solving.ENGINES))
REFINEMENT = Backend("refinement", _refinement, (*solving.ENGINES, "summaries"))
