"""`hflz verify --termination`: its formula, its verdicts and its explanations."""

import re
from random import Random

import pytest

import hflz
from amounts import floor, rounds
from hflz.backends.clausal import typable_shape
from hflz.certificate.checker import check
from hflz.explanation import explain
from hflz.explanation.inference import Typing, bounded
from hflz.logic.formulas import Atom, Junction, Quantifier
from hflz.logic.machine import Closure, head_form
from hflz.passes.steps import Reduced
from hflz.race.strategies import strategies
from hflz.tactics.approximate import approximations
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.support.source import Source
from hflz_ocaml import FRONTEND
from hflz_ocaml.encoding.layout import Precision
from hflz_ocaml.encoding.thunks import without_thunks
from hflz_ocaml.encoding.translation import translation
from hflz_ocaml.lowering.monomorphise import monomorphise
from hflz_ocaml.running.runs import Runner
from ocaml.generator import program
from ocaml.support import holds_on, load, on_bytecode

_LOOP = "let rec loop (x : int) : int = loop x\n"
_DOWN = "let rec down n = if n = 0 then 0 else down (n - 1)\n"
_SUM = "let rec sum n = if n <= 0 then 0 else n + sum (n - 1)\nlet main n = sum n"


def _safety_without_thunks(program):
    copy = without_thunks(monomorphise(program.whole))
    return translation(program, copy, Precision(elements=False, positions=False), lambda site: True).system


def _goal(text):
    return FRONTEND.load(Source("p.ml", text), {"termination": "true"})


def _proof(text, dual):
    """On the first rung and with a bounded effort, so that the false side gives up."""
    goal = _goal(text)
    start = simplify(Reduced.of(goal.views()[0]))
    reduced = next(approximations(simplify(start.then("dual")) if dual else start, 0))
    return goal, check(goal, Typing(typable_shape(reduced), []).prove(bounded))


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        (_DOWN + "let main n = down n", False),
        (_DOWN + "let main n = if n >= 0 then down n else 0", True),
        ("let rec f n = assert (n > 0); f (n - 1)\nlet main n = f n", True),
        ("let rec f n = ignore (1 / n); f (n - 1)\nlet main n = f (abs n)", True),
        (_LOOP + 'let main n = loop (failwith "no")', True),
        (_LOOP + "let main n = loop n + (assert false)", True),
        (_LOOP + "let main n = (assert false) + loop n", False),
        (_LOOP + "let main n = let f 0 = fun y -> y in let g = f 1 in loop n", True),
        (_LOOP + "let main n = let _unused = loop n in ()", False),
        (_LOOP + "let main n = fst (1, loop n)", False),
        (_LOOP + "let f x = let y = loop x in fun z -> y + z\nlet main n = ignore (f n)", False),
        (_LOOP + "let f x y = loop (x + y)\nlet main n = ignore (f n)", True),
        (_LOOP + "let apply g x = let y = g x in fun z -> y + z\nlet main n = ignore (apply loop n)", False),
        ("let rec f x = let g = f x in fun y -> g y + 1\nlet main n = ignore (f (n + 1))", False),
        (_LOOP + "let main n = let later () = loop n in ignore later", True),
        (_LOOP + "let main n = let one () = 1 in one (ignore (loop n))", False),
        (_LOOP + "let x = loop 0\nlet main () = ()", False),
        ("let rec any x = any x\nlet x = any 0\nlet main () = x + 1", False),
        ("let rec f () = if Random.bool () then f ()\nlet main () = f ()", False),
        ("let rec f g = let n = g () in if n > 0 then f (fun () -> n - 1)\nlet main n = f (fun () -> n)", True),
    ],
)
def test_verdicts(text, ends, deep):
    assert _proof(text, not ends)[1].holds == ends


def test_ackermann_terminates(examples):
    result = hflz.verify(examples / "ackermann.ml", termination=True)
    assert result.verdict == "terminating"
    assert result.certificate["question"] == {"termination": "true"}
    assert hflz.check(examples / "ackermann.ml", result.certificate).verdict == "accepted"
    for question in {}, {"termination": "false"}:
        assert hflz.check(examples / "ackermann.ml", {**result.certificate, "question": question}).verdict != "accepted"


def test_the_command_line(file, hflz_command):
    collatz = "let rec f n = if n > 1 then f (if n mod 2 = 0 then n / 2 else 3 * n + 1)\nlet main n = f n"
    for text, seconds, expected in [
        (_SUM, 60, (0, "terminating")),
        (_DOWN + "let main n = down n", 60, (1, "nonterminating")),
        (collatz, 1, (3, "unknown")),
    ]:
        done = hflz_command("verify", "--termination", file(text, "p.ml"), "--timeout", seconds)
        assert (done.returncode, done.stdout.split()[0]) == expected


def test_options_that_do_not_fit(file):
    path = file(_SUM, "p.ml")
    assert hflz.verify(path, termination=False).verdict == "safe"
    for settings in {"termination": "no"}, {"mu": "guess"}, {"termination": True, "hints": file("", "hints")}:
        with pytest.raises(hflz.InputError):
            hflz.verify(path, **settings)


def test_mu_limits_only_what_has_a_least_fixpoint_to_remove(deep):
    goal = _goal(_SUM)
    every, bound, rank = ({each.name for each in strategies(goal, [], 2, mu)} for mu in (None, "bound", "rank"))
    assert bound == {name for name in every if "rank" not in name and "fold)" not in name}
    assert "chc:spacer-global" in bound - rank
    assert "chc:spacer-global (dual)" in bound & rank


def test_explanations(deep):
    assert re.fullmatch(r"  sum: \d+ \+ \|n\|", explain(*_proof(_SUM, False))[-1])
    lines = explain(*_proof(_DOWN + "let main () = let start = read_int () in down start", True))
    assert lines[1::2] == ["  start = -1", "  down: n < 0"]


def test_a_ranking_is_explained(file):
    result = hflz.verify(file(_SUM, "p.ml"), termination=True, mu="rank", explain=True)
    assert re.fullmatch(r"  sum: n( [+-] \d+)?", result.explanation[-1])


def test_forcing_thunks_changes_no_run(deep):
    changed = 0
    for seed in range(rounds(40)):
        goal = load(program(seed))
        runner, forced = Runner(goal.program), _safety_without_thunks(goal.program)
        changed += forced != goal.views()[0].system
        random = Random(seed)
        for _ in range(3):
            run, values = on_bytecode(runner, [random.randint(0, 5) for _ in range(200)])
            assert holds_on(forced, values) == (run.failure is None), seed
    assert changed >= floor(4)


def _formula_ends(system, values, fuel):
    """Follow the one path of the formula that `values` choose."""
    equations, rest = {each.name: each for each in system.equations}, iter(values)
    pending = [Closure(system.goal, {})]
    while pending and fuel:
        closure, unfolded = head_form(pending.pop(), equations)
        fuel -= unfolded is not None
        match closure.formula:
            case _ if unfolded is not None:
                pending.append(closure)
            case Atom(term):
                assert closure.term(term) is terms.TRUE
            case Junction(True, operands):
                pending += map(closure.at, operands)
            case Junction(False, (Atom(term), body)):
                pending += [closure.at(body)] * (closure.term(term) is terms.FALSE)
            case Quantifier(True, variable) as quantifier:
                value = next(rest, 0)
                constant = terms.num(value) if variable.sort is terms.INT else terms.boolean(bool(value))
                pending.append(closure.opened(quantifier, constant))
            case other:
                raise AssertionError(other)
    return not pending


def test_the_formula_diverges_exactly_where_the_interpreter_does(deep):
    """Some failures and draws of a random program are replaced by an endless loop."""
    outcomes = []
    for seed in range(rounds(50)):
        text = "let rec spin x = spin x\n" + program(seed).replace("assert false", "spin ()")
        text = text.replace("(read_int ())", "(spin 0)", seed % 3).replace("(Random.bool ())", "(spin 1)", seed % 2)
        goal, random = _goal(text), Random(seed)
        for _ in range(2):
            run = Runner(goal.program).follow([random.randint(0, 3) for _ in range(200)], 2000)
            outcomes.append(run.finished)
            assert _formula_ends(goal.views()[0].system, run.values, 400) == run.finished, seed
    assert 0.2 < sum(outcomes) / len(outcomes) < 0.9


def test_verdicts_on_closed_random_loops_agree_with_the_interpreter(deep):
    outcomes = set()
    for seed in range(12):
        random = Random(seed)
        stop = random.choice(["if n = 0 then 0 else", "if n <= 0 then 0 else", "let () = assert (n <> 0) in"])
        call = random.choice(["f (n - {})", "1 + f (n - {})", "(fun g -> g (n - {})) f"]).format(random.randint(0, 1))
        text = f"let rec f n = {stop} {call}\nlet _ = f ({random.randint(-2, 2)})"
        ends = Runner(_goal(text).program).follow([], 1000).finished
        outcomes.add(ends)
        assert _proof(text, not ends)[1].holds == ends, text
        with pytest.raises(Undecided):
            _proof(text, ends)
    assert outcomes == {True, False}
