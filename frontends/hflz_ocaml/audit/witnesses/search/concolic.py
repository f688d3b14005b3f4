"""The search that Z3 guides: run a program on symbolic numbers and characters, and solve for another way at a branch.

The lengths of texts and the shape of data stay as they are. Changing those is the fuzzer's part.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver, tuning
from hflz_chc.terms import Term as Formula
from hflz_ocaml.audit.witnesses.checker.programs import HUGE, INTEGERS, Program, Scalar, Term, Text
from hflz_ocaml.audit.witnesses.search.corpus import Entry
from hflz_ocaml.audit.witnesses.search.coverage import MOST_TURNS, CoveringMachine
from hflz_ocaml.audit.witnesses.search.editing import mapped
from hflz_ocaml.audit.witnesses.search.trials import Trials
from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.numbers import FIXED, INT_BITS, limits, wrapped
from hflz_ocaml.ir.primitives import MAX_INT, MIN_INT, TOTAL
from hflz_ocaml.running.symbolic import Step, Symbolic, Trail, variable

_MOST_VARIABLES, _LONGEST_TEXT, _MOST_TERMS, _MOST_FACTS = 200, 64, 3000, 150
_RESOURCES, _MOST_ATTEMPTS = 100_000, 3
_WORK_PER_TERM, _WORK_PER_QUERY, _WORK_PER_FACT, _WORK_IF_UNDECIDED = 4, 200, 15, 5000


class Concolic:
    def __init__(self, trials: Trials, machine: CoveringMachine) -> None:
        self._trials, self._machine = trials, machine
        self._taken: set[tuple[str, object, bool]] = set()
        self._attempts: Counter[tuple[str, object, bool]] = Counter()
        self._variables: dict[Formula, frozenset[Formula]] = {}
        self._solvers = cache(lambda **settings: Solver({**settings, "rlimit": _RESOURCES}))

    def variants(self, entry: Entry, allows_huge: bool) -> Iterator[Program]:
        """Each takes the last call some way that no run of this search has taken it, as far as Z3 can tell."""
        inputs = _Inputs(Trail(self._machine, _MOST_TERMS), allows_huge)
        first_of_last = self._trace(entry, inputs)
        steps = inputs.trail.steps
        ways = _ways(steps[first_of_last:])
        self._taken.update([(entry.function, *each) for each in ways])
        for position, (node, holds) in reversed(list(enumerate(ways, first_of_last))):
            way = entry.function, node, not holds
            if way in self._taken or self._attempts[way] >= _MOST_ATTEMPTS:
                continue
            self._attempts[way] += 1
            facts = self._linked(terms.not_(steps[position].fact), [each.fact for each in steps[:position]])
            if (values := self._solve(facts, inputs)) is not None:
                yield inputs.program_with(entry.program, values)

    def _trace(self, entry: Entry, inputs: "_Inputs") -> int:
        """Returns the number of facts from before the last step."""
        trials, before = self._trials, 0
        self._machine.on_wide = inputs.wrapping
        trials.begin()
        for step in [mapped(step, inputs.symbolic) for step in entry.program]:
            before = len(inputs.trail.steps)
            if (trial := trials.attempt(step, 2 * entry.cost + 100)) and not trial.has_ended:
                break
        trials.work += _WORK_PER_TERM * inputs.trail.work
        return before

    def _mentioned(self, fact: Formula) -> frozenset[Formula]:
        if fact not in self._variables:
            self._variables[fact] = frozenset([part for part in terms.subterms([fact]) if part.op == "var"])
        return self._variables[fact]

    def _linked(self, goal: Formula, facts: Sequence[Formula]) -> list[Formula]:
        """The goal, and the facts that share variables with it, directly or not. The others stay true."""
        linked, reached, size = {goal: None}, set(self._mentioned(goal)), 0
        while size < (size := len(linked)):
            for fact in reversed(facts):
                if fact not in linked and not reached.isdisjoint(self._mentioned(fact)):
                    linked[fact] = None
                    reached |= self._mentioned(fact)
        return list(linked)

    def _solve(self, facts: Sequence[Formula], inputs: "_Inputs") -> dict[Formula, int] | None:
        if len(facts) > _MOST_FACTS:
            return None
        used = frozenset().union(*map(self._mentioned, facts))
        ranges = {each: bounds for each, bounds in inputs.ranges.items() if each in used}
        within = [terms.le(terms.num(low), each) for each, (low, _) in ranges.items()]
        within += [terms.le(each, terms.num(high)) for each, (_, high) in ranges.items()]
        self._trials.work += _WORK_PER_QUERY + _WORK_PER_FACT * len(facts)
        solver = self._solvers(**tuning(terms.subterms(facts)))
        with solver.scope([*within, *facts]):
            try:
                return {each: solver.integer(each) for each in ranges} if solver.satisfiable() else None
            except Undecided:
                self._trials.work += _WORK_IF_UNDECIDED
                return None


def _ways(steps: Sequence[Step]) -> list[tuple[object, bool]]:
    """As in `coverage.py`, a `compare` is another branch at each of its first uses."""
    turns, found = Counter[object](), list[tuple[object, bool]]()
    for node, holds in [step.site for step in steps]:
        found.append(((node, min(turns[node], MOST_TURNS)), holds))
        turns[node] += isinstance(node, Primitive) and node.name in TOTAL
    return found


class _Inputs:
    """The variables of one run, in the order of the program's literals."""

    def __init__(self, trail: Trail, allows_huge: bool) -> None:
        self.trail, self._allows_huge = trail, allows_huge
        self.ranges: dict[Formula, tuple[int, int]] = {}

    def _variable(self, value: int, bounds: tuple[int, int]) -> Symbolic:
        self.ranges[term := variable(len(self.ranges))] = bounds
        return Symbolic(value, term, self.trail)

    def symbolic(self, term: Term) -> Term:
        if not _is_varied(term, len(self.ranges)):
            return term
        if isinstance(term, Text):
            codes: Any = [self._variable(code, (0, 255)) for code in term.data]
            return Text(term.kind, codes)
        assert isinstance(term, Scalar)
        widest = limits(FIXED[term.kind].bits if term.kind in FIXED else INT_BITS)
        bounds = (0, 255) if term.kind == "char" else widest if self._allows_huge else (-HUGE, HUGE)
        return Scalar("symbolic", self._variable(term.value, bounds))

    def wrapping(self, number: Any) -> Any:
        """Whether a result fits is a branch, unless it is a sum of ordinary numbers that does."""
        if not isinstance(number, Symbolic):
            return number
        number -= number.value - wrapped(number.value, INT_BITS)
        if self._allows_huge or abs(number.value) > HUGE or number.term.op == "*":
            fits = [terms.le(terms.num(MIN_INT), number.term), terms.le(number.term, terms.num(MAX_INT))]
            self.trail.decide(terms.and_(fits), True, ("overflow", number.term))
        return number

    def program_with(self, program: Program, values: dict[Formula, int]) -> Program:
        count = 0

        def solved(old: int) -> int:
            nonlocal count
            count += 1
            return values.get(variable(count - 1), old)

        def changed(term: Term) -> Term:
            if not _is_varied(term, count):
                return term
            if isinstance(term, Text):
                return Text(term.kind, bytes([solved(code) for code in term.data]))
            assert isinstance(term, Scalar)
            return Scalar(term.kind, solved(term.value))

        return [mapped(step, changed) for step in program]


def _is_varied(term: Term, earlier: int) -> bool:
    is_number = isinstance(term, Scalar) and term.kind in (*INTEGERS, "char")
    return earlier < _MOST_VARIABLES and (is_number or (isinstance(term, Text) and len(term.data) <= _LONGEST_TEXT))
