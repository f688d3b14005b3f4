"""A formula without μ and ∃ that has holes where the rankings and the witnesses go.

A hole is a term with the operator `hole`, which is filled before any solver sees it. A Boolean one says that a mention
descends; an integer one is the value of a witness. So what is learned about holes outlives a change of template.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

from hflz.logic import formulas as f
from hflz.logic.system import Nest
from hflz.passes.quantifiers import existentials, instantiate, scope_of
from hflz.passes.rank import Call, data, least_nests, with_conditions
from hflz.passes.steps import Reduced
from hflz_chc import terms
from hflz_chc.certificate.descent import descends
from hflz_chc.clauses import Clause
from hflz_chc.engines.folds import sizes
from hflz_chc.engines.guessing.mining import conditions
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import BOOL, INT, Term
from hflz_chc.terms.term import node

_MOST_GUARDS = 16


class Unknown(NamedTuple):
    """A function to be learned: the tuple of one member of a nest, or a witness, which has no name.

    The members of a nest have one `group`, and each witness has its own.
    """

    group: int
    name: str = ""
    leads: bool = False


class Signature(NamedTuple):
    """The variables of an unknown, and the conditions on which it may be split into pieces.

    A ranking sees a datatype value through its sizes. So its variables stand for `measures` of the `parameters`.
    """

    variables: list[Term]
    guards: list[Term]
    parameters: list[Term]
    measures: list[Term]


Meaning = Callable[[Unknown, Sequence[Term]], list[Term]]
"""The components of an unknown at some arguments."""


class Sketch:
    def __init__(self, reduced: Reduced) -> None:
        self._reduced = reduced
        self.signatures: dict[Unknown, Signature] = {}
        self._quantifiers = existentials(reduced.system)
        witnessed = instantiate(reduced.system, [self._witnesses(*each) for each in enumerate(self._quantifiers)])
        self._groups = {nest: i for i, nest in enumerate(least_nests(witnessed), len(self._quantifiers))}
        equations = {each.name: each for each in reduced.system.equations}
        for nest in self._groups:
            for name in nest.members:
                _, _, params, body = equations[name]
                self.signatures[self._member(nest, name)] = _signature(data(params), _measures(data(params)), body)
        self.uses_sizes = any(each.measures != each.parameters for each in self.signatures.values())
        self.system = with_conditions(witnessed, self._descent)

    def _witnesses(self, group: int, quantifier: f.Quantifier) -> list[Term]:
        sort, scope = quantifier.variable.sort, scope_of(quantifier)
        if sort is not INT:
            return [terms.TRUE, terms.FALSE] if sort is BOOL else [each for each in scope if each.sort is sort]
        self.signatures[Unknown(group)] = _signature(scope, scope, quantifier, *self._reduced.system.subformulas())
        return [node("hole", INT, tuple(scope), (Unknown(group),))]

    def _member(self, nest: Nest, name: str) -> Unknown:
        return Unknown(self._groups[nest], name, name in nest.leaders)

    def _descent(self, nest: Nest, caller: Call, callee: Call) -> Term:
        before, after = _measures(caller[1]), _measures(callee[1])
        label = (self._member(nest, caller[0]), self._member(nest, callee[0]), len(before))
        return node("hole", BOOL, (*before, *after), label)

    def completed(self, meaning: Meaning) -> Reduced:
        """The formula after the steps that `meaning` stands for."""

        def texts(unknown: Unknown) -> list[str]:
            _, _, parameters, measures = self.signatures[unknown]
            return [print_term(each, variables=parameters) for each in meaning(unknown, measures)]

        witnesses = [
            [print_term(filled(value, meaning), variables=scope_of(each)) for value in self._witnesses(group, each)]
            for group, each in enumerate(self._quantifiers)
        ]
        reduced = self._reduced.then("witness", witnesses=witnesses)
        # A witness can make a call vanish, so a nest may be only a part of the one in the sketch.
        whole = {name: nest for nest in self._groups for name in nest.leaders}
        rankings = [
            {name: texts(self._member(whole[nest.leaders[0]], name)) for name in nest.members}
            for nest in least_nests(reduced.system)
        ]
        return reduced.then("rank", rankings=rankings)


def _measures(args: Sequence[Term]) -> list[Term]:
    return [each for arg in args for each in (sizes(arg) if arg.sort.group else [arg])]


def _signature(parameters: list[Term], measures: list[Term], *formulas: f.Formula) -> Signature:
    variables = [each if each.op == "var" else terms.var(print_term(each)) for each in measures]
    atoms = [part.term for part in f.subformulas(*formulas) if isinstance(part, f.Atom)]
    tests = [test for atom in atoms for test in conditions(Clause((), atom, None))]
    integers = [each for each in variables if each.sort is INT]
    tests += [terms.le(each, terms.num(0)) for each in integers]
    tests += [terms.le(left, right) for left, right in combinations(integers, 2)]
    guards: dict[Term, None] = {}
    for test in tests:
        if set(terms.free_variables(test)) <= set(variables):
            sides = [terms.le(*test.args), terms.ge(*test.args)] if test.op == "=" and test.args[0].sort is INT else []
            guards.update({each: None for each in (*sides, test) if terms.not_(each) not in guards})
    return Signature(variables, list(guards)[:_MOST_GUARDS], parameters, measures)


def filled(term: Term, meaning: Meaning) -> Term:
    def fill(part: Term) -> Term:
        if part.op != "hole":
            return part
        if part.sort is INT:
            return meaning(part.data[0], part.args)[0]
        caller, callee, count = part.data
        return descends(meaning(caller, part.args[:count]), meaning(callee, part.args[count:]), caller.leads)

    return terms.rewrite(term, fill)


def groups_in(parts: Sequence[Term]) -> set[int]:
    return {part.data[0].group for part in terms.subterms(parts) if part.op == "hole"}
