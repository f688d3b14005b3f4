import json
from functools import cache
from random import Random

import pytest

from amounts import floor, rounds
from hflz.race.board import FileBoard
from hflz_chc import certificate, codec, terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import (
    ROUND,
    Covering,
    Derivation,
    Induction,
    Inference,
    Loop,
    Model,
    Rejected,
    Relation,
    Undecided,
    parameters,
    successors,
)
from hflz_chc.models.paths import forward_model, implied_model
from hflz_chc.models.projection import Shadows
from hflz_chc.models.search import models
from hflz_chc.smtlib.reader import read_script
from hflz_chc.support.source import Source
from hflz_horn.goal import HornGoal
from random_clauses import random_clauses, satisfiable_by_enumeration

pytestmark = pytest.mark.usefixtures("deep")


def script(text, ending=""):
    """Clauses written as `premises -> conclusion`, between semicolons."""
    declarations = "".join(
        f"(declare-fun {name} ({sorts}) Bool)"
        for name, sorts in [("P", "Int"), ("Q", "Int Int"), ("R", "Int Int"), ("S", "Int Int Int"), ("B", "Int Bool")]
    )
    rules = [rule.split("->") for rule in text.split(";")]
    binders = "((x Int) (y Int) (z Int) (u Int) (b Bool))"
    assertions = "\n".join(f"(assert (forall {binders} (=> (and true {body}) {head})))" for body, head in rules)
    return read_script(Source("test", declarations + assertions + ending))


def system(text):
    return script(text).clauses


def named(problem, name):
    return next(each for each in problem.predicates if each.name == name)


def checked(problem, engine, session=None):
    """The verdict and the evidence, after a trip through JSON."""
    data = json.dumps(codec.encode(problem, solving.solve(problem, engine, session or Session())))
    evidence = codec.decode(problem, json.loads(data))
    return certificate.check(problem, evidence), evidence


DEEP = {
    "counter": "-> (P 0); (P x) (< x 1000000) -> (P (+ x 1)); (P x) (>= x 1000000) -> false",
    "loops in a row": """-> (P 0); (P x) (< x 1000000) -> (P (+ x 1)); (P x) (>= x 1000000) -> (Q x 0);
        (Q x y) (> x 0) -> (Q (- x 1) (+ y 3)); (Q 0 y) -> (R y 0);
        (R x y) (> x 0) -> (R (- x 2) (+ y 1)); (R 0 1500000) -> false""",
    "phases": """-> (Q 0 500000); (Q x y) -> (Q (+ x 1) (ite (>= x 500000) (ite (>= x 800000) (- y 1) (+ y 2)) y));
        (Q 1000000 900000) -> false""",
    "a body of several clauses": """-> (Q 0 0); (Q x y) (< x 1000000) (= u (+ x 1)) -> (R u y);
        (R x y) (> z x) -> (S x y z); (S x y z) -> (Q x (+ y 2)); (Q x 2000000) -> false""",
    "a body through two loop heads": """-> (Q 0 0); (Q x y) (< y 0) -> (Q x (+ y 1)); (Q x y) -> (R (+ x 1) y);
        (R x y) (< x 0) -> (R (+ x 1) y); (R x y) -> (Q x (+ y 2)); (Q 1000000 y) -> false""",
    "a quadratic": """-> (Q 0 0); (Q x y) (< x 1000000) -> (Q (+ x 1) (+ y x));
        (Q x y) (>= x 1000000) (= y 499999500000) -> false""",
    "a quadratic guard": "-> (Q 0 0); (Q x y) (< y 500000000000) -> (Q (+ x 1) (+ y x)); (Q x y) (> x 999999) -> false",
    "a cubic": "-> (S 0 0 0); (S x y z) -> (S (+ x 1) (+ y x) (+ z y)); (S 1000000 y z) (> z y) -> false",
    "parity": "-> (Q 0 0); (Q x y) -> (Q (+ x 1) (ite (= (mod x 2) 0) (+ y 1) y)); (Q x 500000) -> false",
    "a flag": "-> (B 0 true); (B x b) -> (B (ite b (+ x 3) (- x 1)) (not b)); (B 1000000 true) -> false",
    "a swap": "-> (Q 0 5); (Q x y) -> (Q (+ y 1) x); (Q x y) (> x 1000000) -> false",
    "a choice": "-> (P 0); (P x) (<= x y (+ x 2)) -> (P y); (P 1000001) -> false",
    "two choices, then a loop": """-> (Q 0 0); (Q x y) -> (Q (+ x 1) y); (Q x y) -> (Q x (+ y 1));
        (Q 300000 400000) -> (P 0); (P x) -> (P (- x 1)); (P (- 100000)) -> false""",
    "an overwritten variable": "-> (Q 0 7); (Q x y) (distinct y (- 1)) -> (Q (+ x 1) x); (Q x 1000000) -> false",
    "a symbolic stride": "(<= 3 y 9) -> (Q 0 y); (Q x y) -> (Q (+ x y) y); (Q 7000007 7) -> false",
    "unread arguments": """-> (S 0 3 0); (S x y z) -> (S (+ x 1) (ite (> x 777) (+ y x) 0) (- 1 z));
        (S 1000000 y z) -> false""",
}

SAFE = {
    "lockstep": "-> (Q 0 0); (Q x y) -> (Q (+ x 1) (+ y 2)); (Q x y) (distinct y (* 2 x)) -> false",
    "parity": "-> (P 0); (P x) -> (P (+ x 2)); (P 1000001) -> false",
    "up and down": """-> (Q 0 1); (Q x y) -> (Q (+ x 1) (+ y 1)); (Q x y) -> (R x y);
        (R x y) (> x 0) -> (R (- x 1) (- y 1)); (R 0 y) (distinct y 1) -> false""",
    "phases": """-> (Q 0 5000); (Q x y) -> (Q (+ x 1) (ite (>= x 5000) (+ y 1) y));
        (Q 10000 y) (distinct y 10000) -> false""",
    "nested loops": """-> (Q 0 0); (Q x y) -> (S x y 0); (S x y z) -> (S (+ x 1) y (+ z 1));
        (S x y z) -> (Q x (+ y z)); (Q x y) (distinct x y) -> false""",
    "a sign": "-> (Q 0 1); (Q x y) -> (Q (+ x y) (+ y 1)); (Q x y) (< x 0) -> false",
}

ROTATION = "-> (S 1 2 3); (S x y z) -> (S y z x); (S 0 y z) -> false"


@pytest.mark.parametrize("name", DEEP)
def test_a_deep_counterexample_has_a_short_derivation(name):
    verdict, derivation = checked(system(DEEP[name]), "accelerate")
    assert verdict is False
    assert len(derivation.inferences) < 60
    assert sum(each.rounds for each in derivation.inferences if isinstance(each, Loop)) > 50_000


def test_a_short_loop_without_a_closed_form_is_unrolled():
    problem = system("-> (Q 0 1); (Q x y) -> (Q (+ x 1) (* 2 y)); (Q 90 y) -> false")
    assert checked(problem, "accelerate")[0] is False


@pytest.mark.parametrize("engine", ["trl"])
@pytest.mark.parametrize("name", SAFE)
def test_learned_relations_prove_safety(name, engine):
    verdict, evidence = checked(system(SAFE[name]), engine)
    assert verdict is True
    assert isinstance(evidence, Covering)


def test_induction_goes_as_deep_as_needed():
    verdict, evidence = checked(system(ROTATION), "kind")
    assert (verdict, evidence.depth) == (True, 3)


def test_induction_uses_shared_invariants():
    problem = system("-> (Q 0 1); (Q x y) -> (Q (+ x y) (+ y 1)); (Q x y) (< x 0) -> false")
    session = Session(board=FileBoard())
    reduced = solving.prepare(problem, "kind").problem
    (predicate,) = reduced.predicates
    session.share(reduced, {predicate: terms.le(terms.num(0), parameters(predicate)[1])})
    verdict, evidence = checked(problem, "kind", session)
    assert (verdict, evidence.depth) == (True, 1)


def test_induction_notices_that_every_path_ends():
    problem = system("-> (Q 0 0); (Q x y) (< x 5) -> (Q (+ x 1) (+ y x)); (Q x 11) -> false")
    assert checked(problem, "kind")[0] is True


@pytest.mark.parametrize("engine", ["kind", "trl"])
def test_steps_that_change_only_unread_arguments_do_not_count(engine):
    text = "-> (Q 0 0); (Q x y) -> (Q x (+ y 1)); (Q x y) -> (Q (- 1 x) y); (Q 2 y) -> false"
    assert checked(system(text), engine)[0] is True


@pytest.mark.parametrize(("engine", "bound"), [("kind", "(< x 0)"), ("trl", "(= x 7)"), ("accelerate", "(> x 999999)")])
def test_clauses_that_are_linear_after_inlining(engine, bound):
    text = f"-> (P 0); (= y (+ x 2)) -> (Q x y); (P x) (Q x y) -> (P y); (P x) {bound} -> false"
    assert checked(system(text), engine)[0] is (engine != "accelerate")


@pytest.mark.parametrize("engine", ["kind", "trl", "accelerate"])
def test_other_clauses_are_declined(engine):
    with pytest.raises(Undecided, match="not linear"):
        solving.solve(system("-> (P 1); (P x) (P y) -> (P (+ x y)); (P 0) -> false"), engine, Session())


def random_program(rng):
    """Guarded updates of two counters within 0..24, and the answer by exploring every state."""
    places = [terms.Predicate(f"L{i}", (terms.INT, terms.INT)) for i in range(rng.randint(1, 3))]
    x, y, num = terms.var("x"), terms.var("y"), terms.num

    def guard():
        bound = num(rng.randint(0, 24))
        return rng.choice(
            [terms.le(x, bound), terms.ge(y, bound), terms.le(x, y), terms.eq(terms.mod(x, num(2)), num(0))]
        )

    def update(own, other):
        moved = terms.add([own, num(rng.randint(-1, 2))])
        return rng.choice([moved, moved, moved, moved, other, terms.ite(guard(), moved, own)])

    clauses = [Clause((), terms.TRUE, terms.apply(places[0], [num(0), num(rng.randint(0, 3))]))]
    for source in [*places, *rng.choices(places, k=2)]:
        args = [update(x, y), update(y, x)]
        ranges = [terms.and_([terms.le(num(0), each), terms.le(each, num(24))]) for each in args]
        constraint = terms.and_([*ranges, rng.choice([terms.TRUE, guard()])])
        clauses.append(Clause((terms.apply(source, [x, y]),), constraint, terms.apply(rng.choice(places), args)))
    query = terms.eq(rng.choice([x, y]), num(rng.randint(5, 24)))
    clauses.append(Clause((terms.apply(rng.choice(places), [x, y]),), query, None))
    reached = [clauses[0].head]
    for atom in reached:
        for clause in clauses[1:] if atom is not None else ():
            if clause.body[0].predicate == atom.predicate:
                ground = clause.substitute(dict(zip([x, y], atom.args, strict=True)))
                if ground.constraint is terms.TRUE and ground.head not in reached:
                    reached.append(ground.head)
    return ClauseSet.of(clauses), None not in reached


@cache
def small():
    rng = Random(3)
    problems = [random_clauses(rng, linear=i % 4 > 0) for i in range(30)]
    found = [(each, satisfiable_by_enumeration(each)) for each in problems]
    assert {satisfiable for each, satisfiable in found if each.is_linear} == {True, False}
    return found


@cache
def programs():
    rng = Random(5)
    return [random_program(rng) for _ in range(rounds(24))]


@pytest.mark.parametrize("engine", ["kind", "trl"])
def test_an_engine_agrees_with_enumeration(engine):
    for problem, satisfiable in small():
        if problem.is_linear:
            assert checked(problem, engine)[0] == satisfiable


@pytest.mark.parametrize(("engine", "verdict"), [("kind", False), ("accelerate", False), ("trl", True)])
def test_an_engine_decides_random_programs(engine, verdict):
    problems = [problem for problem, satisfiable in programs() if satisfiable == verdict]
    assert len(problems) >= floor(6)
    assert all(checked(problem, engine)[0] == verdict for problem in problems)


def forged(rng, problem):
    def constraint(variables):
        integers = [each for each in variables if each.sort is terms.INT]
        atoms = [
            rng.choice([terms.le, terms.eq])(rng.choice(integers), rng.choice([*integers, terms.num(2)]))
            for _ in integers
        ]
        return rng.choice([terms.TRUE, terms.FALSE, *atoms])

    defined = [each for each in problem.predicates if rng.random() < 0.9]
    state = {p: [i for i in range(len(p.sorts)) if rng.random() < 0.8] for p in defined if rng.random() < 0.9}
    invariants = Model({p: terms.TRUE if rng.random() < 0.8 else constraint(parameters(p)) for p in defined})
    kept = {p: [(parameters(p)[i], successors(p)[i]) for i in state[p]] for p in state}
    if rng.random() < 0.5:
        return Induction(invariants, state, {p: constraint([x for x, _ in kept[p]]) for p in state}, rng.randint(0, 3))
    relations = [Relation(p, constraint([v for pair in kept[p] for v in pair]), (rng.randint(1, 3),)) for p in state]
    return Covering(invariants, state, relations, rng.randint(0, 4))


def test_every_accepted_proof_about_paths_implies_a_model():
    rng, kinds, exact = Random(6), [], 0
    for problem, satisfiable in small():
        for proof in [forged(rng, problem) for _ in range(10 if satisfiable else 0)]:
            try:
                certificate.check(problem, proof)
            except Rejected:
                continue
            assert certificate.check(problem, implied_model(problem, proof))
            kinds.append(type(proof))
            forward = forward_model(problem, proof, shadows := Shadows())
            exact += shadows.are_exact and certificate.check(problem, forward)
    assert kinds.count(Induction) > 5 < kinds.count(Covering) and exact > 5


def test_no_proof_of_unsatisfiable_clauses_is_accepted():
    rng = Random(4)
    for problem, satisfiable in [*small(), *programs()]:
        for _ in range(rounds(0 if satisfiable else 20)):
            with pytest.raises(Rejected):
                certificate.check(problem, forged(rng, problem))


@pytest.mark.parametrize(
    ("engine", "safe", "unsafe"),
    [
        ("kind", ROTATION, ROTATION.replace("1 2 3", "1 2 0")),
        ("kind", ROTATION, ROTATION.replace("y z x", "y z (- x 1)")),
        ("kind", ROTATION, ROTATION + "; (> x 0) -> false"),
        ("trl", SAFE["parity"], SAFE["parity"].replace("1000001", "1000000")),
        ("trl", SAFE["parity"], SAFE["parity"] + "; (P 500) -> (P 7)"),
        ("trl", SAFE["parity"], SAFE["parity"] + "; (P x) (P y) (< x y) -> (P (+ x y 1))"),
    ],
)
def test_a_proof_holds_for_its_own_clauses_only(engine, safe, unsafe):
    _, proof = checked(system(safe), engine)
    for depth in range(-1, 6):
        with pytest.raises(Rejected):
            certificate.check(system(unsafe), proof._replace(depth=depth))


def test_a_relation_must_shorten_the_path_that_it_forbids():
    problem = system(DEEP["counter"])
    p = named(problem, "P")
    successor = terms.eq(successors(p)[0], terms.add([parameters(p)[0], terms.num(1)]))
    for formula, span in (successor, 1), (terms.eq(*parameters(p), *successors(p)), 0), (terms.TRUE, 2):
        with pytest.raises(Rejected):
            certificate.check(problem, Covering(Model({p: terms.TRUE}), {p: [0]}, [Relation(p, formula, (span,))], 2))


def test_two_states_in_a_step_are_found_through_undefined_predicates():
    problem = system("-> (P 0); -> (P 1); (P x) -> (Q x x); (P x) (Q y y) (< x y) -> false")
    p = named(problem, "P")
    with pytest.raises(Rejected, match="two states"):
        certificate.check(problem, Induction(Model({p: terms.TRUE}), {p: [0]}, {p: terms.TRUE}, 0))


def test_forgetting_an_argument_does_not_hide_its_changes():
    problem = system(DEEP["counter"])
    p = named(problem, "P")
    with pytest.raises(Rejected):
        certificate.check(problem, Covering(Model({p: terms.TRUE}), {p: []}, [], 1))


def counting(rounds=100, **changes):
    x = terms.var("x")
    loop = Loop(0, rounds, (ROUND,), [Inference(1, {x: ROUND}, (0,))])._replace(**changes)
    return Derivation([Inference(0, {}, ()), loop, Inference(2, {x: terms.num(rounds)}, (1,))])


COUNTING = "-> (P 0); (P x) {} -> (P (+ x 1)); (P x) (distinct x 0) (>= (* x x) 10000) -> false"


@pytest.mark.parametrize("guard", ["(distinct x 0)", "(distinct x 57)", "(< x 99)", "(< (div 5 (- x 50)) 9)"])
def test_every_round_of_a_loop_is_checked(guard):
    assert certificate.check(system(COUNTING.format("(< x 100)")), counting()) is False
    with pytest.raises(Rejected):
        certificate.check(system(COUNTING.format(guard)), counting())


def test_a_damaged_loop_is_rejected():
    x, late = terms.var("x"), terms.add([ROUND, terms.num(100)])
    damaged = [
        counting(-100),
        counting(body=[]),
        counting(premise=1),
        counting(premise=-1),
        counting(closed_form=()),
        counting(closed_form=(terms.TRUE,)),
        counting(body=[Inference(1, {x: ROUND}, (1,))]),
        counting(body=[Inference(1, {x: terms.num(0)}, (0,))]),
        counting(body=[Inference(2, {x: ROUND}, (0,))]),
        Derivation([Inference(0, {}, ()), Loop(0, 0, (late,), []), Inference(2, {x: terms.num(100)}, (1,))]),
        Derivation(counting().inferences[:2]),
    ]
    for derivation in damaged:
        with pytest.raises(Rejected):
            certificate.check(system(COUNTING.format("(< x 50)")), derivation)


def test_a_loop_is_explained_by_one_round():
    goal = HornGoal(script(COUNTING.format("")))
    assert next(goal.explanations(False, counting())) == [
        "1. (P 0)  by line 1",
        "2. (P 100)  by 100 rounds of a loop from 1",
        "  2.0. (P i)  after i rounds",
        "  2.1. (P (+ i 1))  by line 2 from 2.0",
        "3. false  by line 3 from 2",
    ]


@pytest.mark.parametrize(("engine", "text"), [("kind", ROTATION), ("trl", SAFE["phases"])])
def test_a_proof_is_turned_into_a_model(engine, text):
    _, proof = checked(system(text), engine)
    assert certificate.check(system(text), next(models(system(text), proof)))
    lines = next(HornGoal(script(text)).explanations(True, proof))
    assert sum("define-fun" in line for line in lines) == len(system(text).predicates)
