"""A step does the same whatever things are called, even if they have the names that it would invent."""

from random import Random

import pytest

import hflz
from amounts import floor, rounds
from hflz.backends.catalog import named
from hflz.certificate.checker import about_formula, check
from hflz.frontend.loading import FormulaGoal
from hflz.logic import formulas as f
from hflz.logic.evaluate import evaluate
from hflz.logic.reduction import substitute_term
from hflz.logic.system import Equation, System
from hflz.passes.rank import data, least_nests
from hflz.passes.steps import Reduced
from hflz_chc import terms
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.smtlib.printer import print_term
from random_formulas import random_system

pytestmark = pytest.mark.usefixtures("deep")

VARIABLES = "xyzwbcdepqrsFGHK"
INVENTED = [
    "own own_1 a a_1 a_2 own_2 a_3 own_3 own_4 a_4 a_5 a_6 F F_1 F_2 F_1_1",
    "a a_1 own own_1 own_2 a_2 a_3 own_3 own_4 a_4 a_5 a_6 Apply Apply_1 Apply_2 F",
    "h h_1 h_2 h_3 h_4 h_5 h_6 h_7 h_8 h_9 h_10 h_11 F F_F F_1 F_F_1",
    "p_depth p_total q_depth p_seed b c d e p q r s F_1 F F_2 F_1_F",
]


def start(system):
    return Reduced.of(FormulaGoal(system).views()[0])


def renamed(system, names):
    def variable(old):
        return f.variable(names[old.name], f.type_of(old))

    def rename(old):
        match old:
            case terms.Term():
                return substitute_term(old, {each: variable(each) for each in terms.free_variables(old)})
            case f.Atom(term):
                return f.atom(rename(term))
            case f.Var():
                return variable(old)
            case f.Ref(name):
                return f.ref(names[name], old.type)
            case f.App(head, args):
                return f.app(rename(head), [rename(each) for each in args])
            case f.Lambda(params, body):
                return f.lam([variable(each) for each in params], rename(body))
            case f.Quantifier(universal, bound, body):
                return f.quantify(universal, [variable(bound)], rename(body))
        return f.with_parts(old, [rename(each) for each in f.parts(old)])

    equations = [
        Equation(names[each.name], each.greatest, tuple(map(variable, each.params)), rename(each.body))
        for each in system.equations
    ]
    return System(rename(system.goal), tuple(equations), system.lts)


def ranking(system, rng):
    params = {each.name: data(each.params) for each in system.equations}

    def component(name):
        summands = [terms.scale(rng.choice([-1, 1]), x) for x in params[name] if x.sort is terms.INT]
        return print_term(terms.add([terms.num(rng.randint(0, 3)), *summands]), variables=params[name])

    return {"rankings": [{name: [component(name)] for name in nest.members} for nest in least_nests(system)]}


def folding(system, rng):
    candidates = [each for each in system.equations if len(data(each.params)) == len(each.params)]
    parts, conjunctive = rng.choices(candidates or system.equations, k=rng.choice([1, 1, 2])), rng.random() < 0.5
    return {
        "parts": [each.name for each in parts],
        "unfoldings": [1] * len(parts),
        "conjunctive": conjunctive,
        "greatest": not conjunctive and rng.random() < 0.5,
        "hidden": [rng.choice([None, i]) for each in parts for i in range(len(each.params))] * conjunctive,
    }


def copying(system, rng):
    return {"names": [each.name for each in system.equations if rng.random() < 0.8], "limit": 500}


def describing(system, _):
    functions = {e.name: [i for i, p in enumerate(e.params) if isinstance(p, f.Var)] for e in system.equations}
    return {"positions": {name: found[:1] for name, found in functions.items()}}


@pytest.mark.parametrize(
    ("step", "choose", "least"),
    [("rank", ranking, True), ("fold", folding, True), ("copy", copying, False), ("ghosts", describing, True)],
)
def test_names_do_not_change_what_a_step_proves(step, choose, least):
    rng, compared = Random(step), 0
    for seed in range(rounds(120)):
        system = random_system(rng, order=rng.choice([1, 1, 2]), least=least)
        twin = renamed(system, dict(zip(VARIABLES, rng.choice(INVENTED).split(), strict=True)))
        try:
            plain, clashing = (start(each).then(step, **choose(each, Random(seed))) for each in (system, twin))
            before, expected, found = (evaluate(x, steps=10_000) for x in (system, plain.system, clashing.system))
        except (Rejected, Undecided):
            continue
        assert found == expected
        assert (clashing.if_valid if found else clashing.if_invalid) in (None, before)
        assert len({each.name for each in clashing.system.equations}) == len(clashing.system.equations)
        compared += bool(clashing.steps)
    assert compared >= floor(15)


@pytest.mark.parametrize(
    "text",
    [
        "S =v X 3. X x =u ∃own. own = 4 /\\ X (own - 1).",
        "S =v X 3 3. X x y =u x <= 0 \\/ (\\a. A (X a) (x - 1)) x. A p y =v p y.",
    ],
)
@pytest.mark.parametrize("component", ["x", "(ite (exists ((own Int)) (and (= own x) (> own 2))) x 0)"])
def test_a_ranking_is_not_captured(text, component):
    assert not evaluate(start(hflz.parse("%HES\n" + text)).then("rank", rankings=[{"X": [component]}]).system)


@pytest.mark.parametrize(
    ("text", "hidden"),
    [("G y =v A y /\\ (∃y. y = 1)", []), ("G h =v ∃r. A r /\\ r = h", [0])],
)
def test_a_fold_captures_no_variable(text, hidden):
    reduced = start(hflz.parse(f"%HES\nS =v G 0. {text}. A x =u x = 1."))
    assert not evaluate(reduced.then("fold", parts=["A"], unfoldings=[1], conjunctive=True, hidden=hidden).system)


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("S =v Apply (\\a. a = 1) 1. Apply a a_1 =v a a_1.", True),
        ("S =v Apply (\\a. a = 1) 2. Apply a a_1 =v a a_1.", False),
        ("S =v F 1 (\\k. F 2 (\\j. k 1 /\\ j 2)). F x c =v c (\\y. y = x).", True),
        ("S =v F 1 (\\k. F 2 (\\j. k 2 /\\ j 2)). F x c =v c (\\y. y = x).", False),
        ("S =v (\\x. A (\\x x. x = 2) x) 1. A p x =v p x 2.", True),
        ("S =v (\\x. A (\\x x. x = 1) x) 1. A p x =v p x 2.", False),
        ("S =v ∀(r : real). A (\\(s : real). s <= r) r. A p (r : real) =v p (r - 0.5).", True),
        ("S =v ∀(r : real). A (\\(s : real). s <= r) r. A p (r : real) =v p (r + 0.5).", False),
        ("S =v ∀(v : t). A (@is c v) (@is d v). A p q =v p \\/ q. @data t = c | d.", True),
        ("S =v ∀(v : t). A (@is c v) (@is c v). A p q =v p \\/ q. @data t = c | d.", False),
    ],
)
def test_closures_as_data_are_not_confused_with_what_the_formula_has(text, valid):
    system = hflz.parse("%HES\n" + text)
    evidence = named("chc").solve(start(system).then("defunctionalise"), "spacer", Session())
    assert check(FormulaGoal(system), evidence).holds is valid


def test_an_instance_has_no_free_variable():
    goal = FormulaGoal(hflz.parse("%HES\nS =v ∃x. ∃y. x < y /\\ y < x."))
    evidence = about_formula(start(goal.views()[0].system), "chc", {"model": {}})
    for values in ["y"], ["0", "x"], ["(! 0 :named n)", "n"]:
        with pytest.raises(Rejected, match="cannot be read"):
            check(goal, {**evidence, "steps": [{"step": "instantiate", "values": values}]})
