"""A slice of the campaign, and that it notices each kind of fault."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from amounts import some
from campaign import running
from campaign.families import Case, Problem
from campaign.judging import finds
from campaign.kinds import KINDS
from campaign.programs import SPIN, by_running
from campaign.real import Verdict, contradictions
from hflz.race.strategies import Strategy
from ocaml.compilers import each_ocaml

_VALID = Problem("original", "f.hes", "%HES\nS =v true.")
_DUAL = Problem("dual", "f.hes", "%HES\nS =v false.", flips=True)


@pytest.mark.parametrize(
    "choice",
    [f"0 0 --kinds {' '.join(some([*KINDS]))}", "1 2 --kinds sentences sentences-recursive"],
    ids=["kinds", "sentences"],
)
def test_a_slice_finds_nothing(choice):
    command = [sys.executable, "-m", "campaign", *choice.split()]
    run = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    holds, fails = re.search(r"^all +\d+ +(\d+) +(\d+)", run.stdout, re.MULTILINE).groups()
    assert min(int(holds), int(fails)) >= 10


def test_verdicts_are_held_against_the_oracle_or_else_each_other():
    agreeing = [Case(_VALID, "a", True), Case(_DUAL, "b", False), Case(_DUAL, "c", "Spacer gave up: unknown")]
    odd = Case(_DUAL, "d", True)
    assert not [*finds(True, agreeing), *finds(None, agreeing)]
    assert list(finds(False, agreeing)) == [("wrong verdict", case) for case in agreeing[:2]]
    assert list(finds(None, [*agreeing, odd])) == [("disagrees with a on the mutant 'original'", odd)]


@each_ocaml
def test_a_real_run_contradicts_a_wrong_verdict(ocaml):
    def proved(label, body, termination=False):
        return Verdict(label, f"{SPIN}let main n = {body}", termination, True)

    def refuted(label, script, *notes):
        return Verdict(label, "", False, False, script, ["p.ml:1:1: uncaught exception Assert_failure", *notes])

    order = "let () = let r = ref 0 in assert ((incr r; 0) + !r = 0)"
    verdicts = [
        proved("right", "assert (n + read_int () < 7)"),
        proved("draw", "assert (n <> 3 || Random.int 4 <> 2 || Random.bool ())"),
        proved("handler", "try ignore (read_int ()) with Sys_error _ -> assert false"),
        proved("product", "assert (n < 1 || n * 3037000500 * 1518500250 > 0)"),
        proved("spin", "try if n = 2 then spin_ () with _ -> ()", termination=True),
        proved("ill-typed", "n + true"),
        refuted("right", order, "note: this run needs OCaml 4.13 to 5.3 as native code"),
        refuted("other exception", "let () = raise Exit"),
        refuted("bytecode" if not ocaml.native else "right", order),
    ]
    found = [verdict.label for verdict, _ in contradictions(verdicts, ocaml)]
    assert found == [verdict.label for verdict in verdicts if verdict.label != "right"]


def _for_ever(session):
    while True:
        pass


def test_a_faulty_strategy_is_found_and_the_others_go_on(monkeypatch):
    runs = {
        "forging": lambda session: {"kind": "proof", "data": None},
        "dying": lambda session: os.kill(os.getpid(), signal.SIGKILL),
        "raising": lambda session: 1 // 0,
        "slow": _for_ever,
    }
    monkeypatch.setattr(running, "_PATIENCE", 10)
    monkeypatch.setattr(running, "chosen", lambda *_: [Strategy(name, 1, run) for name, run in runs.items()])
    cases = list(running.cases(_VALID, True, Random(0), 0.2))
    assert cases[-1].outcome == running.OUT_OF_TIME
    assert [case.strategy for _, case in finds(True, cases)] == ["forging", "dying", "raising"]


@pytest.mark.parametrize(
    ("body", "options", "confined", "holds"),
    [
        ("assert (n <> 3 || Random.int 4 <> 2 || Random.bool ())", {}, False, False),
        ("if n <= 3 then assert (n + Random.int 4 < 7)", {}, True, True),
        ("assert (n < 100)", {}, False, None),
        ("let rec f x = if x = 2 then f x in f n", {"termination": "true"}, True, False),
        ("let rec f x = f (x + 1) in f n", {"termination": "true"}, True, None),
        ("ignore (max_int - 2 + n)", {"overflow": "true"}, True, False),
    ],
)
def test_the_oracle_of_programs_tries_every_run(body, options, confined, holds, deep):
    assert by_running(f"let main (n : int) : unit = {body}", options, confined) is holds
