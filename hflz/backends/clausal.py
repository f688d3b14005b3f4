"""Translate a formula to Horn clauses and run a clause engine on them. Several back ends share this."""

from hflz.backends.backend import Insufficient
from hflz.certificate.checker import TRANSLATIONS, Evidence, about_formula
from hflz.logic import formulas as f
from hflz.passes.steps import Reduced
from hflz_chc import codec
from hflz_chc.clauses import ClauseSet
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Derivation


class Untypable(Insufficient):
    """The `derivation` shows that the typing `clauses` have no model."""

    def __init__(self, clauses: ClauseSet, derivation: Derivation) -> None:
        super().__init__("the formula has no refinement typing")
        self.clauses, self.derivation = clauses, derivation


def has_disjunction_of_calls(reduced: Reduced) -> bool:
    disjunctions = [
        each for each in reduced.system.subformulas() if isinstance(each, f.Junction) and not each.conjunctive
    ]
    return any(not isinstance(each.operands[-2], f.Atom) for each in disjunctions)


def typable_shape(reduced: Reduced) -> Reduced:
    """The formula without disjunctions of calls, whose typing rule does not give Horn clauses."""
    return reduced.then("sequence").then("tidy") if has_disjunction_of_calls(reduced) else reduced


def by_clauses(reduced: Reduced, by: str, engine: str, session: Session) -> Evidence:
    session.record(reduced)
    clauses = TRANSLATIONS[by].clauses(reduced.system)
    evidence = solving.solve(clauses, engine, session)
    if not isinstance(evidence, Derivation):
        if reduced.if_valid is None:
            raise Insufficient("the formula holds when each μ is read as ν")
    elif not TRANSLATIONS[by].exact:
        raise Untypable(clauses, evidence)
    elif reduced.if_invalid is None:
        raise Insufficient("only an approximation of the formula was refuted")
    return about_formula(reduced, by, codec.encode(clauses, evidence))
