"""Diagrams: finite graphs whose nodes stand for sets of states, so that they can cover an infinite product.

A node gives a value to the location and to each observed term. Every step from a state of a node must match an arc.
Each rank adds a condition of fairness that all runs meet.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from hflz.certificate.models.graphs import Arc, fair_component
from hflz.certificate.models.ranks import Rank, read_rank
from hflz.certificate.models.runs import require_index
from hflz.temporal.models.product import LOCATION, Marks, Product
from hflz.temporal.models.types import Value
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import BOOL, INT, Term

_BATCH = 16
"""Nodes a query. A new solver for each would spend most of its time on reading the relation."""


class Vocabulary:
    """Names the observations and the marks of a step by variables of their own, which the relation defines."""

    def __init__(self, product: Product, observed: Sequence[Term], ranks: Sequence[Rank]) -> None:
        system = product.system
        after = dict(zip(system.state, system.following, strict=True))
        conditions = [*product.conditions, *[each.condition(after) for each in ranks]]
        meanings: list[Term] = []

        def name(term: Term) -> Term:
            if term.args:
                variable = terms.var(f"#seen{len(meanings)}", term.sort)
                meanings.append(terms.eq(variable, term))
                return variable
            return term

        self.before = [name(each) for each in (LOCATION, *observed)]
        self.initial = terms.and_([system.initial, *meanings])
        self.after = [name(each) for each in terms.substitute_all([LOCATION, *observed], after)]
        self.requests = [name(each.request) for each in conditions]
        self.responses = [name(each.response) for each in conditions]
        self.relation = terms.and_([system.step, *meanings])
        self._is = cache(lambda variable, value: terms.eq(variable, terms.constant(value, variable.sort)))

    def _cube(self, variables: Sequence[Term], values: Sequence[Value]) -> Term:
        return terms.and_([self._is(each, value) for each, value in zip(variables, values, strict=True)])

    def source(self, node: Sequence[Value]) -> Term:
        return self._cube(self.before, node)

    def arc(self, target: Sequence[Value], marks: Marks) -> Term:
        """A step matches if it makes at least the requests of the arc, and at most its responses."""
        made = [each for i, each in enumerate(self.requests) if marks.requests >> i & 1]
        withheld = [terms.not_(each) for i, each in enumerate(self.responses) if not marks.responses >> i & 1]
        return terms.and_([self._cube(self.after, target), *made, *withheld])


def check_diagram(product: Product, data: Mapping[str, Any], oracle: Oracle) -> None:
    observed = [read_term(text, product.system.state, []) for text in data["observed"]]
    ranks = [read_rank(product.model, each) for each in data["ranks"]]
    if any(each.sort not in (BOOL, INT) for each in observed):
        raise Rejected("a diagram observes truth values and integers")
    vocabulary, nodes = Vocabulary(product, observed, ranks), data["nodes"]
    arcs = [
        Arc(require_index(source, len(nodes)), require_index(target, len(nodes)), Marks(requests, responses))
        for source, target, requests, responses in data["arcs"]
    ]
    for arc in arcs:
        # A request of a condition that does not exist would cut every cycle.
        require_index(arc.marks.requests, 1 << len(vocabulary.requests))
    if fair_component(arcs) is not None:
        raise Rejected("the diagram has a fair cycle")
    sources = [vocabulary.source(each) for each in nodes]
    if oracle([vocabulary.initial, terms.not_(terms.or_(sources))]):
        raise Rejected("the diagram misses an initial state")
    allowed: list[list[Term]] = [[] for _ in nodes]
    for source, target, marks, _ in arcs:
        allowed[source].append(vocabulary.arc(nodes[target], marks))
    escapes = [terms.and_([source, terms.not_(terms.or_(each))]) for source, each in zip(sources, allowed, strict=True)]
    for start in range(0, len(escapes), _BATCH):
        if oracle([vocabulary.relation, terms.or_(escapes[start : start + _BATCH])]):
            raise Rejected("the diagram misses a step")
