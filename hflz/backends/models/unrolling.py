"""Bounded model checking: ever longer runs of a product, from an SMT solver."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count

from hflz.backends.models.recurrence import recurrent
from hflz.certificate.models.runs import Run
from hflz.temporal.models.evaluation import Values, assignment
from hflz.temporal.models.model import STEP, primed
from hflz.temporal.models.product import EDGE, LOCATION, Product
from hflz.temporal.models.space import State, Step
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver, tuning
from hflz_chc.terms import BOOL, Term

_LOOP = terms.var("#loop")
_DRIFTS_TRIED = 4


class Unrolling:
    """A run of `depth` steps. From step `#loop` on, flags collect the requests and the responses so far."""

    def __init__(self, product: Product, seed: int) -> None:
        self._product, self._model = product, product.model
        self._solver = Solver({**tuning(terms.subterms([product.relation, self._model.initial])), "random_seed": seed})
        self._now = [LOCATION, *self._model.state]
        self._anchor = [_at(each, "loop") for each in self._now]
        self._watched = [term for each in product.conditions for term in each]
        self._flags = [terms.var(f"#flag{i}", BOOL) for i in range(len(self._watched))]
        self._steady = [*self._now, STEP, EDGE, *self._model.choices, *self._flags]
        self._moving = [primed(each) for each in (*self._now, *self._flags)]
        self._time = terms.var("#time")
        inside = terms.le(_LOOP, self._time)
        collected = [
            terms.or_([flag, terms.and_([inside, each])]) for flag, each in zip(self._flags, self._watched, strict=True)
        ]
        self._step = terms.and_(
            [
                product.relation,
                terms.all_equal(self._moving[len(self._now) :], collected),
                terms.implies(terms.eq(_LOOP, self._time), terms.all_equal(self._now, self._anchor)),
            ]
        )
        self.depth = 0
        self._earlier: list[Run] = []
        start = [self._model.initial, terms.eq(LOCATION, terms.num(0)), *map(terms.not_, self._flags)]
        self._solver.add([self._timed(terms.and_(start), 0), terms.ge(_LOOP, terms.num(0))])

    def _timed(self, term: Term, time: int) -> Term:
        return terms.substitute(term, {each: _at(each, time) for each in self._steady})

    def deepen(self) -> None:
        copies = [_at(each, self.depth) for each in self._steady]
        copies += [_at(each, self.depth + 1) for each in (*self._now, *self._flags)]
        self._solver.add_instance(
            self._step, [self._time, *self._steady, *self._moving], [terms.num(self.depth), *copies]
        )
        self.depth += 1

    def is_possible(self) -> bool:
        return self._solver.satisfiable()

    def runs(self) -> Iterator[Run]:
        """Those of this depth that part from each other, and from all that it gave before."""
        product, differing = self._product, [self._differs(each) for each in self._earlier]
        endings = terms.or_(
            [terms.and_([terms.eq(LOCATION, terms.num(i)), each]) for i, each in enumerate(product.endings)]
        )
        fair = [*map(terms.implies, self._flags[::2], self._flags[1::2]), terms.lt(_LOOP, terms.num(self.depth))]
        closed = [terms.eq(now, then) for now, then in zip(self._now, self._anchor, strict=True)]
        steady = [True, *[each.frozen or each.type.size is not None for each in self._model.variables]]
        shapes = {"trace": [endings], "lasso": [*fair, *closed]}
        if not all(steady):
            shapes["drift"] = [*fair, *[fact for fact, stays in zip(closed, steady, strict=True) if stays]]
        for shape, facts in shapes.items():
            if (wanted := self._timed(terms.and_(facts), self.depth)) is terms.FALSE:
                continue
            with self._solver.scope([wanted, *differing]):
                failures = 0
                while failures < _DRIFTS_TRIED and self._solver.satisfiable():
                    read = self._read(looping=shape != "trace")
                    if (run := recurrent(product, read) if shape == "drift" else read) is None:
                        failures += 1
                        self._solver.add([self._takes_other_steps(read)])
                        continue
                    self._earlier.append(run)
                    differing.append(self._differs(run))
                    self._solver.add(differing[-1:])
                    yield run

    def _values(self, variables: Sequence[Term], time: int) -> Values:
        values = [self._solver.value(_at(each, time)) for each in variables]
        if any(each.op != "const" for each in values):
            raise Undecided("the run has an irrational value")
        return tuple(each.data for each in values)

    def _read(self, *, looping: bool) -> Run:
        steps, edges = [], []
        for time in range(self.depth):
            number = self._solver.integer(_at(STEP, time))
            choices = self._values([each.term for each in self._model.transitions[number].choices], time)
            steps.append(Step(number, choices, self._values(self._model.state, time + 1)))
            edges.append(self._solver.integer(_at(EDGE, time)))
        return Run(self._values(self._model.state, 0), steps, edges, self._solver.integer(_LOOP) if looping else None)

    def _takes_other_steps(self, run: Run) -> Term:
        loop = run.loop or 0
        same = [terms.eq(_at(STEP, time), terms.num(run.steps[time].transition)) for time in range(loop, self.depth)]
        return terms.not_(terms.and_([terms.eq(_LOOP, terms.num(loop)), *same]))

    def _differs(self, run: Run) -> Term:
        """In a state or in an action, with its arguments. A lasso is unrolled, so that no run comes in two shapes."""
        same = [self._is(run.start, self._model.state, 0)]
        for time, (number, choices, target) in enumerate(run.unrolled(self.depth)):
            labels = [STEP, *[each.term for each in self._model.transitions[number].choices]]
            same += [self._is((number, *choices), labels, time), self._is(target, self._model.state, time + 1)]
        return terms.not_(terms.and_(same))

    def _is(self, values: State, variables: Sequence[Term], time: int) -> Term:
        return terms.and_([terms.eq(_at(each, time), value) for each, value in assignment(variables, values).items()])


def _at(variable: Term, time: int | str) -> Term:
    return terms.var(f"{variable.name}@{time}", variable.sort)


def first_run(product: Product, seed: int, longest: int | None = None) -> Run:
    unrolling = Unrolling(product, seed)
    for depth in count() if longest is None else range(longest + 1):
        # A solver that gives up at one depth may still find a run at the next.
        with suppress(Undecided):
            if (run := next(unrolling.runs(), None)) is not None:
                return run
        if depth & (depth - 1) == 0 and not unrolling.is_possible():
            break
        unrolling.deepen()
    raise Undecided(f"no run has {unrolling.depth} steps")
