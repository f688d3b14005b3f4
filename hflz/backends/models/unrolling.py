"""Bounded model checking: ever longer runs of a product, from an SMT solver."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count

from hflz.backends.models.recurrence import recurrent
from hflz.certificate.models.runs import Run, only
from hflz.temporal.models.evaluation import Values, assignment
from hflz.temporal.models.model import STEP, Model, primed, taken
from hflz.temporal.models.product import EDGE, LOCATION, Product
from hflz.temporal.models.space import Step
from hflz_chc import terms
from hflz_chc.clauses.transitions import TransitionSystem
from hflz_chc.engines.bounded.unrolling import Unroller
from hflz_chc.evidence import Undecided
from hflz_chc.smt.searches.smallest import make_small
from hflz_chc.smt.solver import tuning
from hflz_chc.terms import BOOL, Term

_LOOPING = terms.var("#looping", BOOL)
_DRIFTS_TRIED = 4


def unroller(system: TransitionSystem, seed: int) -> Unroller:
    return Unroller(system, {**tuning(terms.subterms([system.step, system.initial])), "random_seed": seed})


def read_run(model: Model, path: Unroller, depth: int) -> Run:
    """The states and steps of the last solution."""

    def values(variables: Sequence[Term], time: int) -> Values:
        found = [path.value(each, time) for each in variables]
        if any(each.op != "const" for each in found):
            raise Undecided("the run has an irrational value")
        return tuple(each.data for each in found)

    steps = []
    for now in range(depth):
        number = path.value(STEP, now).data
        choices = values([each.term for each in model.transitions[number].choices], now)
        steps.append(Step(number, choices, values(model.state, now + 1)))
    return Run(values(model.state, 0), steps)


def _watching(product: Product) -> tuple[TransitionSystem, list[Term], list[Term]]:
    """The product with an anchor, which it passes when it starts `_LOOPING`, and flags for the marks since then."""
    system, watched = product.system, [term for each in product.conditions for term in each]
    anchor = [terms.var(f"#anchor {each.name}", each.sort) for each in system.state]
    flags = [terms.var(f"#flag{i}", BOOL) for i in range(len(watched))]
    inside = primed(_LOOPING)
    collected = [terms.or_([flag, terms.and_([inside, each])]) for flag, each in zip(flags, watched, strict=True)]
    facts = [
        system.step,
        terms.all_equal(map(primed, [*anchor, *flags]), [*anchor, *collected]),
        terms.ite(_LOOPING, inside, terms.implies(inside, terms.all_equal(system.state, anchor))),
    ]
    state = [*system.state, _LOOPING, *anchor, *flags]
    initial = terms.and_([system.initial, *map(terms.not_, [_LOOPING, *flags])])
    return TransitionSystem(state, list(map(primed, state)), initial, terms.and_(facts)), anchor, flags


class Runs:
    """Those of `depth` steps. `drifts` are fair loops that move only large numbers, and have no recurrent set."""

    def __init__(self, product: Product, seed: int) -> None:
        self._product, self._model = product, product.model
        may_loop = bool(self._model.recurrences) or any(
            untils is not None and group != {product.automaton.done} for group, untils in product.automaton.components()
        )
        ends = [terms.and_([terms.eq(LOCATION, terms.num(i)), each]) for i, each in enumerate(product.endings)]
        self._shapes, self._system = {"trace": terms.or_(ends)}, product.system
        if may_loop:
            self._system, anchor, flags = _watching(product)
            fair = [_LOOPING, *map(terms.implies, flags[::2], flags[1::2])]
            closed = list(map(terms.eq, product.system.state, anchor))
            steady = [True, *[each.frozen or each.type.size is not None for each in self._model.variables]]
            self._shapes["lasso"] = terms.and_([*fair, *closed])
            if not all(steady):
                kept = [fact for fact, stays in zip(closed, steady, strict=True) if stays]
                self._shapes["drift"] = terms.and_([*fair, *kept])
        self._path, self.depth = unroller(self._system, seed), 0
        self._solver = self._path.solver
        self._path.add(self._system.initial, 0)
        self._earlier: list[Run] = []
        self.drifts: list[Run] = []

    def deepen(self, step: Term = terms.TRUE) -> None:
        self._path.add(self._system.step, self.depth)
        self._path.add(step, self.depth)
        self.depth += 1

    def by_depth(self, longest: int | None, seconds: float) -> Iterator[Run | None]:
        """A run of each depth, if it has one."""
        deadline = time.process_time() + seconds
        for depth in count() if longest is None else range(longest + 1):
            # A solver that gives up at one depth may still find a run at the next.
            with suppress(Undecided):
                yield next(self.runs(), None)
            if time.process_time() > deadline or (depth & (depth - 1) == 0 and not self._solver.satisfiable()):
                return
            self.deepen()

    def runs(self) -> Iterator[Run]:
        """Those of this depth that part from each other, and from all that it gave before."""
        differing = [self._differs(each) for each in self._earlier]
        for shape, wanted in self._shapes.items():
            if wanted is terms.FALSE:
                continue
            with self._solver.scope([self._system.placed(wanted, self.depth), *differing]):
                failures = 0
                while failures < _DRIFTS_TRIED and self._solver.satisfiable():
                    read = self._read(shape)
                    if (run := recurrent(self._product, read) if shape == "drift" else read) is None:
                        failures += 1
                        self.drifts.append(read)
                        self._solver.add([terms.not_(self._takes_the_loop(read))])
                        continue
                    self._earlier.append(run := self._smallest(shape, run))
                    differing.append(self._differs(run))
                    self._solver.add(differing[-1:])
                    yield run

    def _read(self, shape: str) -> Run:
        times = range(self.depth)
        loop = None if shape == "trace" else sum(not self._path.value(_LOOPING, now + 1).data for now in times)
        edges = [self._path.value(EDGE, now).data for now in times]
        return read_run(self._model, self._path, self.depth)._replace(edges=edges, loop=loop)

    def _smallest(self, shape: str, run: Run) -> Run:
        """The run of the last solution, with the same actions and the smallest numbers."""
        model, copy = self._model, self._system.copy
        numbers = [copy(each.term, 0) for each in sorted(model.variables, key=lambda each: not each.frozen)]
        for now, step in enumerate(run.steps):
            numbers += [copy(each.term, now) for each in model.transitions[step.transition].choices]
        same = [self._system.placed(taken(step.transition), now) for now, step in enumerate(run.steps)]
        with suppress(Undecided), self._solver.scope([*same, self._takes_the_loop(run)]):
            make_small(self._solver, numbers)
            small = self._read(shape)
            return (recurrent(self._product, small) if shape == "drift" else small) or run
        return run

    def _takes_the_loop(self, run: Run) -> Term:
        if run.loop is None:
            return terms.TRUE
        same = [self._system.placed(taken(run.steps[now].transition), now) for now in range(run.loop, self.depth)]
        start = terms.and_([terms.not_(_LOOPING), primed(_LOOPING)])
        return terms.and_([self._system.placed(start, run.loop), *same])

    def _differs(self, run: Run) -> Term:
        """In a state or in an action, with its arguments. A lasso is unrolled, so that no run comes in two shapes."""
        model, placed = self._model, self._system.placed
        same = [placed(only(model, run.start), 0)]
        for now, (number, choices, target) in enumerate(run.unrolled(self.depth)):
            chosen = assignment([STEP, *[each.term for each in model.transitions[number].choices]], (number, *choices))
            same += [placed(terms.all_equal(chosen, chosen.values()), now), placed(only(model, target), now + 1)]
        return terms.not_(terms.and_(same))


def with_small_values(product: Product, run: Run) -> Run:
    """For a run that was found without a solver."""
    runs = Runs(product, 0)
    for step in run.steps:
        runs.deepen(taken(step.transition))
    with suppress(Undecided):
        return next(runs.runs(), run)
    return run
