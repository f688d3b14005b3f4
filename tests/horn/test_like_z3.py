"""hflz and the real Z3 get the same commands over a pipe, and must reply alike before the next one is sent."""

import random
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from amounts import in_time
from hflz_chc.smtlib.pieces import pieces

HFLZ = [sys.executable, "-m", "hflz"]
Z3 = [str(Path(sys.executable).with_name("z3"))]
COUNTER = """(declare-fun count (Int) Bool)
(assert (count 0))
(assert (forall ((n Int)) (=> (and (count n) (< n 5)) (count (+ n 1)))))
"""
RULES = """(declare-rel count (Int))(declare-rel near ())(declare-rel far ())(declare-var n Int)
(rule (count 0) start 100)
(rule (=> (and (count n) (< n 5)) (count (+ n 1))))
(rule (=> (and (count n) (> n 4)) near))
(rule (=> (and (count n) (> n 5)) far))
"""
HORN = "(set-logic HORN)" + COUNTER
END = "end of the reply"


def below(bound):
    return f"(assert (forall ((n Int)) (=> (count n) (< n {bound}))))"


@contextmanager
def session(command):
    """Gives a function from a text to the lines of its reply. Both streams are read as one."""
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **streams) as process:

        def reply(text):
            process.stdin.write(f'{text}\n(echo "{END}")\n')
            process.stdin.flush()
            lines = []
            while (line := process.stdout.readline().rstrip("\n")).strip('"') != END:
                assert line, lines
                lines.append(line)
            return lines

        try:
            yield reply
        finally:
            process.kill()


def outline(lines):
    """Leaves out the wording of errors, comments, warnings, and what is inside a model."""
    kept = [line for line in lines if not line.startswith((";", " ", "<stdin>"))]
    return [re.sub(r"^\(error .*", "error", line) for line in kept]


def compare(text, words=("-in", "-smt2")):
    with session([*HFLZ, *words]) as ours, session([*Z3, *words]) as theirs:
        for command in pieces("", [text]):
            assert outline(ours(command)) == outline(theirs(command)), command


SCRIPTS = {
    "queries": RULES + "(query near)(query far)(query count)(query far :print-statistics false)",
    "check-sat ignores rules": RULES + "(assert (not near))(check-sat)",
    "rules outlast pop": RULES + "(push)(rule (count 9))(pop)(query far)(reset-assertions)(query far)",
    "reset": RULES + "(rule far)(query far)(reset)" + RULES + "(query far)",
    "a rule outlasts its predicate": RULES
    + "(push)(declare-rel q ())(rule q)(rule (=> q far))(pop)(query q)(declare-rel r ())(query far)",
    "the stack": HORN
    + f"(push 2){below(5)}(check-sat)(get-model)(pop)(check-sat)(get-model)(get-info :assertion-stack-levels)"
    + f"{below(6)}(get-model)(check-sat)(pop 2)(pop)(assert false)(check-sat)(reset-assertions)(check-sat)",
    "success": "(set-option :print-success true)(set-info :status sat)(set-option :produce-models true)"
    + HORN
    + "(push)(define-fun k () Int 1)(define-sort N () Int)(declare-datatype D ((d)))(check-sat)(pop)(reset)"
    + RULES
    + "(query far)(set-option :print-success false)(push)",
    "options": '(get-option :timeout)(set-option :timeout 50000)(get-option :timeout)(echo "a""b")'
    "(set-option :timeout x)"
    "(get-option :print-success)(get-option :produce-models)(get-option :nothing)(set-option :fp.engine spacer)"
    "(get-option :fp.engine)(get-info :error-behavior)(get-info :nothing)(set-info :status sat)(get-info :status)",
    "assumptions": HORN
    + "(declare-const strict Bool)(assert (forall ((n Int)) (=> (and strict (count n)) (< n 5))))"
    + "(check-sat-assuming (strict))(check-sat-assuming ((not strict)))(check-sat-assuming ())(check-sat strict)"
    + "(check-sat)(check-sat-using (then simplify horn))",
    "mistakes": HORN
    + "(assert (count y))(assert (cuont 9))(declare-fun count (Int) Bool)(assert)(frobnicate)(echo 1)"
    + " two words (check-sat)"
    + f"(declare-datatypes ((A 0) (B 0)) (((a)) ((b (f Nothing)))))(get-model){below(5)}(check-sat)",
    "nothing asserted": "(get-model)(check-sat)(get-model)(declare-const c Int)(declare-fun f (Int) Real)(check-sat)",
    "global declarations": "(set-option :global-declarations true)(set-logic HORN)(push)"
    + f"{COUNTER}(pop){below(0)}(check-sat)(assert (count 0))(check-sat)",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_replies(name):
    compare(SCRIPTS[name])


@pytest.mark.parametrize(
    "words",
    [
        ["-in", "dump_models=true", "-T:100", "-t:50000", "-memory:3000", "-nw"],
        ["smtlib2_compliant=true", "fp.engine=spacer", "-smt2", "-in"],
    ],
)
def test_command_lines(words):
    compare(f"{HORN}(check-sat){below(5)}(check-sat)", words)


def test_random_uses_of_the_stack():
    generator, depth, commands = random.Random(14), 0, [HORN]
    for _ in range(40):
        choice = generator.choice(["(push)", "(pop)", "(check-sat)", "bound", "fact"])
        if choice in ("bound", "fact") and depth:
            number = generator.randrange(4, 12)
            commands.append(below(number) if choice == "bound" else f"(assert (count {number - 2}))")
        elif choice.startswith("("):
            commands.append(choice)
            depth = max(depth + (choice == "(push)") - (choice == "(pop)"), 0)
    compare("".join(commands))


@pytest.mark.parametrize(
    "unreadable",
    [
        '(assert (= "a" "b"))',
        "(assert (= (^ 2 2) 5))",
        "(assert (or (count 7) (count 8)))",
        "(assert-not true)",
    ],
)
def test_what_only_z3_reads_makes_the_answer_unknown_while_it_is_in_force(unreadable):
    with session([*HFLZ, "-in"]) as reply:
        reply(f"{COUNTER}{below(6)}(push){unreadable}")
        assert outline(reply("(check-sat)")) == ["unknown"]
        assert "line 4" in reply("(get-info :reason-unknown)")[0]
        assert reply("(pop)(check-sat)") == ["sat"]


def test_an_unreadable_rule_outlasts_pop():
    with session([*HFLZ, "-in"]) as reply:
        reply(f'{RULES}(push)(rule (=> (= "a" "a") far))(pop)')
        assert outline(reply("(query far)")) == ["unknown"]
        assert reply(f"(reset){RULES}(query far)") == ["unsat"]


@pytest.mark.parametrize("words", [["solve"], ["solve", "-in"]])
def test_the_time_limit_does_not_count_while_the_pipe_is_idle(words):
    def after_a_pause(seconds):
        with session([*HFLZ, *words, "--timeout", str(seconds)]) as reply:
            assert reply(COUNTER) == []
            time.sleep(seconds + 0.1)
            return reply("(check-sat)")

    assert in_time(after_a_pause, lambda lines: lines == ["sat"]) == ["sat"]


COLLATZ = """(declare-fun run (Int Int) Bool)
(assert (forall ((n Int)) (=> (> n 4) (run n (ite (= (mod n 2) 0) (div n 2) (+ (* 3 n) 1))))))
(assert (forall ((n Int) (m Int)) (=> (run n m) (run n (ite (= (mod m 2) 0) (div m 2) (+ (* 3 m) 1))))))
(assert (forall ((n Int)) (not (run n n))))
"""


def test_a_question_that_runs_out_of_time_leaves_the_session_alive():
    with session([*HFLZ, "-in"]) as reply:
        assert reply(f"(set-option :timeout 200)(push){COLLATZ}(check-sat)") == ["unknown"]
        assert reply("(get-info :reason-unknown)") == ['(:reason-unknown "timeout")']
        assert outline(reply("(get-model)")) == ["error"]
        assert reply(f"(pop)(set-option :timeout 0){COUNTER}(check-sat)") == ["sat"]


def test_the_hard_limit_ends_an_open_pipe():
    with subprocess.Popen([*HFLZ, "-in", "-T:1"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.read() == b"unknown\n"


@pytest.mark.parametrize("script", [HORN, HORN + "(check-sat)(exit)(((", HORN + "(assert y)(check-sat))(check-sat", ""])
def test_files_and_exit_statuses(script, file):
    path = file(script, "script.smt2")
    ours, theirs = (subprocess.run([*each, path], capture_output=True, text=True) for each in (HFLZ, Z3))
    assert outline(ours.stdout.splitlines()) == outline(theirs.stdout.splitlines())
    assert ours.returncode == theirs.returncode


@pytest.mark.parametrize(
    ("options", "replies"),
    [
        (":print-certificate true", ["sat", "(", ")", "unsat", "(", ")"]),
        (":print-answer true", ["sat", "(", ")", "unsat"]),
        (":print-certificate false", ["sat", "unsat"]),
    ],
)
def test_the_evidence_for_a_query_is_one_expression(options, replies):
    with session([*HFLZ, "-in"]) as reply:
        assert outline(reply(f"{RULES}(query near {options})(query far {options})")) == replies


def test_pieces_do_not_depend_on_how_the_text_arrives():
    commands = ['(echo "a "" ) ;")', " ; (\n(declare-fun |b ( ;| () Bool)", ")", "\nx (a (b))", " (open"]
    text = "".join(commands)
    for size in range(1, 9):
        assert list(pieces("", [text[at : at + size] for at in range(0, len(text), size)])) == commands
