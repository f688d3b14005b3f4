"""The view `cells` and the engine `quantified`, on the programs of `arrays/` and on random ones."""

import json
from pathlib import Path
from random import Random

import pytest

from hflz.backends.refinement import REFINEMENT
from hflz.certificate.checker import check
from hflz.passes.steps import Reduced
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import ORACLES
from hflz_chc.support.limits import unlimited
from hflz_ocaml.running.runs import Runner
from ocaml.support import load
from ocaml.test_contracts import failure

FOLDER = Path(__file__).with_name("arrays")
TWINS = sorted([each.stem.removesuffix("_bug") for each in FOLDER.glob("*_bug.ml")])


def proof(goal):
    with unlimited():
        return json.loads(json.dumps(REFINEMENT.solve(Reduced.of(goal.view_named("cells")), "quantified", Session())))


def is_proved(text):
    goal = load(text)
    try:
        evidence = proof(goal)
    except Undecided:
        return False
    with unlimited():
        return check(goal, evidence).holds


@pytest.mark.parametrize("name", sorted([each.stem for each in FOLDER.glob("*.ml") if "_bug" not in each.stem]))
@pytest.mark.sampled
def test_both_solvers_accept_the_proof_and_it_fits_no_twin(name):
    goal = load((FOLDER / f"{name}.ml").read_text())
    evidence = proof(goal)
    with unlimited():
        assert all(check(goal, evidence, oracle).holds for oracle in ORACLES.values())
        if name in TWINS:
            with pytest.raises((Rejected, Undecided)):
                check(load((FOLDER / f"{name}_bug.ml").read_text()), evidence)


@pytest.mark.parametrize("name", TWINS)
def test_a_twin_is_broken(name):
    assert "broken contract" in failure((FOLDER / f"{name}_bug.ml").read_text())


def test_two_arguments_may_be_one_array():
    text = (
        "let main a b = if Array.length a = 1 && Array.length b = 1{} then (a.(0) <- 1; b.(0) <- 2; assert (a.(0) = 1))"
    )
    assert is_proved(text.format(" && a != b"))
    assert not is_proved(text.format(""))


_STATEMENTS = [
    "Bytes.set {b} {i} {c}",
    "Bytes.fill {b} {i} (3 - {i}) {c}",
    "Bytes.blit {b} {i} {d} 0 (3 - {i})",
    'Bytes.blit_string ("ab" ^ String.make 1 {c}) {i} {b} 0 (3 - {i})',
    "Bytes.set {b} {i} (String.sub (Bytes.to_string {d}) 1 2).[1]",
    "Bytes.set {b} 0 [| {c}; Bytes.get {d} {i}; 'z' |].({i})",
]


def test_the_view_never_proves_what_a_run_breaks():
    random, proved = Random(0), 0
    for _ in range(12):

        def filled(text):
            holes = {"b": "xy", "d": "xy", "i": "012", "c": ["'a'", "'b'"]}
            return text.format(**{hole: random.choice(values) for hole, values in holes.items()})

        start = f"let x = Bytes.make 3 'a' in let y = {random.choice(['x', 'Bytes.copy x'])} in"
        body = "; ".join([filled(each) for each in random.sample(_STATEMENTS, 2)])
        text = f"let main () = {start} {body}; {filled('assert (Bytes.get {b} {i} = {c})')}"
        if is_proved(text):
            proved += 1
            assert not Runner(load(text).program).follow([]).failed, text
    assert proved >= 3
