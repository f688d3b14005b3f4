import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

import hflz
from amounts import floor, rounds
from hflz.backends.pure import counterexample, decide, describe
from hflz.backends.pure.evaluation import Evaluator
from hflz.certificate.pure import check_pure, is_pure
from hflz.certificate.refutation import check_refutation
from hflz.logic import formulas as f
from hflz.logic.dual import dual
from hflz.logic.evaluate import evaluate
from hflz.logic.system import Equation, Lts, System
from hflz.logic.types import PROP, predicate_type
from hflz.syntax.reader import read_system
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.support.source import Source

REFUSALS = (Rejected, LookupError, TypeError, ValueError)
UNARY = predicate_type([PROP])
BINARY = predicate_type([PROP, PROP])
SECOND = predicate_type([UNARY, PROP])
TYPES = [PROP, UNARY, UNARY, BINARY, SECOND, SECOND, predicate_type([SECOND, UNARY, PROP])]


def read(text):
    return read_system(Source("test", text))


def random_pure(rng, modal=True, least=True, types=TYPES):
    refs = [f.ref(f"F{i}", rng.choice(types)) for i in range(rng.randint(2, 5))]

    def variables(type):
        return [f.variable(name, each) for name, each in zip(rng.sample("pqrs", 3), type.params, strict=False)]

    def formula(type, scope, depth):
        suffix = len(type.params)
        heads = [each for each in [*refs, *scope, *scope] if not suffix or each.type.params[-suffix:] == type.params]
        if depth <= 0:
            heads = [each for each in heads if each.type is type]
        if heads and rng.random() < (0.45 if depth > 0 and not suffix else 0.75):
            head = rng.choice(heads)
            given = head.type.params[: len(head.type.params) - suffix]
            return f.app(head, [formula(each, scope, depth - 1) for each in given])
        if suffix:
            params = variables(type)
            return f.lam(params, formula(PROP, [*scope, *params], depth - 1))
        if depth <= 0:
            return rng.choice([f.TRUE, f.FALSE])
        if rng.random() < 0.1:
            return f.app(formula(UNARY, scope, depth), [formula(PROP, scope, depth - 1)])
        if modal and rng.random() < 0.5:
            return f.modal(rng.random() < 0.5, rng.choice("ab"), formula(PROP, scope, depth - rng.randint(0, 1)))
        return f.junction(rng.random() < 0.5, [formula(PROP, scope, depth - 1) for _ in range(2)])

    equations = []
    for each in refs:
        params = variables(each.type)
        equations.append(Equation(each.name, not least or rng.random() < 0.5, tuple(params), formula(PROP, params, 3)))
    states = [f"q{i}" for i in range(rng.randint(1, 3) if modal else 0)]
    edges = [(source, action, target) for source in states for action in "ab" for target in states]
    goal = f.app(refs[0], [formula(each, [], 2) for each in refs[0].type.params])
    return System(goal, tuple(equations), Lts("q0", tuple(edge for edge in edges if rng.random() < 0.45)))


def certified(system, side="formula"):
    valid, data = decide(system, side)
    data = json.loads(json.dumps(data))
    check_pure(system if valid else dual(system), data)
    return valid, data


def test_verdicts_agree_with_the_reference_and_are_certified():
    compared = alternating = 0
    for seed in range(rounds(400)):
        system = random_pure(Random(seed))
        valid, data = certified(system)
        assert certified(system, "dual")[0] == valid
        assert certified(dual(system))[0] != valid
        with pytest.raises(REFUSALS):
            check_pure(dual(system) if valid else system, data)
        with suppress(Undecided):
            assert evaluate(system, steps=5000) == valid, seed
            compared += 1
            alternating += system.alternation_depth > 1
    assert compared > floor(300)
    assert alternating > floor(60)


def test_a_game_agrees_with_nested_iteration():
    verdicts = []
    for seed in range(500):
        system = random_pure(Random(seed), types=[PROP])
        with suppress(Undecided):
            verdicts.append(certified(system, "game")[0])
            assert verdicts[-1] == decide(system)[0], seed
    assert min(verdicts.count(True), verdicts.count(False)) > 100


def test_deep_alternation_is_decided_as_a_game(file):
    rng, lines = Random(1), ["%HES S =_\\nu X199;"]
    for i in range(200):
        body = rng.choice([" \\lor ", " \\land "]).join(f"X{(i + j) % 200}" for j in rng.sample(range(1, 200), 3))
        lines.append(f"X{i} =_\\{'nu' if i % 2 else 'mu'} {body};")
    result = hflz.solve(file("\n".join(lines), "game.hes"))
    assert result.verdict != "unknown"
    assert "game" in result.strategy


def test_a_strategy_proves_no_invalid_neighbour():
    """The neighbours have the same shape, so only the rules of the checker stand in the way."""
    refused = 0
    for seed in range(400):
        rng = Random(seed)
        system = random_pure(rng)
        valid, data = decide(system)
        system = system if valid else dual(system)
        least = tuple(each._replace(greatest=each.greatest and rng.random() < 0.5) for each in system.equations)
        moved = tuple((source, rng.choice("ab"), target) for source, _, target in system.lts.transitions)
        for neighbour in system._replace(equations=least), system._replace(lts=Lts("q0", moved)):
            if not decide(neighbour)[0]:
                refused += 1
                with pytest.raises(REFUSALS):
                    check_pure(neighbour, data)
                for _ in range(20):
                    with pytest.raises(REFUSALS):
                        check_pure(neighbour, damaged(rng, data))
    assert refused > 50


def damaged(rng, data):
    copy = json.loads(json.dumps(data))
    lists = [copy["tables"], copy["claims"]]
    for each in lists:
        lists += [item for item in each if isinstance(item, list)]
    for each in rng.choices([each for each in lists if each], k=rng.randint(1, 2)):
        if each:
            position = rng.randrange(len(each))
            each[position : position + 1] = rng.choice([[], [-1], [0], [1], [rng.randrange(8)], [None], [[]]])
    return copy


LOOP = "%HES X =_\\{} <a>X; %LTS q a -> q."


def test_a_cycle_must_be_led_by_a_greatest_fixpoint():
    valid, data = certified(read(LOOP.format("nu")))
    assert valid
    with pytest.raises(Rejected, match="for ever"):
        check_pure(read(LOOP.format("mu")), data)


def test_a_cycle_cannot_hide_behind_a_negative_position():
    data = {"tables": [], "claims": [[1, [], 1, [[1]], []], [0, [], 1, [[-1, 0]], []]]}
    with pytest.raises(Rejected, match="natural"):
        check_pure(read(LOOP.format("mu")), data)


@pytest.mark.parametrize(("outer", "inner", "expected"), [("nu", "mu", True), ("mu", "nu", False)])
def test_an_equation_that_is_passed_counts_as_unfolded(outer, inner, expected):
    text = f"%HES S = X \\true; X =_\\{outer} \\lambda p. Y X p; Y =_\\{inner} \\lambda f. \\lambda p. <a>(f p);"
    assert certified(read(text + "%LTS q a -> q."))[0] == expected


def test_counterexamples_are_refuting_unfoldings():
    refuted = 0
    for seed in range(500):
        system = random_pure(Random(seed), modal=False, least=False)
        if decide(system)[0]:
            with pytest.raises(Undecided):
                counterexample(system)
        else:
            check_refutation(system, counterexample(system), lambda terms: terms != [f.FALSE.term])
            refuted += 1
    assert refuted > 80


def tower(length, last):
    chain = "".join(f"F{i} f x =v F{i + 1} (F{i + 1} f) x.\n" for i in range(length))
    return f"%HES\nS =v F0 (\\x. x) {last}.\n{chain}F{length} f x =v f (f x)."


def test_a_tower_is_decided_but_not_unfolded(deep):
    assert certified(read(tower(1000, "true")))[0]
    system = read(tower(40, "false"))
    assert not certified(system)[0]
    with pytest.raises(Undecided, match="too long"):
        counterexample(system)


def two_way(length):
    """The values spread against the order in which the equations are first called."""
    steps = "".join(f"F{i} =_\\mu <a>F{i - 1} \\lor <b>F{i + 1};" for i in range(1, length))
    ends = f"F0 =_\\mu <c>\\true \\lor <b>F1; F{length} =_\\mu S;"
    return f"%HES S =_\\nu <c>S \\land F0; {steps} {ends} %LTS p a -> q. q a -> p. p c -> p. p b -> r."


def continuations(length):
    steps = "".join(f"F{i} k =v F{i + 1} (\\g. k (\\x. g x)).\n" for i in range(length))
    return f"%HES\nS =v F0 (\\g. g true).\n{steps}F{length} k =v k (\\x. x)."


@pytest.mark.parametrize("chain", [lambda length: tower(length, "false"), two_way, continuations])
def test_work_grows_linearly_with_a_chain(deep, monkeypatch, chain):
    evaluated = []
    original = Evaluator.evaluate
    monkeypatch.setattr(Evaluator, "evaluate", lambda *args: evaluated.append(None) or original(*args))
    certified(read(chain(30)))
    short = len(evaluated)
    certified(read(chain(300)))
    assert len(evaluated) - short < 15 * short


def test_only_the_arguments_that_arrive_are_tabulated():
    names = [f"p{i}" for i in range(40)]
    rotated = " ".join([*names[1:], names[0]])
    text = f"""%HES
        S =v F G true {"false " * 39}.
        F k {" ".join(names)} =v k {rotated} /\\ F k {rotated}.
        G {" ".join(names)} =v {" || ".join(names)}."""
    assert certified(read(text))[0]


@pytest.mark.parametrize(
    "text", ["S =v F 1. F x =v true.", "S =v ∀x. x > 0.", "S =v G (\\x. true). G f =v true \\/ f 1."]
)
def test_data_is_not_pure(text):
    system = read("%HES " + text)
    assert not is_pure(system)
    with pytest.raises(ValueError, match="not pure"):
        check_pure(system, {"tables": [], "claims": []})


TWICE = (
    "%HES S = T (\\lambda y. <a>y) (<b>\\true); T = \\lambda f. \\lambda x. f (f x); %LTS p a -> q. q a -> p. p b -> p."
)


def test_types_are_described_with_the_names_of_states():
    system = read(TWICE)
    assert "T : (({p} -> {q}) & ({q} -> {p})) -> {p} -> {p}" in describe(system, decide(system)[1])


def test_the_documented_strategy_is_accepted():
    blocks = (Path(__file__).parents[2] / "docs/internals/pure.md").read_text(encoding="utf-8").split("```")
    system, strategy = read(blocks[1]), json.loads(blocks[3].removeprefix("json"))
    check_pure(system, strategy)
    with pytest.raises(REFUSALS):
        check_pure(dual(system), strategy)


def test_a_strategy_does_not_depend_on_the_process():
    text = TWICE.replace("f (f x)", "T (\\lambda z. f z \\land x) (f x)")
    script = "import sys, hflz, hflz.backends.pure as p; print(p.decide(hflz.parse(sys.argv[1])))"
    for seed in "12":
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        run = subprocess.run([sys.executable, "-c", script, text], env=environment, capture_output=True, check=True)
        assert run.stdout.decode().strip() == str(decide(read(text)))
