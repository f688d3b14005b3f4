"""Random programs and their mutants are never proved safe where the interpreter finds a failing run."""

import re
from contextlib import suppress
from random import Random

from amounts import floor, some
from hflz.backends.clausal import by_clauses, typable_shape
from hflz.certificate.checker import check
from hflz.passes.steps import Reduced
from hflz.tactics.closures import specialised
from hflz.tactics.precision import copied, with_ghosts
from hflz.tactics.simplify import simplify
from hflz_chc.engines import spacer
from hflz_chc.engines.engine import Session
from hflz_chc.engines.spacer import parts
from hflz_chc.evidence import Undecided
from hflz_chc.smt.searches.fixedpoint import run_spacer
from hflz_ocaml.running.runs import Runner
from ocaml.generator import program
from ocaml.support import load

_SAFE = [
    "let rec app f x = if Random.bool () then app (fun y -> f (y + 1)) (x - 1) else f x\n"
    "let main n = app (fun b -> assert (n = b)) n",
    "let rec wrap f n = if n <= 0 then f else wrap (fun y -> f y + 1) (n - 1)\n"
    "let main n m = assert (wrap (fun y -> y + 2) n m >= m + 2); assert (wrap (fun y -> 1) m n > 0)",
    "let rec fold f a n = if n <= 0 then a else f (fold f a (n - 1))\n"
    "let main n = assert (fold (fun x -> x + 2) 0 n >= 0); assert (fold (fun x -> x - 1) 1 n <= 1)",
]
_MUTATIONS = {
    " + ": " - ",
    " - ": " + ",
    " <= ": " < ",
    " >= ": " > ",
    " > ": " <= ",
    " 0": " 1",
    " 1": " 2",
    " 2": " 0",
}


def _mutant(text, rng):
    site = rng.choice(list(re.finditer("|".join(map(re.escape, _MUTATIONS)), text)))
    return text[: site.start()] + _MUTATIONS[site.group()] + text[site.end() :]


def _programs(rng):
    for seed in range(12):
        text = program(seed).replace("r <> read_int ()", f"r <> {rng.randint(0, 3)}")
        yield from (text, _mutant(text, rng))
    for text in _SAFE:
        yield from (text, *[_mutant(text, rng) for _ in range(6)])


def _is_proved(goal, refine, engine):
    reduced = typable_shape(specialised(simplify(Reduced.of(goal.views()[0]))))
    if refine:
        reduced = copied(reduced, reduced.system.calls())
        reduced = with_ghosts(reduced, reduced.system.calls(), continuations=False)
    with suppress(Undecided):
        return check(goal, by_clauses(reduced, "refinement", engine, Session())).holds
    return False


def test_no_failing_program_is_proved(deep, monkeypatch):
    for module in spacer, parts:
        monkeypatch.setattr(module, "run_spacer", lambda problem, how: run_spacer(problem, {**how, "rlimit": 100_000}))
    rng = Random(0)
    outcomes = []
    for number, text in enumerate(some([*_programs(rng)])):
        goal = load(text)
        runner = Runner(goal.program)
        fails = any(runner.follow([rng.randint(-2, 3) for _ in range(12)], 2000).failure for _ in range(40))
        outcomes.append((fails, _is_proved(goal, number % 2, "parts" if number % 3 == 0 else "spacer-global")))
        assert outcomes[-1] != (True, True), text
    assert outcomes.count((True, False)) >= floor(10)
    assert outcomes.count((False, True)) >= floor(5)
