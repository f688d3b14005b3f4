"""Symbolic runs, and proofs by paths."""

from itertools import product
from random import Random

import pytest

from hflz.frontend import Witness
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import ask_z3
from hflz_chc.terms import TRUE, and_, num, substitute
from hflz_ocaml.running.runs import Runner
from hflz_ocaml.running.symbolic import Path, term_of, variable
from ocaml.generator import program
from ocaml.running.runnable import Runnable

pytestmark = pytest.mark.usefixtures("deep")


def _at(term, values):
    return substitute(term, {variable(i): num(int(value)) for i, value in enumerate(values)})


def _follows(path: Path, values) -> bool:
    # One by one, since a later fact may divide by what an earlier one tests.
    return all(_at(step.fact, values) is TRUE for step in path.steps)


@pytest.mark.parametrize(
    "expression",
    [
        *[f"a {operator} b" for operator in ["+", "-", "*", "/", "mod", "land", "lor", "lxor", "lsl", "lsr", "asr"]],
        "(a land 13) + (-6 lor b) + (a lxor -3) + 7 / b + 7 mod a",
        "compare (a, [b]) (b, [a; 1]) + (if a == b then 5 else 0)",
        "(match a, b with (0 | 2), _ -> 1 | _, -1 -> 2 | _ -> 3)",
        "let v = Array.make (a + 2) b in v.(b) <- a; v.(0) + Array.length v",
        'Char.code (String.sub "abcdef" a b).[0] + String.length (Printf.sprintf "%d" a)',
        "int_of_string (String.make 2 (Char.chr (50 + a))) + (match Char.chr (98 + b) with 'a' .. 'c' -> 1 | _ -> 0)",
    ],
)
def test_inputs_that_satisfy_the_facts_of_a_path_have_its_result(expression: str) -> None:
    runner = Runner(Runnable(f"exception Is of int\nlet main a b = raise (Is ({expression}))").program)
    inputs = list(product([-5, -1, 0, 1, 2, 6], repeat=2))
    outcomes = {values: runner.follow(values).failed.exception for values in inputs}
    for own in inputs:
        path = Path(runner, runner.interpreter, own, 10_000, 10_000)
        exception = path.run.failed.exception
        assert _follows(path, own)
        for other in filter(lambda values: _follows(path, values), inputs):
            assert outcomes[other][0] is exception[0]
            if exception[0].name == "Is":
                assert _at(term_of(exception[1]), other) is num(outcomes[other][1])


@pytest.mark.parametrize("seed", range(15))
def test_paths_of_random_programs_are_disjoint_and_decide_the_outcome(seed: int) -> None:
    runner, random = Runner(Runnable(program(seed)).program), Random(seed)
    inputs = [[random.randint(-2, 3) for _ in range(6)] for _ in range(12)]
    paths = [Path(runner, runner.interpreter, values, 10_000, 10_000) for values in inputs]
    for path, other in product(paths, repeat=2):
        same = and_([step.fact for step in path.steps]) is and_([step.fact for step in other.steps])
        assert _follows(path, other.values) == same
        run = runner.follow(other.values)
        assert not same or (run.failed and run.failed.at) == (path.run.failed and path.run.failed.at)


_SORT = """let rec insert x = function y :: rest when y < x -> y :: insert x rest | l -> x :: l
let rec sorted = function a :: (b :: _ as rest) -> a <= b && sorted rest | _ -> true
let main a b c = assert (sorted (List.fold_right insert [a; b; c] []))"""


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (_SORT, 6),
        ("let main () = let a = Array.make 6 0 in a.(Random.int 6) <- 1", 6),
        ("let main n = if n > 0 then assert (Random.int n < n)", 2),
        ("let main n = if n < 4 then for i = 1 to n do assert (i < 4) done", 5),
        ("let f x = assert (x || true)\nlet g c = assert (Char.code c < 256)", 3),
        ("let main a b = a := 1; b := 1; assert (!a = 1)", 2),
        ("let main = function None -> () | Some (x, y) -> assert (max x y >= y)", 3),
    ],
)
def test_a_proof_needs_each_of_its_paths(text: str, count: int) -> None:
    goal = Runnable(text)
    proof = goal.found_by("paths")
    paths = proof.data["paths"]
    assert proof.holds and len(paths) == count
    for i in range(count):
        with pytest.raises(Rejected, match="do not cover"):
            goal.check_proof(Witness({"paths": paths[:i] + paths[i + 1 :]}, holds=True), ask_z3)


def test_testing_proves_a_program_without_inputs() -> None:
    goal = Runnable("let rec fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)\nlet () = assert (fib 10 = 55)")
    assert goal.found_by("testing") == Witness({"paths": [[]]}, holds=True)


def test_a_failure_ends_a_path_for_termination() -> None:
    assert Runnable("let main x = assert (x > 0)", termination=True).found_by("paths").holds


def test_inputs_of_the_ideal_machine_have_no_range() -> None:
    text = "let main x = assert (x <= max_int)"
    proof = Runnable(text, overflow=True).found_by("paths")
    assert proof.holds
    with pytest.raises(Rejected):
        Runnable(text, ideal=True).check_proof(proof, ask_z3)


_SHARED = "let total = ref 0\nlet main r = total := 1; r := 2; assert (!total = 1)"


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("let main x = assert (x <> 77)", {"paths": [[0], [100]]}),
        ("let main x = assert (x <> 77)", {"paths": [[0], [77]]}),
        ("let main () = [|1; 2|].(Random.int 3)", {"paths": [[0], [1], [-1]]}),
        ("let main n = ignore (Random.int n)", {"paths": [[1, 0]]}),
        ('let main n = assert (string_of_int n <> "5")', {"paths": [[0]]}),
        ("let main l = assert (List.length l < 2)", {"paths": [[0], [1, 0, 0]]}),
        ("let main a b = a := 1; b := 2; assert (!a = 1)", {"paths": [[0, 0, 0]]}),
        ("let f () = ()\nlet g () = assert false", {"paths": [[0]]}),
        (_SHARED, {"paths": [[0]]}),
        ("let () = assert false", {"paths": []}),
        ("let main x = x + 1", {"paths": [["0"]]}),
        ("let main x = x + 1", {"paths": [0]}),
        ("let main x = x + 1", [[0]]),
    ],
)
def test_a_forged_proof_is_rejected(text: str, data: object) -> None:
    with pytest.raises(Rejected):
        Runnable(text).check_proof(Witness(data, holds=True), ask_z3)


@pytest.mark.parametrize(
    "text",
    [
        "let a = [|ref 0; ref 0|]\nlet main r = a.(1) := 1; r := 2; assert (!(a.(1)) = 1)",
        "let main () = ignore (Array.make 1_000_000_000 0); assert false",
    ],
)
def test_exploration_claims_nothing_about_what_it_has_not_run(text: str) -> None:
    goal = Runnable(text)
    with pytest.raises(Undecided):
        goal.found_by("paths")
    with pytest.raises((Rejected, Undecided)):
        goal.check_proof(Witness({"paths": [[]]}, holds=True), ask_z3)
