"""The plain SMT queries that the checker asks, and the solvers that can answer them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from hflz_chc.clauses import fixed_variables
from hflz_chc.evidence import Undecided
from hflz_chc.queries.instantiation import fold_axioms, instantiated
from hflz_chc.terms import Term, and_, conjuncts, substitute, subterms
from hflz_chc.terms.term import BINDERS, FOLDS, WORDS

Oracle = Callable[[Sequence[Term]], bool]
"""Whether a conjunction may be satisfiable. Only `False` is relied on. Raises `Undecided` if it cannot tell."""

_EFFORT_FOR_A_TERM = 300
_SUMS = {"bvadd", "bvsub"}
_BITWISE = {"bvand", "bvor", "bvxor", "bvnand", "bvnor", "bvxnor", "bvshl", "bvlshr", "bvashr", "concat", "extract"}


def _ask(solver: Callable[[Term], bool], facts: Sequence[Term]) -> bool:
    """Solvers are unreliable on quantifiers, so a few instances are tried first."""
    whole = and_(facts)
    if whole.op == "const":
        return bool(whole.data)
    kinds = whole.has
    if kinds & WORDS:
        if solver is _z3 and not kinds & BINDERS and _is_plainly_unsatisfiable(whole):
            return False
        whole = _in_the_easier_theory(whole)
    attempts = [instantiated(whole), whole] if kinds & BINDERS else [whole]
    return all(solver(and_([each, *(fold_axioms([each]) if kinds & FOLDS else ())])) for each in attempts)


def _is_plainly_unsatisfiable(formula: Term) -> bool:
    """A query is often mostly cases that constants settle, and then any preparation costs more than the search."""
    from hflz_chc.smt.solver import Solver

    solver = Solver({"rlimit": _EFFORT_FOR_A_TERM * len(subterms([formula]))})
    solver.add([formula])
    with suppress(Undecided):
        return not solver.satisfiable()
    return False


def _in_the_easier_theory(formula: Term) -> Term:
    """Solvers take words bit by bit, which suits masks and shifts, but not sums that are compared."""
    from hflz_chc.queries.integers import as_integers

    if fixed := fixed_variables(conjuncts(formula)):
        formula = substitute(formula, fixed)
    names = {part.data[0] for part in subterms([formula]) if part.op == "bv"}
    with suppress(Undecided):
        if "int2bv" in names or (names & _SUMS and not names & _BITWISE):
            return as_integers(formula)
    return formula


def _z3(formula: Term) -> bool:
    from hflz_chc.smt.solver import solver_for

    return solver_for([formula]).satisfiable()


def _z3_with_restarts(formula: Term) -> bool:
    from hflz_chc.smt.restarts import RestartingSolver

    return RestartingSolver([formula]).satisfiable()


def _cvc5(formula: Term) -> bool:
    from hflz_chc.queries.second_solver import satisfiable

    return satisfiable(formula)


ask_z3: Oracle = partial(_ask, _z3)
ORACLES: dict[str, Oracle] = {"z3": ask_z3, "cvc5": partial(_ask, _cvc5)}


def with_restarts(oracle: Oracle) -> Oracle:
    """The same solver, set up for small queries about divisibility and products."""
    return partial(_ask, _z3_with_restarts) if oracle is ask_z3 else oracle
