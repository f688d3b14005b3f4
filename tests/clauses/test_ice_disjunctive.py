from functools import cache
from itertools import product
from random import Random

import pytest

from hflz_chc import disjunctive
from hflz_chc import terms as t
from hflz_chc.disjunctive import DisjunctiveClause
from hflz_chc.engines.ice.labels import NoModel
from hflz_chc.engines.ice.learning import ice_disjunctive
from hflz_chc.evidence import Model, Rejected, parameters
from hflz_chc.queries import ask_z3

X, Y = t.var("x"), t.var("y")
DOMAIN = [t.num(value) for value in range(3)]
P, Q, R = PREDICATES = [t.Predicate(name, (t.INT,)) for name in "PQR"]


def random_clause(rng):
    def atoms(counts):
        return tuple(t.apply(rng.choice(PREDICATES), [rng.choice([X, Y, *DOMAIN])]) for _ in range(rng.choice(counts)))

    test = rng.choice([t.eq, t.le, t.lt])(X, rng.choice([Y, *DOMAIN]))
    ranges = [t.and_([t.le(DOMAIN[0], each), t.le(each, DOMAIN[-1])]) for each in (X, Y)]
    heads = atoms([0, 0, 1, 2, 2, 3])
    return DisjunctiveClause(atoms([0, 0, 1] if heads else [1, 1, 2]), t.and_([*ranges, test]), heads)


def satisfiable_by_enumeration(clauses):
    ground = [
        [{t.substitute(atom, point) for atom in atoms} for atoms in (clause.body, clause.heads)]
        for clause in clauses
        for point in [{X: x, Y: y} for x, y in product(DOMAIN, DOMAIN)]
        if t.substitute(clause.constraint, point) is t.TRUE
    ]
    models = [set()]
    for predicate, value in product(PREDICATES, DOMAIN):
        models += [model | {t.apply(predicate, [value])} for model in models]
    return any(all(not body <= model or heads & model for body, heads in ground) for model in models)


@cache
def labelled():
    rng = Random(0)
    problems = [[random_clause(rng) for _ in range(rng.randint(5, 12))] for _ in range(80)]
    answers = list(map(satisfiable_by_enumeration, problems))
    assert min(answers.count(True), answers.count(False)) >= 10
    return list(zip(problems, answers, strict=True))


def test_the_learner_agrees_with_enumeration(deep):
    assert 15 <= sum(satisfiable for _, satisfiable in labelled()) <= 65
    for clauses, satisfiable in labelled():
        if satisfiable:
            disjunctive.check(clauses, ice_disjunctive(clauses, 0), ask_z3)
        else:
            with pytest.raises(NoModel):
                ice_disjunctive(clauses, 0)


def test_no_model_of_unsatisfiable_clauses_is_accepted(deep):
    rng, (x,) = Random(1), parameters(P)
    for clauses, satisfiable in labelled():
        for _ in range(0 if satisfiable else 4):
            definitions = {each: t.or_(t.eq(x, v) for v in DOMAIN if rng.random() < 0.5) for each in PREDICATES}
            with pytest.raises(Rejected):
                disjunctive.check(clauses, Model(definitions), ask_z3)


SIGNS = [
    DisjunctiveClause((), t.TRUE, (t.apply(P, [X]), t.apply(Q, [X]))),
    DisjunctiveClause((t.apply(P, [X]),), t.lt(X, t.num(0)), ()),
    DisjunctiveClause((t.apply(Q, [X]),), t.gt(X, t.num(0)), ()),
]


def test_the_head_that_holds_may_depend_on_the_values(deep):
    disjunctive.check(SIGNS, ice_disjunctive(SIGNS, 0), ask_z3)
    with pytest.raises(Rejected):
        disjunctive.check(SIGNS, Model({}), ask_z3)


def test_a_wrong_or_partial_model_is_rejected():
    (x,), zero = parameters(P), t.num(0)
    disjunctive.check(SIGNS, Model({P: t.ge(x, zero), Q: t.lt(x, zero)}), ask_z3)
    for definitions in (
        {P: t.gt(x, zero), Q: t.lt(x, zero)},
        {P: t.TRUE, Q: t.FALSE},
        {P: t.ge(x, zero)},
        {P: t.ge(X, zero), Q: t.lt(X, zero)},
        {P: t.ge(x, zero), Q: t.not_(t.apply(P, [x]))},
    ):
        with pytest.raises(Rejected):
            disjunctive.check(SIGNS, Model(definitions), ask_z3)
