"""Plain SMT queries."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from ctypes import byref
from fractions import Fraction

from hflz_chc.evidence import Undecided
from hflz_chc.smt.context import Settings, borrow, context, vector
from hflz_chc.smt.library import Handle, Pointer, Z3Exception, kinds, z3
from hflz_chc.smt.readback import read
from hflz_chc.terms import BOOL, INT, QUANTIFIERS, REAL, Number, Term, subterms
from hflz_chc.terms.arithmetic import is_nonlinear


class Solver:
    """An incremental solver. `settings` are Z3's; use `rlimit` and not `timeout`, which runs on in a stopped worker.

    With `batch`, Z3 first simplifies the assertions and picks a procedure for their logic, as long as no scope or
    assumption is used. That costs milliseconds, and is needed for quantifiers and bit-vectors.
    """

    _is_freed = False

    def __init__(self, settings: Settings | None = None, *, batch: bool = False) -> None:
        self._context = borrow()
        self._z3 = self._context.handle
        self._model: Handle = None
        self._solver = (z3.Z3_mk_solver if batch else z3.Z3_mk_simple_solver)(self._z3)
        z3.Z3_solver_inc_ref(self._z3, self._solver)
        if settings:
            z3.Z3_solver_set_params(self._z3, self._solver, self._context.params(settings))

    def __del__(self) -> None:
        self._drop_model()
        z3.Z3_solver_dec_ref(self._z3, self._solver)
        self._is_freed = True
        self._context.borrowers -= 1

    def add(self, facts: Iterable[Term]) -> None:
        for fact in facts:
            z3.Z3_solver_assert(self._z3, self._solver, self._context.ast(fact))

    def add_instance(self, fact: Term, variables: Sequence[Term], values: Sequence[Term]) -> None:
        """Add `fact` with values for its variables. Z3 substitutes far faster than Python."""
        count, old = vector([self._context.ast(variable) for variable in variables])
        _, new = vector([self._context.ast(value) for value in values])
        z3.Z3_solver_assert(
            self._z3, self._solver, z3.Z3_substitute(self._z3, self._context.ast(fact), count, old, new)
        )

    @contextmanager
    def scope(self, facts: Iterable[Term] = ()) -> Iterator[None]:
        """What is added inside, starting with `facts`, is forgotten afterwards."""
        z3.Z3_solver_push(self._z3, self._solver)
        try:
            self.add(facts)
            yield
        finally:
            if not self._is_freed:  # The collector may end a scope that was left open after its solver.
                z3.Z3_solver_pop(self._z3, self._solver, 1)

    def satisfiable(self, assumptions: Sequence[Term] = ()) -> bool:
        """Raises `Undecided` if Z3 cannot tell."""
        self._drop_model()
        asts = vector([self._context.ast(assumption) for assumption in assumptions])
        try:
            answer = z3.Z3_solver_check_assumptions(self._z3, self._solver, *asts)
        except Z3Exception as error:
            raise Undecided(f"Z3 stopped: {error}") from error
        if answer == kinds.Z3_L_UNDEF:
            raise Undecided(f"Z3 gave up: {z3.Z3_solver_get_reason_unknown(self._z3, self._solver)}")
        return bool(answer == kinds.Z3_L_TRUE)

    def may_hold(self, facts: Iterable[Term]) -> bool:
        """Whether the facts can hold as well. True also if Z3 cannot tell."""
        with self.scope(facts), suppress(Undecided):
            return self.satisfiable()
        return True

    def core(self, assumptions: Sequence[Term]) -> list[Term]:
        """Those of the last check's assumptions that made it unsatisfiable."""
        core = z3.Z3_solver_get_unsat_core(self._z3, self._solver)
        used = {ast.value for ast in elements(core)}
        return [assumption for assumption in assumptions if self._context.ast(assumption).value in used]

    def value(self, term: Term) -> Term:
        """The value of `term` in the model that the last check found."""
        return read(self._evaluate(term))

    def holds(self, formula: Term) -> bool:
        return bool(z3.Z3_get_bool_value(self._z3, self._evaluate(formula)) == kinds.Z3_L_TRUE)

    def integer(self, term: Term) -> int:
        """The value of an Int term, or 0 or 1 for a Bool term."""
        if term.sort is BOOL:
            return self.holds(term)
        assert term.sort is INT
        return int(z3.Z3_get_numeral_string(self._z3, self._evaluate(term)))

    def number(self, term: Term) -> Number:
        """As `integer`, but also of a Real term that has a rational value."""
        if term.sort is not REAL:
            return self.integer(term)
        digits = z3.Z3_get_numeral_string(self._z3, self._evaluate(term))
        return Fraction(digits) if "/" in digits else int(digits)

    def model(self) -> Handle:
        if self._model is None:
            self._model = z3.Z3_solver_get_model(self._z3, self._solver)
            z3.Z3_model_inc_ref(self._z3, self._model)
        return self._model

    def _evaluate(self, term: Term) -> Handle:
        result = Pointer()
        z3.Z3_model_eval(self._z3, self.model(), self._context.ast(term), True, byref(result))
        return result

    def _drop_model(self) -> None:
        if self._model is not None:
            z3.Z3_model_dec_ref(self._z3, self._model)
            self._model = None


@contextmanager
def plain_models() -> Iterator[None]:
    """Spares Z3 the tidying of models, which only the values of arrays and functions need."""
    z3.Z3_global_param_set("model.compact", "false")
    try:
        yield
    finally:
        z3.Z3_global_param_set("model.compact", "true")


def elements(asts: Handle) -> list[Handle]:
    """The members of a vector that Z3 has just returned."""
    handle = context().handle
    z3.Z3_ast_vector_inc_ref(handle, asts)
    members = [z3.Z3_ast_vector_get(handle, asts, i) for i in range(z3.Z3_ast_vector_size(handle, asts))]
    z3.Z3_ast_vector_dec_ref(handle, asts)
    return members


def tuning(parts: Sequence[Term], *, dense: bool = False) -> Settings:
    """Settings for queries made of these subterms. They are `dense` if a solution has to satisfy most of them.

    Z3's older arithmetic solver is several times faster on linear queries, and weak on products.
    """
    if any(is_nonlinear(part) or part.op in QUANTIFIERS for part in parts):
        return {}
    arithmetic = all(part.sort in (INT, BOOL, REAL) for part in parts)
    return {"arith.solver": 2, **({"relevancy": 0} if dense and arithmetic else {})}


def solver_for(facts: Sequence[Term]) -> Solver:
    """A solver that holds `facts` and suits one query about them."""
    parts = subterms(facts)
    batch = any(part.op in (*QUANTIFIERS, "bv") for part in parts)
    solver = Solver(None if batch else tuning(parts), batch=batch)
    solver.add(facts)
    return solver
