"""The back end `arithmetic`: removes the fixpoints, and decides what is left. See docs/internals/arithmetic.md."""

from collections.abc import Sequence
from functools import partial

from hflz.backends.arithmetic.decision import NONLINEAR_ATTEMPTS, Decider
from hflz.certificate.cases import Case, check_cases, sentence
from hflz.certificate.checker import Evidence, about_formula
from hflz.passes.steps import Reduced
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided
from hflz_chc.smt.restarts import RestartingSolver
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import Term, and_, free_variables


def solve(reduced: Reduced, engine: str, session: Session) -> Evidence:
    """The formula is as `tactics.closed_forms.prepared` leaves it."""
    if engine == "regions":
        from hflz.backends.arithmetic.stages import without_fixpoints

        reduced = without_fixpoints(reduced)
    session.record(reduced)
    decider = Decider(sentence(reduced.system), partial(RestartingSolver, seed=session.seed))
    is_valid = decider.solution() is not None
    if (reduced.if_valid if is_valid else reduced.if_invalid) is None:
        raise Undecided("the answer does not carry over to the problem")
    numbers = {each: i for i, each in enumerate(decider.quantifiers.listed)}
    cases = [_written(each, numbers[each.quantifier]) for each in decider.cases]
    if not decider.is_linear:
        # The race gives a check nearly all its time, so one that may never end is first tried with a limit.
        check_cases(reduced.system, cases, _satisfiable_soon)
    return about_formula(reduced, "cases", {"cases": cases})


def _satisfiable_soon(facts: Sequence[Term]) -> bool:
    return RestartingSolver([and_(facts)], NONLINEAR_ATTEMPTS).satisfiable()


def _written(case: Case, number: int) -> Evidence:
    scope = free_variables(case.quantifier)
    example = None if case.example is None else [print_term(each, variables=scope) for each in case.example]
    return {"quantifier": number, "condition": print_term(case.condition, variables=scope), "example": example}
