from contextlib import suppress
from random import Random

import pytest

import hflz
from amounts import DEPTH, floor, rounds
from hflz.frontend import View
from hflz.logic import formulas as f
from hflz.logic.evaluate import evaluate
from hflz.logic.system import System, mentioned
from hflz.passes.inline import outermost_only
from hflz.passes.quantifiers import existentials, quantified_body
from hflz.passes.steps import Reduced
from hflz.tactics.approximate import approximations
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import _unused_parameters, simplify
from hflz_chc import terms
from hflz_chc.evidence import Rejected, Undecided
from random_formulas import random_system


def start(system):
    return Reduced.of(View("formula", system, proves=True, refutes=True))


def parsed(text):
    return start(hflz.parse("%HES\n" + text))


def inline_any(reduced, rng):
    system = reduced.system
    free = [
        e.name for e in system.equations if e.name not in outermost_only(system) and e.name not in mentioned(e.body)
    ]
    return reduced.then("inline", names=rng.sample(free, min(1, len(free))))


def specialise_any(reduced, rng):
    positions = {e.name: [i for i in range(len(e.params)) if rng.random() < 0.7] for e in reduced.system.equations}
    return reduced.then("specialise", positions=positions, limit=3000)


def specialise_the_dual(reduced, rng):
    """That has only μ, but an equation that leads no nest may as well be ν."""
    dual = reduced.then("dual")
    leaders = {name for nest in dual.system.nests() for name in nest.leaders}
    equations = [e._replace(greatest=e.name not in leaders) for e in dual.system.equations]
    return specialise_any(dual._replace(system=dual.system._replace(equations=tuple(equations))), rng)


def copy_any(reduced, rng):
    return reduced.then("copy", names=[e.name for e in reduced.system.equations if rng.random() < 0.7], limit=3000)


def carry_anything(reduced, rng):
    bodies = {"": reduced.system.goal, **{e.name: e.definition for e in reduced.system.equations}}
    bound = {(owner, v.name) for owner, body in bodies.items() for part in f.subformulas(body) for v in part.free}
    origins = [*sorted(bound), ("nowhere", "x")]
    variables = {e.name: [list(rng.choice(origins)) for _ in range(3)] for e in reduced.system.equations}
    return reduced.then("carry", variables=variables)


def ghosts_anywhere(reduced, rng):
    functions = {e.name: [i for i, p in enumerate(e.params) if isinstance(p, f.Var)] for e in reduced.system.equations}
    positions = {name: rng.sample(found, min(1, len(found))) for name, found in functions.items()}
    result = reduced.then("ghosts", positions=positions)
    erased = result.then("drop", positions={name: list(range(5 * len(found))) for name, found in positions.items()})
    assert [e.params for e in erased.system.equations] == [e.params for e in reduced.system.equations]
    return result


def witness_any(reduced, rng):
    found = existentials(reduced.system)
    pools = [["true", "false"] if each.variable.sort is terms.BOOL else ["0", "1", "2"] for each in found]
    return reduced.then("witness", witnesses=[rng.sample(pool, 2) for pool in pools])


def bound_by_constant(reduced, rng):
    """The evaluator cannot try every large counter, so each starts at exactly its bound."""
    offset = rng.randint(1, 4)
    bounded = reduced.then("bound", scale=0, offset=offset)

    def pinned(formula):
        inner = f.with_parts(formula, [pinned(part) for part in f.parts(formula)])
        if isinstance(inner, f.Quantifier) and inner.variable.name.startswith("fuel"):
            return f.app(f.lam([inner.variable], inner.body), [terms.num(offset)])
        return inner

    return bounded._replace(system=bounded.system.map_bodies(pinned))


STEPS = {
    "tidy": ({"modal": True}, lambda reduced, rng: reduced.then("tidy")),
    "dual": ({"modal": True}, lambda reduced, rng: reduced.then("dual")),
    "inline": ({}, inline_any),
    "drop": ({}, lambda reduced, rng: reduced.then("drop", positions=_unused_parameters(reduced.system))),
    "specialise": ({"least": False}, specialise_any),
    "specialise with mu": ({"least": False}, specialise_the_dual),
    "copy": ({"least": False}, copy_any),
    "ghosts": ({}, ghosts_anywhere),
    "carry": ({}, carry_anything),
    "product": ({"modal": True}, lambda reduced, rng: reduced.then("product")),
    "sequence": ({"least": False}, lambda reduced, rng: reduced.then("sequence")),
    "bound": ({}, bound_by_constant),
    "witness": ({}, witness_any),
    "relax": ({}, lambda reduced, rng: reduced.then("relax")),
    "simplify": ({"modal": True}, lambda reduced, rng: simplify(reduced)),
    "specialised": ({"least": False}, lambda reduced, rng: specialised(simplify(reduced))),
}


@pytest.mark.parametrize("name", STEPS)
def test_a_step_keeps_the_verdicts_that_it_claims(name, deep):
    settings, step = STEPS[name]
    rng = Random(name)
    compared = 0
    for _ in range(rounds(250)):
        system = random_system(rng, order=rng.choice([1, 2, 2, 3]), **settings)
        try:
            reduced = step(start(system), rng)
            before, after = evaluate(system), evaluate(reduced.system, steps=20_000)
        except Undecided:
            continue
        assert not reduced.system.goal.free
        assert all(each.body.free <= set(each.params) for each in reduced.system.equations)
        claimed = reduced.if_valid if after else reduced.if_invalid
        assert claimed in (None, before)
        compared += claimed is not None and bool(reduced.steps)
    assert compared >= floor(15)


def test_a_mu_and_a_nu_together_are_not_specialised():
    with pytest.raises(Rejected):
        parsed(r"S =v F 1. F x =v F x /\ G x. G x =u x = 0 \/ G (x - 2).").then("specialise", positions={}, limit=100)


def test_specialising_gives_up_on_a_term_that_doubles():
    chain = " ".join(rf"F{i} n p =v F{i + 1} n (\x. p (@div x 2) /\ p (@div x 3))." for i in range(12))
    reduced = parsed(rf"S =v ∀n. F0 n (\x. x > 1). {chain} F12 n p =v p n.")
    with pytest.raises(Undecided, match="too large"):
        reduced.then("specialise", positions={f"F{i}": [1] for i in range(13)}, limit=300)


def test_an_equation_that_decides_a_priority_is_not_inlined():
    reduced = parsed("S =v X. X =u Y. Y =v X.")
    with pytest.raises(Rejected):
        reduced.then("inline", names=["X"])
    assert evaluate(simplify(reduced).system) is False


@pytest.mark.parametrize(
    ("step", "choices"),
    [
        ("inline", {"names": ["F"]}),
        ("drop", {"positions": {"F": [0]}}),
        ("quantify", {"names": ["F"]}),
        ("sequence", {}),
        ("copy", {"names": ["F"], "limit": 100}),
        ("ghosts", {"positions": {"F": [0]}}),
        ("defunctionalise", {}),
    ],
)
def test_a_step_checks_its_side_conditions(step, choices):
    with pytest.raises(Rejected):
        parsed("S =v F 1. F x =u x = 0 \\/ F (x - 2).").then(step, **choices)


@pytest.mark.parametrize(
    ("definition", "call", "covered"),
    [
        ("Q x p =v p x /\\ Q (x + 1) p.", "Q 2", range(2, 9)),
        ("Q x p =v p x /\\ Q (x - 1) p.", "Q 2", range(-8, 3)),
        ("Q x p =v p x /\\ Q (x - 1) p /\\ Q (x + 1) p.", "Q 2", range(-8, 9)),
        ("Q x p =u p x \\/ Q (x + 1) p.", "Q 2", range(2, 9)),
        ("Q n p =v n > 0 /\\ (p n \\/ Q (n - 1) p).", "Q 3", range(1, 4)),
        ("Q n x p =v n > 0 /\\ (p x \\/ Q (n - 1) (x - 1) p \\/ Q (n - 1) (x + 1) p).", "Q 3 1", range(-1, 4)),
    ],
)
def test_a_quantifier_written_as_recursion_keeps_its_range(definition, call, covered):
    universal = "\\/" not in definition
    for point in range(-8, 9):
        quantifier = simplify(
            parsed(f"S =v {call} (\\z. z {'!=' if universal else '='} {point}). {definition}")
        ).system.goal
        if isinstance(quantifier, f.Quantifier):
            value = terms.substitute(quantifier.body.term, {quantifier.variable: terms.num(point)})
        else:
            value = quantifier.term
        assert (value is terms.boolean(not universal)) == (point in covered)


@pytest.mark.parametrize(
    "definition",
    [
        "Q x p =u p x /\\ Q (x + 1) p.",
        "Q x p =v p x \\/ Q (x + 1) p.",
        "Q x p =v p x /\\ Q (x + 2) p.",
        "Q x p =v x > 0 /\\ (p x \\/ Q (x + 1) p).",
        "Q x p =v p x /\\ Q (x + 1) (\\y. p (y + 1)).",
    ],
)
def test_other_recursion_is_no_quantifier(definition):
    assert quantified_body(parsed(f"S =v Q 1 (\\z. z > 0). {definition}").system.equations[0]) is None


def test_approximations_have_no_mu_and_no_exists():
    rng, recursive = Random(1), 0
    for _ in range(40):
        for approximation in approximations(simplify(start(random_system(rng))), 0):
            assert all(each.greatest for each in approximation.system.equations)
            assert not existentials(approximation.system)
            recursive += bool(approximation.system.equations)
    assert recursive >= 10


def test_a_continuation_is_not_copied_at_each_branch(deep):
    calls = "".join(f"Pick (\\x{i}. " for i in range(40))
    text = f"S =v {calls} Loop ({' + '.join(f'x{i}' for i in range(40))}) {')' * 40}."
    system = simplify(
        parsed(text + "Pick k =v ∀b. (b > 0 \\/ k 0) /\\ (b <= 0 \\/ k 1). Loop n =v n >= 0 /\\ Loop (2 * n).")
    ).system
    assert system.goal.size < 2000


def test_steps_work_at_any_depth(deep):
    x = terms.var("x")
    body = f.atom(terms.ge(x, terms.num(0)))
    for i in range(2 * DEPTH):
        body = f.junction(i % 2 == 0, [f.atom(terms.ge(x, terms.num(i))), f.forall([terms.var("y")], body)])
    reduced = start(System(f.app(f.lam([x], body), [terms.num(2 * DEPTH)]), ()))
    assert simplify(reduced.then("dual")).system.goal is f.FALSE


def test_random_counted_searches_keep_their_value_as_quantifiers(deep):
    rng, values = Random(3), []
    for _ in range(400):
        moves = rng.choice([[0], [1], [1, -1], [-1, 1]])
        calls = [f"Q (n - {rng.choice([1, 1, 1, 2])}) (x + ({move})) p" for move in moves]
        search = " \\/ ".join([rng.choice(["p x", "p n", "p (0 - x)"]), *calls])
        wanted = f"\\z. z {rng.choice(['=', '>', '<'])} ({rng.randint(-3, 3)})"
        goal = f"Q {rng.randint(0, 3)} ({rng.randint(-1, 1)}) ({wanted})"
        reduced = parsed(f"S =v {goal}. Q n x p ={rng.choice('uv')} n > 0 /\\ ({search}).")
        if quantified_body(reduced.system.equations[0]) is not None:
            values.append(evaluate(reduced.system))
            assert evaluate(reduced.then("quantify", names=["Q"]).then("inline", names=["Q"]).system) == values[-1]
    assert min(values.count(True), values.count(False)) >= 15


def test_an_instance_of_the_goal_implies_it(deep):
    rng, proved = Random(4), 0
    for _ in range(rounds(400)):
        system = random_system(rng, order=rng.choice([1, 2]))
        if isinstance(system.goal, f.Quantifier) and not system.goal.universal:
            value = rng.choice(["true", "false"] if system.goal.variable.sort is terms.BOOL else ["0", "1", "2"])
            reduced = start(system).then("instantiate", values=[value])
            assert reduced.if_invalid is None
            with suppress(Undecided):
                if evaluate(reduced.system):
                    assert evaluate(system)
                    proved += 1
    assert proved >= floor(5)
