"""Formulas and runs each agree with a check on the listed states. `HFLZ_CASES` asks for more cases."""

from contextlib import suppress
from random import Random

import pytest

from amounts import rounds
from hflz.certificate.checker import about_witness, check
from hflz.logic.evaluate import evaluate
from hflz.passes.steps import Reduced
from hflz.tactics.simplify import simplify
from hflz_chc.evidence import Undecided
from hflz_chc.support.source import Source
from hflz_ocaml import FRONTEND
from hflz_ocaml.running.checkers.witnesses import witness_of
from hflz_ocaml.running.runs import Run
from hflz_ocaml.running.searches.generation import Generator
from hflz_ocaml.running.searches.shrinking import shrink
from temporal import finite_programs as finite

CASES = max(rounds(15), 15)


@pytest.mark.parametrize("logic", ["ltl", "modal"])
@pytest.mark.parametrize("has_copies", [True, False])
def test_every_verdict_is_that_of_the_listed_states(logic, has_copies, deep, monkeypatch):
    if not has_copies:  # As in a large program, states and priorities then pass through closures.
        monkeypatch.setattr("hflz_ocaml.temporal.formulas.copying_limit", lambda system: 0)
        monkeypatch.setattr("hflz.temporal.product._MOST_COPIED", 0)
        monkeypatch.setattr("hflz.temporal.product._LARGEST_INLINED", 0)
    decided, failing, shown = [], 0, 0
    for seed in range(CASES):
        random = Random(f"{logic} {has_copies} {seed}")
        moves = finite.steps(graph := finite.random_graph(random))
        spec = finite.random_ltl(random, 3) if logic == "ltl" else finite.random_modal(random, 3)
        holds = finite.all_runs_satisfy(spec, moves) if logic == "ltl" else 0 in finite.satisfying(spec, moves, {})
        source = Source("random.ml", finite.program(graph, random))
        goal = FRONTEND.load(source, {"spec": finite.text(spec), "reader": "embedded", "ideal": "true"})
        case = f"{finite.text(spec)}\n{source.text}"
        with suppress(Undecided):
            assert evaluate(simplify(Reduced.of(goal.views()[0])).system, steps=30_000) == holds, case
            decided.append(holds)
        generator = Generator(goal.claim.runner, seed)
        is_broken = any(Run(goal.claim.runner.detector, generator.chooser(), 300).lasso for _ in range(30))
        assert not (is_broken and holds), case
        failing, shown = failing + (not holds), shown + is_broken
    print(f"{len(decided)} of {CASES} decided, {sum(decided)} hold; runs show {shown} of {failing} failures")
    assert len(decided) >= 0.7 * CASES and len(set(decided)) == 2
    assert logic != "ltl" or shown >= 0.8 * failing


def test_each_failure_in_ltl_shows_a_run_that_the_listed_states_have(deep):
    rounds = 0
    for seed in range(CASES):
        random = Random(f"runs {seed}")
        moves, spec = finite.steps(graph := finite.random_graph(random)), finite.random_ltl(random, 3)
        if finite.all_runs_satisfy(spec, moves):
            continue
        source = Source("random.ml", finite.program(graph, random, counts=True))
        goal = FRONTEND.load(source, {"spec": finite.text(spec), "reader": "embedded", "ideal": "true"})
        generator, runner = Generator(goal.claim.runner, seed), goal.claim.runner
        run = next(filter(runner.refutes, (Run(runner.detector, generator.chooser(), 100) for _ in range(60))), None)
        witness = witness_of(runner, shrink(runner, run)) if run else goal.searches()[-1].run(seed)
        assert not check(goal, about_witness(witness)).holds
        shown = finite.shown_run(goal.report(False, witness))
        assert finite.is_counterexample(spec, moves, *shown), f"{finite.text(spec)}\n{source.text}"
        rounds += "round" in witness.data
    assert rounds
