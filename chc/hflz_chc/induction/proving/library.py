"""The prover's database of definitions, proved lemmas and rewrite rules."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hflz_chc.certificate.descent import recursive_calls
from hflz_chc.certificate.witnesses import Witnesses
from hflz_chc.evidence.proofs import Admission, Lemma
from hflz_chc.induction.proving.effort import Effort
from hflz_chc.induction.proving.rules import Rule, Trigger, uses
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import INT, Function, Sort, Term, and_, conjuncts, free_variables, or_, subterms
from hflz_chc.terms.conjectures import Conjecture, Definition, call_graph, called


class Gate(NamedTuple):
    """The conditions on the way to a recursive call. A definition is unfolded only when those that steer are known."""

    steering: tuple[Term, ...]
    others: tuple[Term, ...]


class Numbering(NamedTuple):
    """By the `fact`, `inverse(size(variable)) = variable` for a sort of Peano numbers."""

    size: Function
    inverse: Function
    fact: int
    variable: Term


class Library:
    def __init__(self, problem: Conjecture) -> None:
        self.effort = Effort()
        self.witnesses = Witnesses()
        self.definitions: dict[Function, Definition] = {}
        self.own: dict[Function, Definition] = {}
        """The proof's own definitions, as written."""
        self.groups: dict[Function, list[Function]] = {}
        """Only of the recursive functions."""
        self.admissions: dict[Function, Admission] = {}
        self.gates: dict[Function, list[Gate]] = {}
        """Of the recursive functions that may be unfolded."""
        self.facts = [Lemma(self.witnesses.eliminate(each)) for each in problem.assumptions]
        self.numbers = {each.formula: number for number, each in enumerate(self.facts)}
        self.rules: dict[Function, list[Rule]] = {}
        self.triggers: dict[object, list[Trigger]] = {}
        """By the head of the first pattern; under `None`, those without one."""
        self.numberings: dict[Sort, Numbering] = {}
        self.sizes: dict[Sort, Function] = {}
        self.version = 0
        self._precedence: dict[Function, tuple[int, ...]] = {}
        self.define(problem.definitions.values())

    def define(self, definitions: Iterable[Definition], *, own: bool = False) -> None:
        new = {each.function: each for each in definitions if each.function not in self.definitions}
        if own:
            self.own |= new
        new = {name: each._replace(body=self.witnesses.eliminate(each.body)) for name, each in new.items()}
        self.definitions |= new
        self.groups |= {function: group for group in cycles(call_graph(new)) for function in group}

    def admit(self, function: Function, admission: Admission) -> None:
        self.admissions[function] = admission
        _, parameters, body = self.definitions[function]
        group = self.groups[function]
        counters = {each for each in free_variables(*admission.measure) if each.sort is INT}
        gates = []
        for reached in recursive_calls(body, group).values():
            conditions = [each for each in conjuncts(factored(reached)) if set(called([each])).isdisjoint(group)]
            steering = [each for each in conditions if _steers(each, parameters, counters)]
            if any(each.op == "call" for each in subterms(admission.measure)) or not steering:
                steering = [each for each in conditions if each in steering or called([each])] or conditions
            gates.append(Gate(tuple(steering), tuple(each for each in conditions if each not in steering)))
        self.gates[function] = list(dict.fromkeys(gates))
        self.version += 1

    def record(self, lemma: Lemma) -> int:
        self.facts.append(lemma)
        self.numbers[lemma.formula] = len(self.facts) - 1
        return len(self.facts) - 1

    def activate(self, fact: int, patterns: Sequence[Sequence[Term]] = ()) -> None:
        """Use the fact from now on: at the given `patterns`, or else in the ways that its shape suggests."""
        formula = self.facts[fact].formula
        given = [Trigger(fact, tuple(free_variables(formula)), formula, tuple(each)) for each in patterns]
        for use in given or uses(fact, formula, self.precedence):
            if isinstance(use, Rule):
                self.rules.setdefault(use.left.function, []).append(use)
            else:
                self.triggers.setdefault(head(use.patterns[0]) if use.patterns else None, []).append(use)
        self.version += 1

    def precedence(self, function: Function) -> tuple[int, ...]:
        """Rewriting goes towards the proof's own folds, simple functions, and those without an accumulator."""
        if function not in self._precedence:
            group = self.groups.get(function, [function])
            bodies = [self.definitions[each].body for each in group if each in self.definitions]
            below = [self.precedence(each)[1] for each in called(bodies) if each not in group]
            height = 1 + max(below, default=0) + 2 * _accumulates(function, self.definitions) if bodies else 0
            is_given = function in self.definitions and function not in self.own
            self._precedence[function] = (is_given, height, len(function.sorts), len(self._precedence))
        return self._precedence[function]


def head(term: Term) -> object:
    return term.data if term.op == "call" else term.op


def root(term: Term) -> Term:
    """What a chain of selectors starts from."""
    while term.op == "field":
        term = term.args[0]
    return term


def _steers(condition: Term, parameters: Sequence[Term], counters: set[Term]) -> bool:
    for part in subterms([condition], opaque=("call",)):
        tested = part.args if part.op == "is" or (part.op == "=" and _has_constructor(part)) else ()
        if part in counters or any(root(each) in parameters for each in tested):
            return True
    return False


def _has_constructor(equation: Term) -> bool:
    return any(side.op == "construct" for side in equation.args)


def _accumulates(function: Function, definitions: Mapping[Function, Definition]) -> bool:
    if function not in definitions:
        return False
    _, parameters, body = definitions[function]
    pairs = [pair for inner in recursive_calls(body, [function]) for pair in zip(parameters, inner.args, strict=True)]
    return any(
        old.sort is function.result and root(new) is not old and old in free_variables(new) for old, new in pairs
    )


def factored(condition: Term) -> Term:
    """With what all the alternatives of a disjunction share taken out of it."""
    parts = []
    for part in conjuncts(condition):
        options = [conjuncts(factored(each)) for each in part.args] if part.op == "or" else [[part]]
        shared = [each for each in options[0] if all(each in other for other in options)]
        parts += [*shared, or_([and_(each for each in option if each not in shared) for option in options])]
    return and_(parts)
