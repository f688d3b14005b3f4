"""Backward reachability, guided by runs."""

from random import Random

import pytest

from clauses.test_engines import clauses, decide
from clauses.test_explore import ring
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.backward.samples import Sample, Samples
from hflz_chc.evidence import Undecided, parameters
from hflz_chc.passes.branches import cases
from hflz_chc.passes.guards import join_guards
from hflz_chc.queries import ask_z3
from hflz_chc.terms import INT, Predicate, and_, conjuncts, eq, le, not_, num


def system(variables, initial, steps, bad, sort="Real"):
    """Each step is a guard and new values. It may read `any`, and keeps the variables that it does not name."""
    names = variables.split()
    bound = " ".join(f"({name} {sort})" for name in [*names, *[f"{name}2" for name in names], "any"])
    cases = [
        f"(and {guard} {' '.join(f'(= {name}2 {new.get(name, name)})' for name in names)})" for guard, new in steps
    ]
    return clauses(f"""(declare-fun S ({f"{sort} " * len(names)}) Bool)
        (assert (forall ({bound}) (=> {initial} (S {variables}))))
        (assert (forall ({bound}) (=> (and (S {variables}) (or {" ".join(cases)})) (S {"2 ".join(names)}2))))
        (assert (forall ({bound}) (=> (and (S {variables}) {bad}) false)))""")


def fischer(processes, wait):
    """Mutual exclusion by timing: each claims the lock within 1.5, and enters if it still has it after the wait."""
    numbers = range(1, processes + 1)
    deadlines = " ".join(f"(or (distinct at{i}_ 1) (<= (+ c{i}_ any) 1.5))" for i in numbers)
    steps = [(f"(> any 0) {deadlines}", {f"c{i}_": f"(+ c{i}_ any)" for i in numbers})]
    for i in numbers:
        at, clock = f"at{i}_", f"c{i}_"
        steps += [
            (f"(or (= {at} 0) (= {at} 2)) (= lock 0)", {at: 1, clock: 0}),
            (f"(= {at} 1)", {at: 2, clock: 0, "lock": i}),
            (f"(= {at} 2) (>= {clock} {wait}) (= lock {i})", {at: 3}),
            (f"(= {at} 3)", {at: 0, "lock": 0}),
        ]
    variables = " ".join(f"at{i}_ c{i}_" for i in numbers) + " lock"
    return system(variables, f"(= 0 {variables})", steps, "(= at1_ at2_ 3)")


@pytest.mark.parametrize(("wait", "holds"), [(1.6, True), (1.5, False)])
def test_mutual_exclusion_by_clocks(wait, holds, deep):
    assert decide(fischer(2, wait), "backward") is holds


@pytest.mark.parametrize(("sort", "gain"), [("Real", 12), ("Int", 11)])
def test_a_relation_that_differs_in_each_control_state(sort, gain, deep):
    assert decide(ring(sort, 12, gain), "backward") is (gain == 12)


def test_a_failure_that_chance_does_not_find(deep):
    steps = [("(= (* 7 any) (+ (* 2 x) 1001))", {"x": "any", "n": "(+ n 1)"})]
    assert decide(system("x n", "(= n 0)", steps, "(= n 2) (= (* 3 x) 123457)"), "backward") is False


def test_products_are_refused(deep):
    with pytest.raises(Undecided, match="linear arithmetic"):
        decide(system("x", "(= x 2)", [("true", {"x": "(* x x)"})], "(< x 0)"), "backward")


def test_the_value_of_a_counter_becomes_a_range():
    predicate = Predicate("P", (INT, INT))
    samples, (counter, cell) = Samples(predicate), parameters(predicate)
    for i in range(10):
        samples.add(Sample(predicate, (i, int(i > 2)), None, 1))
    cube = [le(num(0), counter), eq(counter, num(8)), eq(cell, num(0))]
    assert set(samples.widened(samples.fewest(cube))) == {le(num(3), counter), eq(cell, num(0))}


def random_system(random):
    def term():
        x, y = random.sample(["x", "y", "z", "any"], 2)
        return random.choice([x, x, "0", "1.5", f"(+ {x} 1)", f"(- {x} {y})", f"(/ {x} 2)", f"(ite (< {x} 1) {y} 2)"])

    def test():
        return f"({random.choice(['<', '<=', '=', 'distinct'])} {term()} {term()})"

    moves = [(f"(<= 0 any 2) {test()}", {random.choice("xyz"): term(), "n": "(+ n 1)"}) for _ in range(3)]
    return system("x y z n", "(and (= 0 x y n) (<= 0 z 1))", moves, f"(< n 4) {test()} {test()}")


def test_random_systems_over_the_reals_get_the_answer_of_spacer(deep):
    random = Random(0)
    problems = [random_system(random) for _ in range(8)]
    answers = [decide(each, "backward") for each in problems]
    assert answers == [decide(each, "spacer") for each in problems]
    assert set(answers) == {True, False}


@pytest.mark.parametrize(
    ("guarded", "left"),
    [
        ("(=> (and c (> x 0)) (= y (+ x 1))) (or (and c (> x 0)) (= y x))", 0),
        ("(=> c (and (=> (< x 0) (= y 1)) (=> (>= x 0) (= y 2)))) (or c (= y x))", 0),
        ("(=> c (= y 1)) (=> (and (not c) (> x 0)) (= y 2))", 2),
        ("(=> (> y 0) (= y 1)) (=> (<= y 0) (= y x))", 2),
    ],
)
def test_guarded_equations_become_an_assignment(guarded, left):
    [clause] = clauses(f"""(declare-fun P (Int Bool) Bool)
        (assert (forall ((x Int) (y Int) (c Bool)) (=> (and (P x c) {guarded}) (P y c))))""").clauses
    joined = join_guards(clause)
    assert len(conjuncts(joined.constraint)) == left
    meaning = and_([joined.constraint, eq(clause.head.args[0], joined.head.args[0])])
    assert not ask_z3([not_(eq(clause.constraint, meaning))])


@pytest.mark.parametrize(("wait", "holds"), [(1.6, True), (1.5, False)])
def test_clauses_that_lead_from_the_failure_are_turned_round(wait, holds, deep):
    steps = [case for each in fischer(3, wait).clauses for case in cases(each)]
    turned = [Clause((head,) if head else (), test, body[0] if body else None) for body, test, head in steps]
    assert decide(ClauseSet.of(turned), "backward-whole") is holds


def test_cubes_that_differ_in_their_constants_become_one(deep):
    steps = [
        step
        for at, mine in (("p_", "a_"), ("q_", "b_"))
        for step in [
            (f"(= {at} 0)", {at: 1, mine: "issued", "issued": "(+ issued 1)"}),
            (f"(= {at} 1) (= {mine} served)", {at: 2}),
            (f"(= {at} 2)", {at: 0, "served": "(+ served 1)"}),
        ]
    ]
    names = "p_ q_ a_ b_ issued served"
    assert decide(system(names, f"(= 0 {names})", steps, "(= p_ q_ 2)", "Int"), "backward") is True
