"""The searches for values on which the goal of a conjecture is false: random tests, narrowing, and a solver.

Effort is counted in units of about a millisecond, and does not depend on the clock.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count

from hflz_chc.certificate.falsity import Evaluation, is_value
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.evidence.counterexamples import Counterexample
from hflz_chc.induction.generation import smallest
from hflz_chc.induction.narrowing import Narrowing
from hflz_chc.induction.shrinking import shrunk
from hflz_chc.induction.symbolic import Unrolling
from hflz_chc.induction.testing import FUEL, Tester
from hflz_chc.induction.unions import Symbolic, in_model
from hflz_chc.induction.values import Stuck, Value, to_term
from hflz_chc.queries import ask_z3
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import QUANTIFIERS, Function, Term, all_equal, free_variables, ite, rebuild, subterms, var
from hflz_chc.terms.conjectures import Conjecture, Definition

_CALLS = 3000
_STEPS = 150
_RLIMIT = 3000
"""What a unit of effort buys: calls of compiled code, steps of symbolic evaluation, and Z3's resources."""
_COST_OF_VALUES = 100
"""That of generating a test, in calls."""
_LARGEST_TEST = 12
_DEEPEST = 5000
_MOST_FUEL = 200_000

Search = Iterator[Counterexample | None]
"""It gives `None` after each round without success. The rounds grow."""


def efforts() -> Iterator[int]:
    """Those of a search's rounds."""
    return (4 << number for number in count())


def by_testing(problem: Conjecture, seed: int = 0) -> Search:
    """Narrowing finds the smallest counterexamples, and random tests find larger ones if they are not rare."""
    tests = _Tests(problem, seed)
    for effort in efforts():
        yield tests.narrowed(effort * _CALLS // 2) or tests.sampled(effort * _CALLS // 2)


class _Tests:
    def __init__(self, problem: Conjecture, seed: int) -> None:
        self._problem, self._variables = problem, free_variables(problem.goal)
        tester = Tester(problem._replace(assumptions=()), seed)
        self._evaluator, self._generator = tester.evaluator, tester.generator
        self._sorts = [each.sort for each in self._variables]
        self._code = self._evaluator.compiled(problem.goal, self._variables)
        self._narrowing = Narrowing(self._evaluator, self._generator, self._code, self._sorts, FUEL // 3)

    def narrowed(self, calls: int) -> Counterexample | None:
        self._evaluator.world = 0
        for values in self._narrowing.falsifying(self._narrowing.spent + calls):
            if found := self._confirmed(values):
                return found
        return None

    def sampled(self, calls: int) -> Counterexample | None:
        """The first test gets much fuel, for a goal that needs a long run."""
        fuel, number = min(calls // 2, _MOST_FUEL), 0
        while calls > 0:
            number += 1
            self._evaluator.world += 1
            values = self._generator.test(self._sorts, number % _LARGEST_TEST)
            if self._fails(values, fuel) and (found := self._confirmed(shrunk(values, self._sorts, self._fails))):
                return found
            calls -= fuel - max(self._evaluator.fuel, 0) + _COST_OF_VALUES
            fuel = FUEL // 10 if number % 16 else FUEL
        return None

    def _fails(self, values: Sequence[Value], fuel: int = FUEL) -> bool:
        self._evaluator.fuel = fuel
        try:
            return not self._code(*values)
        except Stuck:
            return False

    def _confirmed(self, values: Sequence[Value]) -> Counterexample | None:
        """A last run shows which unspecified results count."""
        results = self._evaluator.arbitrary_results(lambda: self._fails(values, _MOST_FUEL))
        inputs = {each: to_term(value, each.sort) for each, value in zip(self._variables, values, strict=True)}
        return _completed(self._problem, inputs, results, lambda term: results.get(term, _plain(term)))


def _plain(term: Term) -> Term:
    return to_term(smallest(term.sort), term.sort)


def _completed(
    problem: Conjecture, inputs: dict[Term, Term], results: dict[Term, Term], choose: Callable[[Term], Term]
) -> Counterexample | None:
    """`results` has those of the calls of uninterpreted functions. The checker's evaluation has the last word."""
    choices: dict[Term, Term] = {}
    found = Counterexample(inputs, tuple(_table(each, results) for each in problem.uninterpreted()), choices)
    if not all(map(is_value, [*inputs.values(), *results.values()])):
        return None
    evaluation = Evaluation(
        found.interpreted(problem).definitions, lambda term: choices.setdefault(term, choose(term)), ask_z3
    )
    with suppress(Rejected, Undecided):
        if not evaluation.holds(problem.goal, dict(inputs)):
            return found
    return None


def _table(function: Function, results: dict[Term, Term]) -> Definition:
    parameters = tuple(var(f"x{position}", sort) for position, sort in enumerate(function.sorts))
    own = [(call.args, value) for call, value in results.items() if call.op == "call" and call.function == function]
    body = own[0][1] if own else to_term(smallest(function.result), function.result)
    usual = body
    for args, value in own:
        body = body if value is usual else ite(all_equal(parameters, args), value, body)
    return Definition(function, parameters, body)


def by_solving(problem: Conjecture, patience: int = 1) -> Search:
    """Asks for a counterexample within a depth, and goes deeper when there is none.

    A round that runs out of effort starts again, so a search that has a process of its own needs much `patience`.
    """
    depth = 1
    for effort in (each * patience for each in efforts()):
        steps = effort * _STEPS
        with suppress(Stuck, Undecided):
            while steps > 0:
                unrolling = Unrolling(problem.definitions, depth, steps)
                inputs, falsity = unrolling.falsity(problem.goal)
                steps = unrolling.unions.steps - _STEPS
                solver = Solver({"rlimit": min(effort * _RLIMIT, 2**31)}, batch=True)
                solver.add([falsity])
                depth += max(1, depth // 3)
                if solver.satisfiable():
                    yield _read(problem, solver, inputs, falsity)
                if depth > _DEEPEST:
                    return
        yield None


def _read(problem: Conjecture, solver: Solver, inputs: dict[Term, Symbolic], falsity: Term) -> Counterexample | None:
    calls = [part for part in subterms([falsity], opaque=QUANTIFIERS) if part.op == "call"]
    results = {rebuild(each, [solver.value(arg) for arg in each.args]): solver.value(each) for each in calls}
    return _completed(problem, {each: in_model(value, solver) for each, value in inputs.items()}, results, solver.value)
