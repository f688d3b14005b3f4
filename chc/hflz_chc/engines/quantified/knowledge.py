"""The families of lemmas that each predicate gets, and the plain invariants that come before any of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.guessing.guess import irredundant
from hflz_chc.engines.guessing.saturation import saturate
from hflz_chc.engines.quantified.array_values import State, Table, with_tables
from hflz_chc.engines.quantified.lemmas import Equalities, Implications, Witnesses
from hflz_chc.engines.quantified.models import model_state
from hflz_chc.engines.quantified.totals import Total
from hflz_chc.engines.quantified.vocabulary import K, Vocabulary, reads_of
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import (
    FALSE,
    INT,
    TRUE,
    Predicate,
    Term,
    and_,
    call,
    conjuncts,
    eq,
    free_variables,
    linear,
    num,
    plus,
    select,
    var,
)

V = var("v!")
"""Any value of the parameter of a total."""

SETTINGS = {"rlimit": 2_000_000}
_MOST_PARAMETERS, _MOST_ENDS = 3, 12


class Stage(NamedTuple):
    """With `witnesses`, a lemma may say that some cell has a property.

    With `moving_ends`, totals up to the counters of loops are related to each other.
    """

    witnesses: bool = False
    moving_ends: bool = False


class Knowledge:
    """About one predicate."""

    def __init__(self, words: Vocabulary, states: Sequence[State], totals: Sequence[Total], stage: Stage) -> None:
        self.words, self._totals = words, totals
        weights = {each.function: each.compiled() for each in totals}
        self.plain = Implications(words, 0, [FALSE, *words.facts()], states, weights)
        claims = [*words.claims(), *self._running_totals()]
        kinds = (1, claims), (2, words.pairs())
        self.implications = [self.plain, *[Implications(words, arity, own, states, weights) for arity, own in kinds]]
        self.new_integers = partial(Equalities, words.params, words.integers, states, weights)
        self.integers = self.new_integers()
        self.sums: list[Equalities] = []
        ends = [each for each in words.bounds if each.op != "const" or each.data > 0][:_MOST_ENDS]
        parameters = [each for each in words.steady if each in words.values or each not in words.indices]
        if terms := [term for _, term in self._calls(ends, parameters)]:
            reads = [each for each in words.reads if each.sort is INT]
            self.sums.append(Equalities(words.params, [*words.integers, *reads, *terms], states, weights))
            self.sums[-1].about = words.integers
        steady = [each for each in ends if stage.moving_ends or {*words.steady}.issuperset(free_variables(each))]
        if len(words.rows) > 1 and (terms := self._with_weights(list(self._calls(steady, [V])))):
            self.sums.append(Equalities(words.params, terms, states, weights, (V, self._values)))
        wanted = [*words.mined_claims(), *[eq(c, v) for c in words.cells for v in words.values if c.sort is INT]]
        self.witnesses = (
            [Witnesses(words, list(dict.fromkeys(wanted)), states, weights)] if stage.witnesses and wanted else []
        )
        self._cells = with_tables([select(row, K) for row in words.rows if row.sort.args[1] is INT], [*words.params, K])

    def _calls(self, ends: Sequence[Term], parameters: Sequence[Term]) -> Iterable[tuple[Total, Term]]:
        for total in self._totals:
            own = parameters[:_MOST_PARAMETERS] if total.has_parameter else [num(0)]
            rows = [row for row in self.words.rows if row.sort is total.function.sorts[0]]
            yield from [(total, call(total.function, [row, end, each])) for each in own for row in rows for end in ends]

    def _with_weights(self, calls: Sequence[tuple[Total, Term]]) -> list[Term]:
        """The totals, and the weights of the values that may be out of the arrays for the moment."""
        held = [each for each in (*self.words.values, *self.words.reads) if each.sort is INT]
        weights = [t.weighing(each, term.args[2]) for t, term in calls if t.cell.sort is INT for each in held]
        return list(
            dict.fromkeys([*[base for each in weights for base in linear((1, each))[0]], *[c for _, c in calls]])
        )

    def _running_totals(self) -> list[Term]:
        calls = [term for _, term in self._calls([K, plus(K, 1)], ())]
        return [eq(cell, term) for cell in self.words.cells if cell.sort is INT for term in calls]

    def _values(self, state: State) -> list[int]:
        cells = [each for index in range(3) for each in self._cells(*state, index)]
        return list(dict.fromkeys([*cells, *[each for each in state if not isinstance(each, Table | bool)][-2:]]))[:4]


def plain_invariants(clauses: Sequence[Clause], known: Mapping[Predicate, Knowledge]) -> dict[Predicate, Term]:
    """The largest inductive part of what holds of the integers and Booleans in all states."""
    guesses = {predicate: _Guess(each) for predicate, each in known.items()}
    saturate(ClauseSet.of(clauses), guesses, _solver)
    return {predicate: each.concise() for predicate, each in guesses.items()}


def _solver(clause: Clause) -> Solver:
    solver = Solver(SETTINGS)
    solver.add([clause.constraint])
    return solver


class _Guess:
    def __init__(self, knowledge: Knowledge) -> None:
        self.params, self._integers = knowledge.words.params, knowledge.new_integers()
        self._facts = [each for each in knowledge.plain.unconditional() if not reads_of(each)]
        self._update()

    def _update(self) -> None:
        self._equations = [each.body for each in self._integers.offered()]
        self.formula = and_([*self._equations, *self._facts])

    def learner(self, head: Term) -> Callable[[Solver], None]:
        return lambda solver: self._add(model_state(solver, head.args))

    def _add(self, state: State) -> None:
        truths = with_tables(self._facts, self.params)(*state)
        self._facts = [each for each, holds in zip(self._facts, truths, strict=True) if holds]
        self._integers.learn([self._integers.evaluate(*state)])
        self._update()

    def concise(self) -> Term:
        facts = [*self._equations, *sorted(conjuncts(and_(self._facts)), key=lambda each: each.op != "<=")]
        with suppress(Undecided):
            facts = irredundant(TRUE, iter(irredundant(TRUE, iter(facts))[::-1]))
        return and_(facts)
