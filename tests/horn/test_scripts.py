"""Whole scripts: their verdicts, models and certificates, on the command line and in Python."""

import json
from pathlib import Path

import pytest
import z3

import hflz
from amounts import in_time
from hflz_chc.smtlib.pieces import pieces
from horn.test_like_z3 import COLLATZ, COUNTER, RULES, below

SEVERAL = f'{COUNTER}(push){below(5)}(check-sat)(pop)(echo "next")\n(check-sat)(get-model)'


@pytest.mark.parametrize(
    ("query", "verdict"),
    [("near", "sat"), ("far", "unsat"), ("(count n)", "sat"), ("(and (count n) (< n 0))", "unsat")],
)
def test_a_query_is_sat_if_it_is_reachable(query, verdict, file):
    result = hflz.solve(path := file(f"{RULES}(query {query})"))
    assert (result.verdict, result.holds) == (verdict, verdict == "unsat")
    assert hflz.check(path, result.certificate).report == [f"verdict: {verdict}"]


def test_each_of_several_answers_is_certified(file):
    result = hflz.solve(path := file(SEVERAL))
    assert result.verdict == "unsat"
    assert [(each["line"], each["verdict"]) for each in result.details["answers"]] == [(4, "unsat"), (5, "sat")]
    assert result.details["replies"][:4] == ["unsat", "next", "sat", "("]
    assert hflz.check(path, result.certificate).report == ["verdict: unsat", "question 1: unsat", "question 2: sat"]
    first, second = result.certificate["evidence"]["parts"]
    for parts in [first, {**first, "name": "question 2"}], [first, {**second, "verdict": "unsat"}]:
        forged = {**result.certificate, "evidence": {"kind": "parts", "parts": parts}}
        assert hflz.check(path, forged).verdict != "accepted"


def test_a_hard_question_leaves_time_for_the_next(file):
    path = file(f"(push){COLLATZ}(check-sat)(pop){RULES}(query near)")
    result = in_time(lambda seconds: hflz.solve(path, timeout=seconds), lambda each: each.certificate)
    assert (result.verdict, result.details["replies"]) == ("unknown", ["unknown", "sat"])
    assert hflz.check(path, result.certificate).report[1:] == ["question 1: unknown", "question 2: sat"]


def test_other_commands_do_not_change_the_certificate_of_a_lone_question(file):
    plain, chatty = file(COUNTER, "plain"), file(f'(echo "hello"){COUNTER}(check-sat)(get-model)', "chatty")
    result = hflz.solve(chatty)
    assert result.verdict == "sat" and "define-fun count" in result.explanation[1]
    assert hflz.check(plain, result.certificate).verdict == "accepted"
    assert hflz.check(chatty, hflz.solve(plain).certificate).verdict == "accepted"


@pytest.mark.parametrize("text", [SEVERAL, SEVERAL.replace("(pop)", "(assert y)(pop)"), f"{COUNTER}(oops)(check-sat)"])
def test_the_certificate_of_a_session_fits_its_text(text, file, hflz_command, tmp_path):
    hflz_command("-in", "--certificate", tmp_path / "proof", input=text)
    report = hflz_command("check", file(text), tmp_path / "proof").stdout
    assert report.startswith("accepted") and ("z3" in report) == (text != SEVERAL)


def test_json_is_one_object(file, hflz_command):
    assert json.loads(hflz_command("solve", file(SEVERAL), "--json").stdout)["details"]["replies"][1] == "next"


@pytest.mark.parametrize("mistake", ["(assert y)", "(asert false)", "(assert (or (count 7) (count 8)))(check-sat)"])
def test_a_file_with_a_mistake_gets_no_answer_at_all(mistake, file, hflz_command):
    run = hflz_command("solve", file(f"{SEVERAL}\n{mistake}"))
    assert (run.returncode, run.stdout) == (2, "") and ":6:" in run.stderr


def test_info_takes_one_question(file, hflz_command):
    assert hflz_command("info", file(f"{COUNTER}(check-sat)(check-sat)")).returncode == 0
    assert "line 5 asks a second question" in hflz_command("info", file(SEVERAL)).stderr


@pytest.mark.parametrize("ending", ["(push)(rule far)(pop)(query far)", "(check-sat)"])
def test_surprising_uses_of_rules_get_a_warning(ending, file):
    [warning] = hflz.solve(file(RULES + ending)).warnings
    assert "problem:6:1: warning" in warning and "Z3" in warning


ROTATION = """(declare-fun a (Int Int Int) Bool)(declare-fun b (Int Int Int Bool) Bool)
(assert (a 0 1 2))
(assert (forall ((x Int) (y Int) (z Int) (f Bool)) (=> (a x y z) (b y z x f))))
(assert (forall ((x Int) (y Int) (z Int) (f Bool)) (=> (b x y z f) (a y z x))))
(assert (forall ((x Int) (y Int) (z Int)) (=> (a x y z) (distinct x 7))))
"""
PHASES = """(declare-fun up (Int Int) Bool)(declare-fun down (Int Int) Bool)
(assert (up 0 0))
(assert (forall ((x Int) (y Int)) (=> (up x y) (up (+ x 1) (+ y 2)))))
(assert (forall ((x Int) (y Int)) (=> (up x y) (down x y))))
(assert (forall ((x Int) (y Int)) (=> (and (down x y) (> x 0)) (down (- x 1) (- y 2)))))
(assert (forall ((x Int) (y Int)) (=> (and (down x y) (= x 0)) (= y 0))))
"""
UNUSED = "(declare-const c Int)(declare-fun f (Int Bool) (Array Int Real))(declare-const v (_ BitVec 3))"


@pytest.mark.parametrize(
    ("text", "backend"),
    [
        (ROTATION, "chc:kind"),
        (ROTATION, "chc:trl"),
        (PHASES, "chc:trl"),
        (COUNTER + below(6), "refinement"),
        (UNUSED + COUNTER + below(6), None),
        ("(declare-fun p (Int) Bool)(check-sat)", None),
    ],
    ids=["induction", "covering", "relations", "through a formula", "unused", "no assertion"],
)
@pytest.mark.sampled
def test_z3_confirms_the_model_against_the_script(text, backend, file):
    opening, *definitions, closing = hflz.solve(file(text), model=True, backend=backend).explanation
    assert (opening, closing, len(definitions)) == ("(", ")", text.count("(declare-"))
    assertions = [each for each in pieces("", [text]) if each.strip().startswith("(assert")]
    context = z3.Context()
    for assertion in z3.parse_smt2_string("".join([*definitions, *assertions]), ctx=context):
        solver = z3.Solver(ctx=context)
        solver.add(z3.Not(assertion))
        assert solver.check() == z3.unsat


def test_model_prints_nothing_after_unsat(file, hflz_command):
    assert hflz_command("solve", file(COUNTER + below(5)), "--model").stdout == "unsat\n"


def test_get_model_at_the_end_of_a_script_without_a_question(file, hflz_command):
    assert hflz_command("solve", file(COUNTER + "(get-model)")).stdout.startswith("sat\n(\n  (define-fun count")


@pytest.mark.parametrize(("name", "verdict"), [("reachable", "sat"), ("unreachable", "unsat")])
def test_the_stored_verdict_of_a_query_is_printed_in_z3s_word(name, verdict):
    path = Path(__file__).parents[1] / "certificate" / "version-1" / f"{name}.smt2"
    certificate = json.loads(Path(f"{path}.json").read_text())
    assert (certificate["version"], hflz.solve(path).verdict) == (1, verdict) and certificate["verdict"] != verdict
    assert hflz.check(path, certificate).report == [f"verdict: {verdict}"]
    assert hflz.check(path, {**certificate, "verdict": verdict}).verdict == "rejected"


def test_a_refused_question_leaves_no_model_behind(hflz_command):
    sized = "(declare-sort U 0)(assert (forall ((a U) (b U)) (= a b)))"
    replies = hflz_command("-in", input=f"{COUNTER}(check-sat){sized}(check-sat)(get-model)").stdout.splitlines()
    assert [line.split()[0] for line in replies] == ["sat", "(error", "(error"]


def test_dimacs_takes_model_too(file):
    assert hflz.solve(file("p cnf 1 1\n1 0\n"), model=True).report == ["v 1 0"]
