"""Diagrams: finite graphs whose nodes stand for sets of states, so that they can cover an infinite product.

A node gives a value to the location and to each observed term. Every step from a state of a node must match an arc.
Each rank adds a condition that all runs meet: if it falls by 1 or more from 0 or above infinitely often, it also rises
infinitely often.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from hflz.certificate.models.graphs import Arc, fair_component
from hflz.certificate.models.runs import require_index
from hflz.temporal.models.model import Fairness, Model, primed
from hflz.temporal.models.product import LOCATION, Marks, Product
from hflz.temporal.models.types import Value, constant
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import BOOL, INT, REAL, Term

_BATCH = 16
"""Nodes a query. A new solver for each would spend most of its time on reading the relation."""


class Vocabulary:
    """Names the observations and the marks of a step by variables of their own, which the relation defines."""

    def __init__(self, product: Product, observed: Sequence[Term], ranks: Sequence[Term]) -> None:
        model = product.model
        after = dict(zip([LOCATION, *model.state], [primed(LOCATION), *model.following], strict=True))
        conditions = [*product.conditions, *[falling(model, each) for each in ranks]]
        meanings: list[Term] = []

        def name(term: Term) -> Term:
            if term.args:
                variable = terms.var(f"#seen{len(meanings)}", term.sort)
                meanings.append(terms.eq(variable, term))
                return variable
            return term

        self.before = [name(each) for each in (LOCATION, *observed)]
        self.initial = terms.and_([model.initial, terms.eq(LOCATION, terms.num(0)), *meanings])
        self.after = [name(each) for each in terms.substitute_all([LOCATION, *observed], after)]
        self.requests = [name(each.request) for each in conditions]
        self.responses = [name(each.response) for each in conditions]
        self.relation = terms.and_([product.relation, *meanings])
        self._is = cache(lambda variable, value: terms.eq(variable, constant(value, variable.sort)))

    def _cube(self, variables: Sequence[Term], values: Sequence[Value]) -> Term:
        return terms.and_([self._is(each, value) for each, value in zip(variables, values, strict=True)])

    def source(self, node: Sequence[Value]) -> Term:
        return self._cube(self.before, node)

    def arc(self, target: Sequence[Value], marks: Marks) -> Term:
        """A step matches if it makes at least the requests of the arc, and at most its responses."""
        made = [each for i, each in enumerate(self.requests) if marks.requests >> i & 1]
        withheld = [terms.not_(each) for i, each in enumerate(self.responses) if not marks.responses >> i & 1]
        return terms.and_([self._cube(self.after, target), *made, *withheld])


def falling(model: Model, before: Term) -> Fairness:
    after = terms.substitute(before, dict(zip(model.state, model.following, strict=True)))
    falls = terms.and_(
        [terms.ge(before, terms.num(0, before.sort)), terms.ge(terms.sub(before, after), terms.num(1, before.sort))]
    )
    return Fairness(falls, terms.gt(after, before))


def check_diagram(product: Product, data: Mapping[str, Any], oracle: Oracle) -> None:
    observed, ranks = (
        [read_term(text, product.model.state, []) for text in data[key]] for key in ("observed", "ranks")
    )
    if any(each.sort not in (BOOL, INT) for each in observed) or any(each.sort not in (INT, REAL) for each in ranks):
        raise Rejected("a diagram observes truth values and integers, and its ranks are numbers")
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
