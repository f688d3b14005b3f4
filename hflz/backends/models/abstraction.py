"""Draws diagrams over ever more facts about the numbers of a model, until one has no fair cycle.

The facts are the model's own comparisons; then what those were some steps earlier, and the differences of variables
that flow into each other, up to a growing distance. A protocol whose numbers matter only by their order gets a
finite diagram so.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain, combinations, islice
from typing import Any

from hflz.backends.models.exploring import random_states, require_small
from hflz.backends.models.invariants import evident_invariant
from hflz.backends.models.liveness import live_states
from hflz.certificate.models.diagrams import Vocabulary
from hflz.certificate.models.graphs import Arc, fair_component
from hflz.certificate.models.ranks import Rank, counting
from hflz.temporal.models.evaluation import Values
from hflz.temporal.models.product import Marks, Product, bits
from hflz.temporal.models.quantifiers import exists
from hflz.temporal.models.space import Space, State
from hflz.temporal.models.types import Value
from hflz_chc import terms
from hflz_chc.engines.predicates import abstract_states
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver, tuning
from hflz_chc.smtlib.printer import print_term
from hflz_chc.support.graphs import components
from hflz_chc.terms import BOOL, INT, REAL, Term
from hflz_chc.terms.compiling import compiled

_MOST_NODES = 20_000
_MOST_RANKS = 6
_MOST_PULLED_BACK = 10
_MOST_SAMPLED = 13
_WIDEST_OBSERVED = 32
"""A variable with more values is treated like any integer."""


def find_diagram(product: Product, rungs: int | None = None) -> dict[str, Any]:
    """Tries only so many sets of facts."""
    facts = _Facts(product)
    if not facts.numbers:
        raise Undecided("the model has no large numbers to abstract")
    seen = []
    for predicates in islice(facts.ladder(), rungs):
        if predicates not in seen:
            seen.append(predicates)
            observed = facts.observed(predicates)
            if (diagram := _prove(product, observed, facts.ranks(predicates))) is not None:
                return diagram
    raise Undecided("every diagram that it drew has a fair cycle")


def _prove(product: Product, observed: Sequence[Term], candidates: Sequence[Rank]) -> dict[str, Any] | None:
    """Ranks multiply the arcs, so they join only after a cycle has been found on which they fall."""
    ranks: list[Rank] = []
    while True:
        drawing = _Drawing(product, observed, ranks)
        cycle = drawing.draw()
        if cycle is None:
            arcs = [[source, target, *marks] for source, target, marks, _ in drawing.arcs]
            texts = {"observed": list(map(print_term, observed)), "ranks": [each.printed() for each in ranks]}
            return {**texts, "nodes": drawing.nodes, "arcs": arcs}
        useful = drawing.falling(cycle, [each for each in candidates if cycle and each not in ranks])
        if useful is None or len(ranks) == _MOST_RANKS:
            return None
        ranks.append(useful)


class _Drawing:
    """Each node keeps one of its states. Its steps give most arcs, far more cheaply than the solver."""

    def __init__(self, product: Product, observed: Sequence[Term], ranks: Sequence[Rank]) -> None:
        self._product, model = product, product.model
        self._vocabulary = Vocabulary(product, observed, ranks)
        self._settings = tuning(terms.subterms([self._vocabulary.relation, self._vocabulary.initial]))
        self.nodes: list[Values] = []
        self.arcs: list[Arc] = []
        self._numbers: dict[Values, int] = {}
        self._examples: list[State | None] = []
        self._space, self._observe = Space(model), compiled(model.state, observed)
        following = dict(zip(model.state, model.following, strict=True))
        self._ranked = self._space.observer([term for each in ranks for term in each.condition(following)])

    def _node(self, values: Iterable[Value], example: Callable[[], State | None]) -> int:
        if (node := tuple(map(int, values))) not in self._numbers:
            if len(self.nodes) == _MOST_NODES:
                raise Undecided(f"the diagram has more than {_MOST_NODES} nodes")
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
            self._examples.append(example())
        return self._numbers[node]

    def _solved(self, solver: Solver, observations: Sequence[Term], state: Sequence[Term]) -> int:
        def example() -> State | None:
            values = list(map(solver.value, state))
            return tuple([each.data for each in values]) if all(each.op == "const" for each in values) else None

        return self._node(map(solver.integer, observations), example)

    def _plain_arcs(self, source: int) -> Iterator[Arc]:
        """Those of the example's steps that make no choice."""
        product, state, shift = self._product, self._examples[source], len(self._product.conditions)
        for number, is_enabled in enumerate(self._space.enabled(state) if state else ()):
            is_plain = is_enabled and not product.model.transitions[number].choices
            if state and is_plain and (step := self._space.step(state, number, ())) is not None:
                flags, seen = self._ranked(state, step), self._observe(step.target)
                for edge, (requests, responses) in product.moves(state, int(self.nodes[source][0]), step):
                    marks = Marks(requests | bits(flags[::2]) << shift, responses | bits(flags[1::2]) << shift)
                    target = self._node([product.edges[edge].target, *seen], partial(_if_small, step.target))
                    yield Arc(source, target, marks)

    def _solved_start(self, solver: Solver) -> tuple[int, Term]:
        node = self._solved(solver, self._vocabulary.before, self._product.model.state)
        return node, self._vocabulary.source(self.nodes[node])

    def _solved_arc(self, source: int, solver: Solver) -> tuple[Arc, Term]:
        vocabulary = self._vocabulary
        marks = Marks(*[bits(map(solver.holds, each)) for each in (vocabulary.requests, vocabulary.responses)])
        arc = Arc(source, self._solved(solver, vocabulary.after, self._product.model.following), marks)
        return arc, self._steps(arc)

    def _steps(self, arc: Arc) -> Term:
        return self._vocabulary.arc(self.nodes[arc.target], arc.marks)

    def draw(self) -> list[Arc] | None:
        """Stops early if it finds a fair component, or an empty one if no rank could remove it."""
        vocabulary, solver, due = self._vocabulary, Solver(self._settings), 16
        with solver.scope([vocabulary.initial]):
            list(abstract_states(solver, partial(self._solved_start, solver)))
        solver.add([vocabulary.relation])
        for source, node in enumerate(self.nodes):
            with solver.scope([vocabulary.source(node)]):
                plain = dict.fromkeys(self._plain_arcs(source))
                solver.add([terms.not_(self._steps(arc)) for arc in plain])
                for arc in chain(plain, abstract_states(solver, partial(self._solved_arc, source, solver))):
                    self.arcs.append(arc)
                    if self._product.endings[int(self.nodes[arc.target][0])] is terms.TRUE:
                        return []
            if source == due:
                due += due // 2
                if (cycle := fair_component(self.arcs)) is not None:
                    return cycle
        return fair_component(self.arcs)

    def falling(self, cycle: Sequence[Arc], candidates: Sequence[Rank]) -> Rank | None:
        """A rank that no step of the component raises, and that all steps of one of its arcs lower."""
        vocabulary, model, solver = self._vocabulary, self._product.model, Solver(self._settings)
        steps = [terms.and_([vocabulary.source(self.nodes[arc.source]), self._steps(arc)]) for arc in cycle]
        solver.add([vocabulary.relation, terms.or_(steps)])
        # An arc also covers the steps that answer less, but those are not the ones that make its cycle fair.
        answers = [[x for i, x in enumerate(vocabulary.responses) if arc.marks.responses >> i & 1] for arc in cycle]
        for rank in candidates:
            falls, rises = rank.condition(dict(zip(model.state, model.following, strict=True)))
            if solver.satisfiable([rises]) or not solver.satisfiable([falls]):
                continue
            if any(
                not solver.satisfiable([step, *own, terms.not_(falls)])
                for step, own in zip(steps, answers, strict=True)
            ):
                return rank
        return None


class _Facts:
    def __init__(self, product: Product) -> None:
        model = self._model = product.model
        self.small = [
            each.term for each in model.variables if (each.type.size or _WIDEST_OBSERVED + 1) <= _WIDEST_OBSERVED
        ]
        self.numbers = [each for each in model.state if each not in self.small]
        updates = [(cell, value) for each in model.transitions for cell, value in each.updates.items()]
        tests = [each.guard for each in product.edges] + [each.enabled for each in model.transitions]
        tests += [each.guard for each in model.transitions] + [each.response for each in model.conditions]
        self._own = self._atoms([terms.rewrite(each, _without_ties) for each in tests])
        self._further = self._atoms([model.initial, *[value for _, value in updates]])
        related: dict[Term, list[Term]] = {each: [] for each in self.numbers}
        for group in *[terms.free_variables(*each) for each in updates], *map(terms.free_variables, self._own):
            members = [each for each in group if each in related]
            for each in members:
                related[each] += members
        pairs = [pair for group in components(related) for pair in combinations(group, 2)]
        self._differences = [terms.sub(left, right) for left, right in pairs if left.sort is right.sort]
        changes = [terms.sub(value, cell) for cell, value in updates if cell.sort is REAL]
        changes += [each.args[1] for each in terms.comparisons(tests) if each.args[1].sort is REAL]
        frozen = {each.term for each in model.variables if each.frozen}
        self._rates = [
            x
            for each in changes
            if frozen >= {*terms.free_variables(each)} and each.op != "const"
            for x in (each, terms.neg(each))
        ]
        self._rates = list(
            dict.fromkeys([*self._rates, *[each for each in model.state if each in frozen and each.sort is REAL]])
        )
        self._live = live_states(product, self.numbers, self.small)
        self._unit = min([abs(each.data) for each in changes if each.op == "const" and each.data] + [Fraction(1)])

    def _atoms(self, roots: Sequence[Term]) -> list[Term]:
        tests = [each for each in terms.comparisons(roots) if self._model.is_state_term(each)]
        return [each for each in tests if not set(terms.free_variables(each)).isdisjoint(self.numbers)]

    def _before(self, predicates: Sequence[Term]) -> list[Term]:
        """The comparisons that say whether a step can make each predicate true, and false."""
        found = []
        for transition in self._model.transitions:
            choices = [each.term for each in transition.choices]
            for each in predicates:
                if (later := terms.substitute(each, transition.updates)) is not each:
                    found += [exists(choices, terms.and_([transition.guard, x])) for x in (later, terms.not_(later))]
        return self._atoms(found)

    def _sampled(self) -> list[Term]:
        """Each value of the integers and their differences that random runs keep within a few. Of others, the sign."""
        measured = [each for each in (*self._differences, *self.numbers) if each.sort is INT]
        tests = [terms.and_([self._live.get(x, terms.TRUE) for x in terms.free_variables(each)]) for each in measured]
        values, are_live = compiled(self._model.state, measured), compiled(self._model.state, tests)
        seen: list[set[Value]] = [set() for _ in measured]
        with suppress(Undecided):
            for state in random_states(self._model, 0) if measured else ():
                for own, value, is_live in zip(seen, values(state), are_live(state), strict=True):
                    own.update([value] if is_live else ())
        if all(len(each) > _MOST_SAMPLED for each in seen):
            return []
        return [
            terms.eq(each, terms.num(value))
            for each, own in zip(measured, seen, strict=True)
            for value in (sorted(own) if len(own) <= _MOST_SAMPLED else ([0] if each in self._differences else []))
        ]

    def ladder(self) -> Iterator[list[Term]]:
        yield (earlier := _distinct(self._own))
        if sampled := self._sampled():
            yield _distinct([*self._own, *sampled])
        for distance in 0, 1, 2, 3, 5:
            with suppress(Undecided):
                if len(earlier) <= _MOST_PULLED_BACK:
                    earlier = _distinct([*earlier, *self._further, *self._before(earlier)])
                    if len(earlier) <= 2 * _MOST_PULLED_BACK:
                        yield (earlier)
            for measured in self._differences, self.numbers:
                near = [
                    terms.eq(each, terms.num(k, each.sort)) for each in measured for k in range(-distance, distance + 1)
                ]
                yield _distinct([*self._own, *near])

    def observed(self, predicates: Sequence[Term]) -> list[Term]:
        """A comparison counts only while its numbers may still be read."""
        live = [[self._live[x] for x in terms.free_variables(each) if x in self._live] for each in predicates]
        return [
            *self.small,
            evident_invariant(self._model),
            *[terms.and_([*own, x]) for own, x in zip(live, predicates, strict=True)],
        ]

    def ranks(self, predicates: Sequence[Term]) -> list[Rank]:
        """The distance to each bound, from either side. A real counts in the smallest constant, or in a parameter."""
        gaps = dict.fromkeys(gap for each in predicates for gap in (terms.sub(*each.args), terms.sub(*each.args[::-1])))
        reals = [each for each in gaps if each.sort is REAL]
        return [
            *[Rank(each, terms.num(self._unit, REAL)) if each.sort is REAL else counting(each) for each in gaps],
            *[Rank(each, unit) for unit in self._rates for each in reals],
        ]


def _if_small(state: State) -> State | None:
    with suppress(Undecided):
        require_small(state)
        return state
    return None


def _without_ties(term: Term) -> Term:
    """`x < y or x = y` is one fact. As two, it would tell a tie apart from the case that it goes with."""
    parts = set(term.args if term.op == "or" else ())
    for tie in [each for each in term.args if parts and each.op == "=" and each.args[0].sort is not BOOL]:
        for sides in tie.args, tie.args[::-1]:
            if (strict := terms.lt(*sides)) in parts:
                return terms.or_([terms.le(*sides), *[each for each in term.args if each not in (tie, strict)]])
    return term


def _distinct(predicates: Sequence[Term]) -> list[Term]:
    """An equation becomes two bounds. "Not equal" would let a counter pass for one on the other side."""
    kept: dict[Term, None] = {}
    sides = [[terms.le(*each.args), terms.lt(*each.args)] if each.op == "=" else [each] for each in predicates]
    for each in chain.from_iterable(sides):
        if each.op != "const" and terms.not_(each) not in kept:
            kept[each] = None
    return list(kept)
