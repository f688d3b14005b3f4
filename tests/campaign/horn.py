"""Horn clauses and DIMACS files, judged by enumeration."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from random import Random

from campaign.families import Family, Problem
from campaign.formulas import printed
from clauses import test_records
from clauses.test_linear import random_program
from hflz_chc import terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.smtlib.printer import print_clauses
from hflz_chc.terms import INT, REAL, Predicate, Term
from hflz_horn.claims.translation import to_system
from random_clauses import random_clauses, satisfiable_by_enumeration
from smtlib.oracle import LIST

(_PAIR,) = test_records.clauses("(declare-fun P (Pair) Bool) (assert (P (pair 0 0)))").predicates[0].sorts

_EMBEDDINGS: dict[str, Callable[[Term], Term]] = {
    "shifted": lambda x: terms.sub(terms.num(7), terms.scale(2, x)),
    "in reals": lambda x: terms.add([terms.to_real(x), terms.num(Fraction(1, 2), REAL)]),
    "in lists": lambda x: terms.construct(LIST, "cons", [x, terms.construct(LIST, "nil", [])]),
    "in arrays": lambda x: terms.store(terms.const_array(terms.array(INT, INT), terms.num(0)), terms.num(1), x),
    "in records": lambda x: terms.construct(_PAIR, "pair", [terms.num(1), x]),
}
"""Each is injective, so a predicate may take its result in place of an integer."""


def small(rng: Random) -> Iterator[Family]:
    problem = random_clauses(rng, linear=rng.random() < 0.5)
    yield _family(rng, problem, satisfiable_by_enumeration(problem))


def counters(rng: Random) -> Iterator[Family]:
    yield _family(rng, *random_program(rng))


def _family(rng: Random, problem: ClauseSet, holds: bool) -> Family:
    name = rng.choice(list(_EMBEDDINGS))
    variants = {"original": problem, "reordered": _reordered(rng, problem), name: _embedded(problem, _EMBEDDINGS[name])}
    problems = [Problem(mutation, "c.smt2", print_clauses(each)) for mutation, each in variants.items()]
    return Family(holds, [*problems, printed(rng, to_system(problem))])


def _with_arguments(problem: ClauseSet, change: Callable[[Term], Sequence[Term]]) -> list[Clause]:
    """The predicates get new names too."""

    def atom(old: Term) -> Term:
        args = change(old)
        return terms.apply(Predicate(f"{old.predicate.name[::-1]} x", tuple(each.sort for each in args)), args)

    return [Clause(tuple(map(atom, body)), test, head and atom(head)) for body, test, head in problem.clauses]


def _embedded(problem: ClauseSet, embed: Callable[[Term], Term]) -> ClauseSet:
    return ClauseSet.of(_with_arguments(problem, lambda atom: [embed(x) if x.sort is INT else x for x in atom.args]))


def _reordered(rng: Random, problem: ClauseSet) -> ClauseSet:
    clauses = [each._replace(body=each.body[::-1]) for each in _with_arguments(problem, lambda atom: atom.args[::-1])]
    return ClauseSet.of(rng.sample(clauses, len(clauses)))


def dimacs(rng: Random) -> Iterator[Family]:
    variables = range(1, rng.randint(2, 8))

    def literals(chosen: Sequence[int]) -> list[int]:
        return [rng.choice([-each, each]) for each in chosen]

    def problem(mutation: str, clauses: Sequence[Sequence[int]], flips: bool = False) -> Problem:
        lines = [" ".join(map(str, [*each, 0])) + "\n" for each in clauses]
        return Problem(mutation, "p.cnf", f"p cnf {len(variables)} {len(lines)}\n{''.join(lines)}", flips=flips)

    clauses = [literals(rng.choices(variables, k=rng.randint(2, 3))) for _ in range(rng.randint(1, 6) * len(variables))]
    rows = [row for row in product(*[(-i, i) for i in variables]) if all(set(row) & set(each) for each in clauses)]
    names = [0, *literals(rng.sample(variables, len(variables)))]
    twin = [[names[x] if x > 0 else -names[-x] for x in each] for each in rng.sample(clauses, len(clauses))]
    blocked = [*clauses, *[[-each for each in row] for row in rows]]
    problems = [problem("original", clauses), problem("renamed", twin)]
    yield Family(bool(rows), problems + [problem("solutions excluded", blocked, flips=True)] * bool(rows))
