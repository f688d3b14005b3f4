"""Path exploration: run on symbolic integers, and ask Z3 for inputs that take a branch the other way.

Each branching place of the program gets the same share of the effort, and a larger one while it has only gone one way.
So a loop, which offers new paths without end, does not starve the assertion behind it. Effort is counted in fuel.
"""

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from hflz.frontend import Obstacle, Witness
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import Term, and_, conjuncts, eq, num, substitute, subterms
from hflz_chc.terms.arithmetic import is_nonlinear
from hflz_ocaml.running.checkers.cover import Fork
from hflz_ocaml.running.checkers.witnesses import witness_of
from hflz_ocaml.running.choices import FLOAT_RANK, SEQUENCE, TEXT
from hflz_ocaml.running.lassos import LassoFinder, State
from hflz_ocaml.running.runs import Run, Runner
from hflz_ocaml.running.searches.fuzzing import Fuzzer
from hflz_ocaml.running.searches.shrinking import best_refutation
from hflz_ocaml.running.symbolic import Path, Symbolic, term_of, value_of, variable


class _Allowance(NamedTuple):
    """The fuel and the work for one run, and the effort to spend without reaching a new branch."""

    fuel: int
    work: int
    patience: int


_WHILE_PROVABLE, _FOR_BUGS = _Allowance(200_000, 8000, 2_500_000), _Allowance(30_000, 3000, 1_000_000)
_WORK_COST, _QUERY_COST, _FACT_COST, _PRODUCT_COST, _UNKNOWN_COST = 8, 200, 10, 1500, 30_000
_NEW_BRANCH_SHARE = 4
_FIRST_RANDOM_RUN, _RANDOM_SHARE = 20_000, 0.35
_RANDOM_FUELS, _RANDOM_RUN_COST = (300, 300, 300, 1000, 1000, 5000), 50
_MOST_OPEN_FORKS = 5000
_RESOURCES = 300_000

_Site = tuple[object, bool]


def explore(runner: Runner, seed: int) -> Witness:
    explorer = _Explorer(runner, seed)
    if run := best_refutation(runner, explorer.runs()):
        return witness_of(runner, run)
    if explorer.excuse:
        raise Obstacle(explorer.excuse)
    if explorer.obstacle:
        raise Undecided(f"no run refutes the goal among {len(explorer.inputs)} paths, but {explorer.obstacle}")
    return Witness({"paths": explorer.inputs}, holds=True)


def explored_runs(runner: Runner) -> Iterator[Run]:
    return _Explorer(runner, 0).runs()


class _SymbolicFinder(LassoFinder):
    """Whether a call repeats the one before is a branch, so that Z3 is asked to make it so."""

    def _key(self, state: State, previous: State | None) -> Hashable:
        shape, integers = state
        if previous and previous[0] == shape:
            pairs = [pair for pair in zip(integers, previous[1], strict=True) if pair[0] is not pair[1]]
            if path := next((each.path for pair in pairs for each in pair if isinstance(each, Symbolic)), None):
                same = and_([eq(term_of(now), term_of(before)) for now, before in pairs])
                path.decide(same, all(value_of(now) == value_of(before) for now, before in pairs))
        return shape, tuple([value_of(each) for each in integers])


class _Explorer:
    """When `runs` has ended without an `obstacle`, the paths of the `inputs` are all that there are."""

    def __init__(self, runner: Runner, seed: int) -> None:
        self.inputs: list[list[int]] = []
        self.obstacle = ""
        self.excuse = ""
        """Why a run that went wrong refutes nothing."""
        self._runner, self._random, self._fuzzer = runner, Random(seed), Fuzzer(runner, seed + 1)
        self._interpreter = _SymbolicFinder(runner.program) if runner.termination else runner.interpreter
        self._root, self._queries = Fork(), _Queries(self._random)
        self._open: dict[_Site, deque[tuple[Fork, list[int]]]] = {}
        self._spent: dict[_Site, float] = {}
        self._effort = self._last_news = 0

    @property
    def _allowance(self) -> _Allowance:
        return _FOR_BUGS if self.obstacle else _WHILE_PROVABLE

    def runs(self) -> Iterator[Run]:
        """Concrete runs that refute the goal, among others."""
        yield self._trace([])
        on_random = _FIRST_RANDOM_RUN * _RANDOM_SHARE
        while sites := [site for site, forks in self._open.items() if forks]:
            before = self._effort
            is_stale = before - self._last_news > self._allowance.patience
            if is_stale or sum([len(self._open[site]) for site in sites]) > _MOST_OPEN_FORKS:
                self.obstacle = self.obstacle or "there are too many more"
            if is_stale:
                return
            if on_random < _RANDOM_SHARE * before:
                # Z3 makes a loop one round longer at a time, and a random input goes deep at once.
                yield (run := self._fuzzer.run(self._random.choice(_RANDOM_FUELS)))
                self._effort += run.cost + _RANDOM_RUN_COST
                if self._fuzzer.is_new:
                    yield self._trace(run.values)
                on_random += self._effort - before
                continue
            site = min(sites, key=self._spent.__getitem__)
            yield from self._turn(site)
            is_new = (site[0], not site[1]) not in self._spent
            self._spent[site] += (self._effort - before) / (_NEW_BRANCH_SHARE if is_new else 1)

    def _turn(self, site: _Site) -> Iterator[Run]:
        """Leave a fork at this site in a new way. The oldest are the shortest, and the newest continue a success."""
        forks = self._open[site]
        fork, values = forks.popleft() if self._random.random() < 0.6 else forks.pop()
        if fork.closed:
            return
        try:
            found = self._queries.inputs(fork, values)
        except Undecided:
            found, self.obstacle = None, self.obstacle or "Z3 cannot decide a branch"
        self._effort += self._queries.cost
        if found is not None:
            ways = len(fork.children)
            yield self._trace(found)
            if len(fork.children) == ways:
                self.obstacle = self.obstacle or "some are too long"
            elif not fork.closed:
                forks.append((fork, values))

    def _trace(self, values: Sequence[int]) -> Run:
        runner, allowance = self._runner, self._allowance
        path = Path(runner, self._interpreter, values, allowance.fuel, allowance.work)
        self._effort += path.run.cost + _WORK_COST * path.work
        new = list(self._root.add(path))
        for fork in new:
            assert fork.step and fork.parent
            if fork.step.assumed:
                continue
            if (site := fork.step.site) not in self._spent:
                waiting = [spent for each, spent in self._spent.items() if self._open[each]]
                self._spent[site], self._open[site], self._last_news = min(waiting, default=0), deque(), self._effort
            if len(fork.parent.children) == 1:
                self._open[site].append((fork.parent, path.values))
        if new or not self.inputs:
            self.inputs.append(path.values)
        if SEQUENCE in path.run.choices or TEXT in path.run.choices:
            self.obstacle = "an argument may have any length"
        if FLOAT_RANK in path.run.choices:
            self.obstacle = "an argument may be any float"
        if path.run.is_partial:
            self.obstacle = "more may happen outside the program"
        if path.may_share:
            self.obstacle = "an argument may be part of a top-level value"
        goes_wrong = runner.goes_wrong(path.run)
        if path.run.finished and not goes_wrong:
            return path.run
        self.excuse = runner.excuse(path.run) if goes_wrong else self.excuse
        self.obstacle = self.excuse or self.obstacle or "some are too long"
        if path.work <= allowance.work and not goes_wrong:
            return path.run
        # Without terms, a run that was cut short for their sake gets much further.
        run = runner.attempt(values, allowance.fuel)
        self._effort += run.cost
        return run


class _Queries:
    """`cost` is that of the last query."""

    def __init__(self, random: Random) -> None:
        self.cost, self._random = 0, random
        self._solvers: dict[bool, Solver] = {}
        self._summaries: dict[Term, tuple[list[int], bool]] = {}

    def inputs(self, fork: Fork, values: list[int]) -> list[int] | None:
        """Choices that reach the fork, as `values` do, and leave it in a new way; or None if there are none."""
        facts, positions = self._relevant(fork)
        try:
            return self._solve(facts, positions, values)
        except Undecided:
            # With all inputs but one as they were, the products are mostly linear.
            self.cost += _UNKNOWN_COST
            free = self._random.choice(positions)
            fixed = {variable(each): num(values[each]) for each in positions if each != free}
            if fixed and (found := self._solve(conjuncts(substitute(and_(facts), fixed)), [free], values)):
                return found
            raise

    def _summary(self, fact: Term) -> tuple[list[int], bool]:
        """The positions of its choices, and whether it is non-linear."""
        if fact not in self._summaries:
            parts = subterms([fact])
            positions = [int(part.name[1:]) for part in parts if part.op == "var"]
            self._summaries[fact] = positions, any(is_nonlinear(part) for part in parts)
        return self._summaries[fact]

    def _relevant(self, fork: Fork) -> tuple[list[Term], list[int]]:
        """The way out, and those facts on the way in that are linked to it by choices. The others stay true."""
        wanted, self.cost = fork.untaken(), 0
        mentions: dict[int, list[Term]] = {}
        while fork.step and fork.parent:
            for position in self._summary(fork.step.fact)[0]:
                mentions.setdefault(position, []).append(fork.step.fact)
                self.cost += 1
            fork = fork.parent
        facts, positions, pending = {wanted: None}, dict[int, None](), list(self._summary(wanted)[0])
        while pending:
            if (position := pending.pop()) not in positions:
                positions[position] = None
                for fact in mentions.get(position, ()):
                    pending += () if fact in facts else self._summary(fact)[0]
                    facts[fact] = None
        return conjuncts(and_(facts)), list(positions)

    def _solve(self, facts: list[Term], positions: list[int], values: list[int]) -> list[int] | None:
        nonlinear = any(self._summary(fact)[1] for fact in facts)
        self.cost += _QUERY_COST + (_FACT_COST * (len(facts) + len(positions)) + _PRODUCT_COST * nonlinear)
        if nonlinear not in self._solvers:
            self._solvers[nonlinear] = Solver({"rlimit": _RESOURCES, **({} if nonlinear else {"arith.solver": 2})})
        solver = self._solvers[nonlinear]
        with solver.scope(facts):
            if not solver.satisfiable():
                return None
            changed = {position: solver.integer(variable(position)) for position in positions}
        return [changed.get(position, value) for position, value in enumerate(values)]
