"""Fill in a loop of reduced clauses: a closed form for every variable of the original clauses.

Each integer is taken to be a polynomial in the round, and everything else to be constant. At a given round the
clauses are then constraints on the coefficients, so a few sample rounds give a candidate, and a round in which the
candidate fails is the next sample.
"""

from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from math import comb

from hflz_chc.clauses import ClauseSet
from hflz_chc.clauses.expansion import Expansion, Instance, inferences_of
from hflz_chc.evidence import ROUND, Cycle, Inference, Loop, Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.support.polynomials import HIGHEST_DEGREE, element_at
from hflz_chc.terms import (
    FALSE,
    INT,
    TRUE,
    Predicate,
    Term,
    add,
    all_equal,
    and_,
    apply,
    free_variables,
    le,
    lt,
    not_,
    num,
    or_,
    scale,
    substitute,
    substitute_all,
    var,
)

_SETTINGS = {"rlimit": 2_000_000}
_FEWEST_ROUNDS = 8
_MOST_SEARCHES = 12
_MOST_SINGLE_ROUNDS = 3000
_MOST_SAMPLES = 10


def replay_cycle(
    problem: ClauseSet,
    inlined: Container[str],
    kept: Sequence[int],
    cycle: Cycle,
    start: tuple[Term, int],
    inferences: list[Inference | Loop],
) -> tuple[Term, int]:
    """Extend `inferences` from an atom and its index to the cycle's last atom and its index.

    The arguments that were dropped may have phases or a period of their own, so one cycle can take several loops.
    """
    by_name = {each.name: each for each in problem.predicates}
    route = [by_name[each.name] for each in cycle.route]
    single, double = (_Round(problem, inlined, route, period, kept, cycle.closed_form) for period in (1, 2))
    atom, index = start
    done = pieces = 0
    while done < cycle.rounds:
        pieces += 1
        if pieces > _MOST_SINGLE_ROUNDS:
            raise Undecided("a loop of the counterexample has no closed form in the original clauses")
        left = cycle.rounds - done
        found = _longest([single, double], atom, done, left) if pieces <= _MOST_SEARCHES else None
        if found is None:
            atom = single.once(atom, done, index, inferences)
            done += 1
        else:
            loop, period = found
            inferences.append(loop._replace(premise=index))
            atom = apply(atom.predicate, substitute_all(loop.closed_form, {ROUND: num(loop.rounds)}))
            done += period * loop.rounds
        index = len(inferences) - 1
    return atom, index


def _longest(shapes: Sequence["_Round"], start: Term, done: int, left: int) -> tuple[Loop, int] | None:
    for shape in shapes:
        low, high = _FEWEST_ROUNDS, left // shape.period
        best = shape.fit(start, done, low) if low <= high else None
        if best is not None:
            middle = high
            while low < high:
                if (loop := shape.fit(start, done, middle)) is None:
                    high = middle - 1
                else:
                    best, low = loop, middle
                middle = (low + high + 1) // 2
            return best, shape.period
    return None


class _Round:
    """Every way to go along the route `period` times."""

    def __init__(
        self,
        problem: ClauseSet,
        inlined: Container[str],
        route: list[Predicate],
        period: int,
        kept: Sequence[int],
        closed_form: Sequence[Term],
    ) -> None:
        self.period, self._kept, self._closed_form = period, kept, closed_form
        atoms = [
            apply(each, [var(f"a!{time}!{i}", sort) for i, sort in enumerate(each.sorts)])
            for time, each in enumerate([route[-1], *route * period])
        ]
        self._first, self._last = atoms[0], atoms[-1]
        self._roots: list[list[Instance]] = []
        parts = []
        by_head = problem.by_head()
        for time, target in enumerate(atoms[1:]):
            source = {atoms[time].predicate: atoms[time]}
            expansion = Expansion(
                problem, lambda p: p.name in inlined, _only(source), anchors=source, prefix=f"r{time}"
            )
            self._roots.append([expansion.root(position, target) for position in by_head[target.predicate]])
            expansion.finish()
            parts += [or_(root.chosen for root in self._roots[-1]), *expansion.take_constraints()]
        self._formula = and_(parts)
        self._variables = [each for each in free_variables(self._first, self._formula) if each not in self._last.args]

    def once(self, start: Term, done: int, premise: int, inferences: list[Inference | Loop]) -> Term:
        solver = Solver()
        solver.add([self._formula, all_equal(self._first.args, start.args), self._on_course(self._last.args, done + 1)])
        if not solver.satisfiable():
            raise Undecided("the counterexample does not replay on the original clauses")
        inferences += self._inferences(solver.value, premise, len(inferences))
        return apply(start.predicate, [solver.value(arg) for arg in self._last.args])

    def fit(self, start: Term, done: int, rounds: int) -> Loop | None:
        """A loop from `start`, which the cycle has reached after `done` rounds."""
        for degree in range(1, HIGHEST_DEGREE + 1):
            with suppress(Undecided):
                if (forms := self._closed_forms(start, done, rounds, degree)) is not None:
                    return self._loop(forms, rounds)
        return None

    def _loop(self, forms: Mapping[Term, Term], rounds: int) -> Loop:
        def value(term: Term) -> Term:
            return substitute(term, {each: forms.get(each) or anything.value(each) for each in free_variables(term)})

        anything = Solver()
        anything.satisfiable()
        return Loop(0, rounds, tuple(forms[arg] for arg in self._first.args), self._inferences(value, 0, 1))

    def _closed_forms(self, start: Term, done: int, rounds: int, degree: int) -> dict[Term, Term] | None:
        unknowns = {
            each: [var(f"{each.name}'{order}", each.sort) for order in range(degree + 1 if each.sort is INT else 1)]
            for each in self._variables
        }

        def at(variable: Term, time: int) -> Term:
            row = unknowns[variable]
            return add(scale(comb(time, k), each) for k, each in enumerate(row)) if variable.sort is INT else row[0]

        solver = Solver(_SETTINGS)
        solver.add([all_equal([at(arg, 0) for arg in self._first.args], start.args)])
        samples = [*range(degree + 1), rounds - 1]
        for _ in range(_MOST_SAMPLES):
            for time in samples:
                following = [at(arg, time + 1) for arg in self._first.args]
                values = [*[at(each, time) for each in self._variables], *following]
                solver.add_instance(self._formula, [*self._variables, *self._last.args], values)
                solver.add([self._on_course(following, done + self.period * (time + 1))])
            if not solver.satisfiable():
                return None
            rows = {each: [solver.value(unknown) for unknown in row] for each, row in unknowns.items()}
            forms = {each: element_at(row, ROUND) if each.sort is INT else row[0] for each, row in rows.items()}
            for old, new in zip(self._first.args, self._last.args, strict=True):
                forms[new] = element_at(rows[old], add([ROUND, num(1)])) if old.sort is INT else forms[old]
            critic = Solver(_SETTINGS)
            critic.add([le(num(0), ROUND), lt(ROUND, num(rounds)), not_(substitute(self._formula, forms))])
            if not critic.satisfiable():
                return forms
            samples = [critic.integer(ROUND)]
        return None

    def _on_course(self, args: Sequence[Term], done: int) -> Term:
        return all_equal([args[i] for i in self._kept], substitute_all(self._closed_form, {ROUND: num(done)}))

    def _inferences(self, value: Callable[[Term], Term], premise: int, offset: int) -> list[Inference]:
        """They start from the fact with the index `premise`, and are numbered from `offset`."""
        result: list[Inference] = []
        for roots in self._roots:
            result += inferences_of(roots, value, _always(premise), offset + len(result))
            premise = offset + len(result) - 1
        return result


def _only(predicates: Container[Predicate]) -> Callable[[Term], Term]:
    return lambda atom: TRUE if atom.predicate in predicates else FALSE


def _always(premise: int) -> Callable[[Term], int]:
    return lambda atom: premise
