"""Linear clauses as a graph of guarded assignments, and the changes to it that keep its endless runs.

All places share the variables `x0`, `x1`, ..., which start with any values. An edge chooses its `y0`, `y1`, ...
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import Rejected, Undecided, parameters
from hflz_chc.support.graphs import cycles, reachable
from hflz_chc.terms import (
    FALSE,
    INT,
    Predicate,
    Term,
    and_,
    apply,
    conjuncts,
    eq,
    free_variables,
    from_linear,
    linear,
    lt,
    substitute,
    substitute_all,
    var,
)

START, TRAP = 0, 1
"""No edge enters the first. A query leads to the second, where a run goes on for ever."""

_MOST_CASES = 16


class Edge(NamedTuple):
    """A variable without an update keeps its value. `route` has the predicates that it enters, by name.

    No run takes an edge infinitely often unless that is `live`.
    """

    source: int
    target: int
    guard: Term
    updates: Mapping[Term, Term]
    route: tuple[str, ...] = ()
    is_live: bool = True

    def after(self, term: Term) -> Term:
        """The value that the term has after this step."""
        return substitute(term, self.updates)

    def choices(self) -> list[Term]:
        return [each for each in free_variables(self.guard, *self.updates.values()) if not is_state(each)]

    def choosing(self, values: Mapping[Term, Term]) -> "Edge":
        guard, *results = substitute_all([self.guard, *self.updates.values()], values)
        return self._replace(
            guard=guard, updates={x: e for x, e in zip(self.updates, results, strict=True) if e is not x}
        )


class Flowchart(NamedTuple):
    """`names` has for each place the predicate that it stands for."""

    names: Sequence[str]
    variables: Sequence[Term]
    edges: Sequence[Edge]

    def components(self) -> list[list[int]]:
        """The sets of places, in one of which an endless run ends up. Those that it can come from are first."""
        successors: dict[int, list[int]] = {place: [] for place in range(len(self.names))}
        for edge in self.edges:
            if edge.is_live:
                successors[edge.source].append(edge.target)
        return [sorted(each) for each in reversed(cycles(successors))]

    def within(self, places: Iterable[int]) -> dict[int, Edge]:
        """The live edges among them, by position."""
        among = set(places)
        return {i: each for i, each in enumerate(self.edges) if each.is_live and {each.source, each.target} <= among}

    def with_edges(self, edges: Iterable[Edge]) -> "Flowchart":
        """Of these it keeps those that the start leads to."""
        possible, successors = [each for each in edges if each.guard is not FALSE], defaultdict(list)
        for edge in possible:
            successors[edge.source].append(edge.target)
        reached = reachable(successors, [START])
        return self._replace(edges=[each for each in possible if each.source in reached])


def is_state(variable: Term) -> bool:
    return variable.name[0] == "x"


def tested_variables(edges: Collection[Edge]) -> list[Term]:
    """Those on which some guard depends, now or after further steps."""
    feeds: dict[Term, list[Term]] = defaultdict(list)
    for edge in edges:
        for variable, value in edge.updates.items():
            feeds[variable] += filter(is_state, free_variables(value))
    tested = reachable(feeds, filter(is_state, free_variables(*[each.guard for each in edges])))
    return sorted(tested, key=lambda each: (int(each.name[1:]), str(each.sort)))


def flowchart(problem: ClauseSet) -> Flowchart:
    """It has an endless run exactly if the clauses have an endless derivation, or one that ends in a query."""
    if not problem.is_linear:
        raise Undecided("the clauses are not linear")
    places = {each: place for place, each in enumerate(problem.predicates, TRAP + 1)}
    edges = [_tidied(_edge(clause, places)) for clause in problem.clauses]
    read = set(variables := tested_variables(edges))
    edges = [each._replace(updates={x: e for x, e in each.updates.items() if x in read}) for each in edges]
    chart = Flowchart(["", "", *[each.name for each in places]], variables, ())
    return chart.with_edges([Edge(TRAP, TRAP, and_([]), {}), *[case for each in edges for case in _cases(each)]])


def _edge(clause: Clause, places: Mapping[Predicate, int]) -> Edge:
    renaming = {each: var(f"y{i}", each.sort) for i, each in enumerate(clause.variables())}
    given = [pair for atom in clause.body for pair in zip(atom.args, parameters(atom.predicate), strict=True)]
    renaming.update({arg: x for arg, x in given if arg.op == "var"})
    body, constraint, head = clause.substitute(renaming)
    tests = [eq(arg, x) for atom in body for arg, (_, x) in zip(atom.args, given, strict=True) if arg is not x]
    source = places[body[0].predicate] if body else START
    if head is None:
        return Edge(source, TRAP, and_([constraint, *tests]), {})
    updates = {x: value for x, value in zip(parameters(head.predicate), head.args, strict=True) if value is not x}
    return Edge(source, places[head.predicate], and_([constraint, *tests]), updates, (head.predicate.name,))


def _tidied(edge: Edge) -> Edge:
    """Without the choices that an equation determines, and with the others numbered from 0."""
    while True:
        solved: dict[Term, Term] = {}
        used: set[Term] = set()
        for part in conjuncts(edge.guard):
            for choice, value in _solutions(part):
                needed = free_variables(value)
                if choice not in solved and choice not in used and {choice, *solved}.isdisjoint(needed):
                    solved[choice] = value
                    used.update(needed)
                    break
        if not solved:
            return edge.choosing({each: var(f"y{i}", each.sort) for i, each in enumerate(edge.choices())})
        edge = edge.choosing(solved)


def _solutions(part: Term) -> Iterator[tuple[Term, Term]]:
    if part.op == "=" and part.args[0].sort is INT:
        coefficients, constant = linear((1, part.args[0]), (-1, part.args[1]))
        for base, sign in coefficients.items():
            if base.op == "var" and abs(sign) == 1 and not is_state(base):
                rest = {other: -sign * value for other, value in coefficients.items() if other is not base}
                yield base, from_linear(rest, -sign * constant, INT)


def _cases(edge: Edge) -> list[Edge]:
    """An edge for each way to satisfy the guard, as long as they are few."""
    pending, done = [edge], list[Edge]()
    while pending:
        parts = conjuncts((edge := pending.pop()).guard)
        part = next(filter(_alternatives, parts), None)
        if part is None or len(pending) + len(done) + len(_alternatives(part)) > _MOST_CASES:
            done.append(edge)
        else:
            others = [each for each in parts if each is not part]
            pending += [_tidied(edge._replace(guard=and_([*others, each]))) for each in _alternatives(part)]
    return done


def _alternatives(part: Term) -> Sequence[Term]:
    if part.op == "not" and part.args[0].op == "=" and (sides := part.args[0].args)[0].sort is INT:
        return [lt(*sides), lt(*sides[::-1])]
    return part.args if part.op == "or" else ()


def composed(first: Edge, second: Edge) -> Edge:
    if first.target != second.source:
        raise Rejected("an edge does not start where the one before it ends")
    apart = {each: var(f"z{each.name}", each.sort) for each in second.choices()}
    guard, *values = substitute_all([second.guard, *second.updates.values()], {**first.updates, **apart})
    updates = {**first.updates, **dict(zip(second.updates, values, strict=True))}
    route, is_live = first.route + second.route, first.is_live and second.is_live
    return _tidied(Edge(first.source, second.target, and_([first.guard, guard]), updates, route, is_live))


def chained(chart: Flowchart, places: Iterable[int]) -> Flowchart:
    """Each of the places in turn gives way to an edge for each path through it, unless it has a loop by then."""
    edges = list(chart.edges)
    for place in places:
        entering, leaving = [e for e in edges if e.target == place], [e for e in edges if e.source == place]
        if place != START and all(each.source != place for each in entering):
            paths = [composed(first, second) for first in entering for second in leaving]
            edges = [e for e in edges if e.source != place != e.target] + [e for e in paths if e.guard is not FALSE]
    return chart.with_edges(edges)


class Refinement(NamedTuple):
    """New places, each for the states of an old one that satisfy an invariant.

    `targets` says, for a new place and the position of an old edge from its origin, where that edge may now lead.
    """

    origins: Sequence[int]
    invariants: Sequence[Term]
    targets: Mapping[tuple[int, int], Sequence[int]]


def refined(chart: Flowchart, refinement: Refinement) -> Flowchart:
    origins, invariants, targets = refinement
    edges = []
    for (source, position), options in targets.items():
        edge = chart.edges[position]
        for target in options:
            arrives = [edge.after(invariants[target])] if len(options) > 1 else []
            guard = and_([invariants[source], edge.guard, *arrives])
            edges.append(edge._replace(source=source, target=target, guard=guard))
    return chart._replace(names=[chart.names[each] for each in origins]).with_edges(edges)


def retired(chart: Flowchart, positions: Iterable[int]) -> Flowchart:
    finite = set(positions)
    return chart._replace(edges=[e._replace(is_live=False) if i in finite else e for i, e in enumerate(chart.edges)])


def atom_at(place: int, variables: Sequence[Term]) -> Term:
    return apply(Predicate(f"P{place}", tuple(each.sort for each in variables)), variables)


def as_clause(edge: Edge, before: Sequence[Term], after: Sequence[Term]) -> Clause:
    """About these variables at its source, and those at its target."""
    head = atom_at(edge.target, [edge.updates.get(each, each) for each in after])
    return Clause(() if edge.source == START else (atom_at(edge.source, before),), edge.guard, head)
