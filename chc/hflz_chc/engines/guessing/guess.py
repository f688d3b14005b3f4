"""Guess and check: the strongest invariant that a family of guesses can express.

Every predicate starts empty. While some clause derives a point outside the guess for its head, the guess grows to
take it in, as in Houdini. The guess is a `Hull` for the whole predicate, and in later stages one more for each side of
the conditions that the clauses test. Each stage builds on what the earlier ones proved, and shares it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from math import isqrt, lcm
from typing import NamedTuple

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.engines.guessing.hull import Hull, Point, Space, signs
from hflz_chc.engines.guessing.mining import mine
from hflz_chc.engines.guessing.saturation import saturate
from hflz_chc.evidence import Model, Trace, Undecided, instance, parameters
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, FALSE, INT, TRUE, Predicate, Term, and_, eq, ge, implies, le, not_, num, or_, subterms
from hflz_chc.terms.arithmetic import is_nonlinear

_SETTINGS = {"rlimit": 3_000_000}
_MOST_VALUES = 128
_MANY_PREDICATES = 9


class _Stage(NamedTuple):
    """Split by up to `guards` conditions, one at a time or `together`. Bound `±x ±y` for up to `pairs` integers.

    Bound `x + y - z` for up to `triples` integers.

    `tabulate` splits by each value of a small argument instead, which computes calls such as fibonacci(25).
    Without `bounds` only equalities and truth values are guessed, which takes far fewer points. A `coarse` stage
    knows only each predicate's own conditions, and gives up a bound sooner.
    """

    guards: int = 0
    together: bool = False
    pairs: int = 0
    congruences: bool = False
    squares: bool = False
    tabulate: bool = False
    bounds: bool = True
    coarse: bool = False
    triples: int = 0
    modulus: int = 1
    """Without `congruences`, which take their moduli from the clauses, those that divide this one are guessed."""
    words: range = range(0)
    """The values of machine words. Equalities are then found on small points, and need only hold up to wrap-around."""


def _stages(problem: ClauseSet, words: range) -> Iterator[_Stage]:
    parts = problem.subterms()
    nonlinear = any(map(is_nonlinear, parts))
    large, triples = len(problem.predicates) >= _MANY_PREDICATES, _Stage(triples=7, coarse=True)
    if large:
        yield from [_Stage(pairs=12, coarse=True), triples]
    yield _Stage(pairs=12)
    if words:
        yield _Stage(pairs=12, words=words)
        yield _Stage(guards=4, together=True, pairs=5, words=words)
        yield _Stage(guards=12, words=words)
    yield _Stage(guards=24, bounds=False)
    if not large:
        yield (triples)
    yield _Stage(guards=4, together=True, pairs=5)
    yield _Stage(pairs=6, congruences=True)
    if any(_table(problem, each) for each in problem.predicates):
        yield _Stage(tabulate=True, bounds=False)
    if nonlinear:
        yield _Stage(squares=True)
    yield _Stage(guards=12, pairs=0)
    yield _Stage(guards=8, together=True, pairs=7, congruences=any(part.op in ("mod", "div") for part in parts))
    yield _Stage(guards=30, pairs=7)
    if not nonlinear and all(each.sorts.count(INT) <= 5 for each in problem.predicates):
        yield _Stage(squares=True)


def _table(problem: ClauseSet, predicate: Predicate) -> list[Term]:
    """Bounds that single out each value up to the first small constant with which a query calls the predicate."""
    queries = [clause for clause in problem.clauses if clause.head is None]
    atoms = [atom for clause in queries for atom in clause.body if atom.predicate == predicate]
    for i, param in enumerate(parameters(predicate)):
        constants = [atom.args[i].data for atom in atoms if atom.args[i].op == "const" and param.sort is INT]
        if constants and 2 < max(constants) <= _MOST_VALUES:
            return [le(param, num(value)) for value in range(-1, max(constants) + 1)]
    return []


def _cuts(problem: ClauseSet, predicate: Predicate, tests: Sequence[Term], stage: _Stage) -> list[list[Term]]:
    """Each cut is a list of conditions, whose truth values make a region."""
    flags = [each for each in parameters(predicate) if each.sort is BOOL]
    if stage.tabulate:
        return [[*flags[:3], *_table(problem, predicate)]]
    guards = list(dict.fromkeys([*tests, *flags]))[: stage.guards]
    cuts = [
        [le(*g.args), ge(*g.args)] if stage.bounds and g.op == "=" and g.args[0].sort is INT else [g] for g in guards
    ]
    return [[side for cut in cuts for side in cut]] if stage.together or not cuts else cuts


def guess(problem: ClauseSet, session: Session) -> Model | Trace:
    for model in guess_by_stages(problem, session):
        if model is not None:
            return model
    raise Undecided("no guessed invariant is strong enough")


def guess_by_stages(problem: ClauseSet, session: Session) -> Iterator[Model | None]:
    """After each stage, a model if the invariants suffice."""
    mined = cache(partial(mine, problem))
    known = dict.fromkeys(problem.predicates, TRUE)
    queries = problem._replace(clauses=tuple(each for each in problem.clauses if each.head is None))
    queries = _within(queries, session.words) if session.words else queries
    for stage in _stages(problem, session.words):
        with suppress(Undecided):
            proved = _proved(problem, known, stage, mined(0) if stage.coarse else mined())
            known = {each: and_([known[each], proved[each]]) for each in problem.predicates}
            if not any(_solver(known, clause).satisfiable() for clause in queries.clauses):
                yield Model(known)
            if any(lemmas is not TRUE for lemmas in proved.values()):
                session.share(problem, proved)
        yield None


def first_invariants(problem: ClauseSet) -> dict[Predicate, Term]:
    """Linear equalities and bounds that every derivable atom satisfies. Raises `Undecided` if they take too long."""
    return _proved(problem, dict.fromkeys(problem.predicates, TRUE), _Stage(pairs=4, coarse=True), mine(problem, 0))


def plain_invariants(problem: ClauseSet) -> dict[Predicate, Term]:
    """Equalities, signs, orders and small remainders, whatever the clauses test. Raises `Undecided` if that is slow."""
    stage = _Stage(pairs=12, coarse=True, modulus=lcm(*range(2, 13)))
    tests = {each: signs(parameters(each)) for each in problem.predicates}
    return _proved(problem, dict.fromkeys(problem.predicates, TRUE), stage, tests)


def linear_invariants(problem: ClauseSet) -> Iterator[dict[Predicate, Term]]:
    """Conjunctions, each stronger than the one before. Raises `Undecided` if they take too long."""
    yield (known := first_invariants(problem))
    more = _proved(problem, known, _Stage(pairs=10), mine(problem))
    yield {each: and_([known[each], more[each]]) for each in known}


def _proved(
    problem: ClauseSet, known: Mapping[Predicate, Term], stage: _Stage, tests: Mapping[Predicate, Sequence[Term]]
) -> dict[Predicate, Term]:
    """What the stage adds to the `known` invariants."""
    guesses, period = {}, _modulus(problem) if stage.congruences else stage.modulus
    if stage.words:
        tests = {each: [test for test in tests[each] if not _has_large(test, stage.words)] for each in tests}
    for each in problem.predicates:
        params = parameters(each)
        # A predicate on two integers may say that they differ, which no hull can.
        integers = [param for param in params if param.sort is INT]
        flags = list(dict.fromkeys([*tests[each], *([eq(*integers)] if len(integers) == 2 else [])]))
        space = Space(params, flags, stage.pairs, period, stage.squares, stage.bounds, stage.coarse, stage.triples)
        guesses[each] = _Guess(params, space, _cuts(problem, each, tests[each], stage))
    if stage.words:
        small = isqrt(stage.words.stop)
        saturate(_within(problem, range(-small, small)), guesses, partial(_solver, known))
        problem = _within(problem, stage.words)
        for guessed in guesses.values():
            guessed.wrap(stage.words)
    saturate(problem, guesses, partial(_solver, known))
    return {each: and_(irredundant(known[each], guesses[each].lemmas())) for each in problem.predicates}


def _has_large(test: Term, words: range) -> bool:
    """Such a test asks whether a sum wraps around."""
    return any(part.op == "const" and abs(part.data) > words.stop // 4 for part in subterms([test]))


def _within(problem: ClauseSet, values: range) -> ClauseSet:
    """The clauses for arguments that have these values."""
    low, high, clauses = num(values[0]), num(values[-1]), []
    for clause in problem.clauses:
        integers = dict.fromkeys(each for atom in clause.atoms for each in atom.args if each.sort is INT)
        bounds = [bound for each in integers if each.op != "const" for bound in (le(low, each), le(each, high))]
        clauses.append(clause._replace(constraint=and_([clause.constraint, *bounds])))
    return problem._replace(clauses=tuple(clauses))


def _modulus(problem: ClauseSet) -> int:
    """A multiple of every modulus worth trying: the divisors, factors and increments in the clauses."""
    found = {2}
    for clause in problem.clauses:
        for part in subterms([clause.constraint, *clause.atoms]):
            if part.op in ("mod", "div", "+", "*") and part.sort is INT:
                found.update(abs(arg.data) for arg in part.args if arg.op == "const" and arg.data)
    return lcm(*sorted(found)[:8])


class _Guess:
    """A predicate is cut into regions in several ways. Each region that holds a point has a hull."""

    def __init__(self, params: list[Term], space: Space, cuts: list[list[Term]]) -> None:
        self.params, self.space, self._cuts = params, space, cuts
        self._observed = [*self.space.dimensions, *self.space.flags, *[side for cut in self._cuts for side in cut]]
        self._hulls: list[dict[Term, Hull]] = [{} for _ in self._cuts]
        self._formulas: list[dict[Term, Term]] = [{} for _ in cuts]
        self._unions = [FALSE for _ in cuts]
        self._regions: dict[tuple[int, ...], Term] = {}
        self.formula = FALSE

    def learner(self, head: Term) -> Callable[[Solver], None]:
        observed = [instance(term, head) for term in self._observed]
        return lambda solver: self._add([solver.integer(term) for term in observed])

    def _add(self, values: Sequence[int]) -> None:
        numbers, start = len(self.space.dimensions), len(self.space.dimensions) + len(self.space.flags)
        point = Point(self.space, values[:numbers], [bool(each) for each in values[numbers:start]])
        for i, cut in enumerate(self._cuts):
            key = (i, *values[start : (start := start + len(cut))])
            if key not in self._regions:
                literals = [side if holds else not_(side) for side, holds in zip(cut, key[1:], strict=True)]
                self._regions[key] = and_(literals)
            region, hulls = self._regions[key], self._hulls[i]
            if region not in hulls:
                hulls[region] = Hull(self.space, point)
            elif not hulls[region].add(point):
                continue
            self._formulas[i][region] = and_([region, *hulls[region].facts()])
            self._unions[i] = or_(self._formulas[i].values())
        self.formula = and_(self._unions)

    def wrap(self, words: range) -> None:
        self.space.words = words
        for hulls, formulas in zip(self._hulls, self._formulas, strict=True):
            formulas.update({region: and_([region, *hull.facts()]) for region, hull in hulls.items()})
        self._unions = [or_(each.values()) for each in self._formulas]
        self.formula = and_(self._unions)

    def lemmas(self) -> Iterator[Term]:
        for hulls in self._hulls:
            yield or_(hulls)
        for hulls in self._hulls:
            for region, hull in hulls.items():
                yield from (implies(region, fact) for fact in hull.facts())


def _solver(known: Mapping[Predicate, Term], clause: Clause) -> Solver:
    solver = Solver(_SETTINGS)
    solver.add([clause.constraint])
    for atom in clause.body:
        solver.add_instance(known[atom.predicate], parameters(atom.predicate), atom.args)
    return solver


def irredundant(known: Term, lemmas: Iterator[Term]) -> list[Term]:
    """The lemmas that do not follow from those before them."""
    solver = Solver(_SETTINGS)
    solver.add([known])
    kept = []
    for lemma in dict.fromkeys(lemmas):
        if solver.satisfiable([not_(lemma)]):
            solver.add([lemma])
            kept.append(lemma)
    return kept
