"""Draws diagrams over ever more facts about the numbers of a model, until one has no fair cycle.

The facts are the model's own comparisons; then what those were some steps earlier, and the differences of variables
that flow into each other, up to a growing distance. A protocol whose numbers matter only by their order gets a
finite diagram so.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, combinations, islice
from typing import Any

from hflz.backends.models.invariants import invariant
from hflz.certificate.models.diagrams import Vocabulary, falling
from hflz.certificate.models.graphs import Arc, fair_component
from hflz.temporal import properties as p
from hflz.temporal.models.evaluation import Values
from hflz.temporal.models.product import Marks, Product, bits
from hflz.temporal.models.quantifiers import exists
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.graphs import components
from hflz_chc.smt.solver import Solver, tuning
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import BOOL, REAL, Term

_MOST_NODES = 20_000
_MOST_RANKS = 6
_MOST_PULLED_BACK = 10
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
            observed = [*facts.small, *predicates]
            if (diagram := _prove(product, observed, facts.ranks(predicates))) is not None:
                return diagram
    raise Undecided("every diagram that it drew has a fair cycle")


def diagram_of_invariant(product: Product, formula: Property, seed: int) -> dict[str, Any] | None:
    """For a formula of conditions on the first state and on all states, a diagram that observes an invariant."""
    model, parts = product.model, p.conjuncts(formula)
    first = [each.data for each in parts if each.op == "atom"]
    lasting = [each.args[1].data for each in parts if p.is_always(each) and each.args[1].op == "atom"]
    if len(first) + len(lasting) < len(parts) or not model.is_state_term(terms.and_([*first, *lasting])):
        return None
    found = invariant(model, model.initial, terms.and_(lasting), seed)
    return None if found is None else _prove(product, [found, *first], [])


def _prove(product: Product, observed: Sequence[Term], candidates: Sequence[Term]) -> dict[str, Any] | None:
    """Ranks multiply the arcs, so they join only after a cycle has been found on which they fall."""
    ranks: list[Term] = []
    while True:
        drawing = _Drawing(product, observed, ranks)
        cycle = drawing.draw()
        if cycle is None:
            arcs = [[source, target, *marks] for source, target, marks, _ in drawing.arcs]
            texts = {"observed": list(map(print_term, observed)), "ranks": list(map(print_term, ranks))}
            return {**texts, "nodes": drawing.nodes, "arcs": arcs}
        useful = drawing.falling(cycle, [each for each in candidates if cycle and each not in ranks])
        if useful is None or len(ranks) == _MOST_RANKS:
            return None
        ranks.append(useful)


class _Drawing:
    def __init__(self, product: Product, observed: Sequence[Term], ranks: Sequence[Term]) -> None:
        self._product = product
        self._vocabulary = Vocabulary(product, observed, ranks)
        self._settings = tuning(terms.subterms([self._vocabulary.relation, self._vocabulary.initial]))
        self.nodes: list[Values] = []
        self.arcs: list[Arc] = []
        self._numbers: dict[Values, int] = {}

    def _node(self, solver: Solver, variables: Sequence[Term]) -> int:
        node = tuple([int(solver.integer(each)) for each in variables])
        if node not in self._numbers:
            if len(self.nodes) == _MOST_NODES:
                raise Undecided(f"the diagram has more than {_MOST_NODES} nodes")
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
        return self._numbers[node]

    def draw(self) -> list[Arc] | None:
        """Stops early if it finds a fair component, or an empty one if no rank could remove it."""
        vocabulary, solver, due = self._vocabulary, Solver(self._settings), 16
        with solver.scope([vocabulary.initial]):
            while solver.satisfiable():
                solver.add([terms.not_(vocabulary.source(self.nodes[self._node(solver, vocabulary.before)]))])
        solver.add([vocabulary.relation])
        for source, node in enumerate(self.nodes):
            with solver.scope([vocabulary.source(node)]):
                while solver.satisfiable():
                    target = self._node(solver, vocabulary.after)
                    marks = Marks(
                        *[bits(map(solver.holds, each)) for each in (vocabulary.requests, vocabulary.responses)]
                    )
                    self.arcs.append(Arc(source, target, marks))
                    solver.add([terms.not_(vocabulary.arc(self.nodes[target], marks))])
                    if self._product.endings[int(self.nodes[target][0])] is terms.TRUE:
                        return []
            if source == due:
                due += due // 2
                if (cycle := fair_component(self.arcs)) is not None:
                    return cycle
        return fair_component(self.arcs)

    def falling(self, cycle: Sequence[Arc], candidates: Sequence[Term]) -> Term | None:
        """A rank that no step of the component raises, and that all steps of one of its arcs lower."""
        vocabulary, solver = self._vocabulary, Solver(self._settings)
        steps = [
            terms.and_([vocabulary.source(self.nodes[a]), vocabulary.arc(self.nodes[b], marks)])
            for a, b, marks, _ in cycle
        ]
        solver.add([vocabulary.relation, terms.or_(steps)])
        for rank in candidates:
            falls, rises = falling(self._product.model, rank)
            if solver.satisfiable([rises]) or not solver.satisfiable([falls]):
                continue
            if any(not solver.satisfiable([step, terms.not_(falls)]) for step in steps):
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
        self._own = self._atoms(tests)
        self._further = self._atoms([model.initial, *[value for _, value in updates]])
        related: dict[Term, list[Term]] = {each: [] for each in self.numbers}
        for group in *[terms.free_variables(*each) for each in updates], *map(terms.free_variables, self._own):
            members = [each for each in group if each in related]
            for each in members:
                related[each] += members
        pairs = [pair for group in components(related) for pair in combinations(group, 2)]
        self._differences = [terms.sub(left, right) for left, right in pairs if left.sort is right.sort]
        changes = [terms.sub(value, cell) for cell, value in updates if cell.sort is REAL]
        changes += [each.args[1] for each in _comparisons(tests) if each.args[1].sort is REAL]
        self._unit = min([abs(each.data) for each in changes if each.op == "const" and each.data] + [Fraction(1)])

    def _atoms(self, roots: Sequence[Term]) -> list[Term]:
        tests = [each for each in _comparisons(roots) if self._model.is_state_term(each)]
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

    def ladder(self) -> Iterator[list[Term]]:
        yield (earlier := _distinct(self._own))
        for distance in 0, 1, 2, 3, 5:
            with suppress(Undecided):
                if len(earlier) <= _MOST_PULLED_BACK:
                    earlier = _distinct([*earlier, *self._further, *self._before(earlier)])
                    yield from [earlier] * (len(earlier) <= 2 * _MOST_PULLED_BACK)
            for measured in self._differences, self.numbers:
                near = [
                    terms.eq(each, terms.num(k, each.sort)) for each in measured for k in range(-distance, distance + 1)
                ]
                yield _distinct([*self._own, *near])

    def ranks(self, predicates: Sequence[Term]) -> list[Term]:
        """The distance to each bound, from either side. One over the reals counts in the smallest constant."""
        gaps = [terms.sub(*each.args) for each in predicates]
        gaps = [terms.scale(1 / self._unit, each) if each.sort is REAL else each for each in gaps]
        return list(dict.fromkeys(signed for each in gaps for signed in (each, terms.neg(each))))


def _comparisons(roots: Sequence[Term]) -> list[Term]:
    return [each for each in terms.subterms(roots) if each.op in ("=", "<=", "<") and each.args[0].sort is not BOOL]


def _distinct(predicates: Sequence[Term]) -> list[Term]:
    """An equation becomes two bounds. "Not equal" would let a counter pass for one on the other side."""
    kept: dict[Term, None] = {}
    sides = [[terms.le(*each.args), terms.lt(*each.args)] if each.op == "=" else [each] for each in predicates]
    for each in chain.from_iterable(sides):
        if each.op != "const" and terms.not_(each) not in kept:
            kept[each] = None
    return list(kept)
