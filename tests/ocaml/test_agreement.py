"""The real `ocaml`, the interpreter and the translation agree on random programs."""

import subprocess
from collections import Counter
from pathlib import Path
from random import Random

from amounts import ROUNDS, floor, rounds
from hflz_chc.support.limits import unlimited
from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.primitives import BOOL_ARGUMENT, INT_ARGUMENT
from hflz_ocaml.running.machine import PLATFORM
from hflz_ocaml.running.runs import FULL_FUEL, Run, Runner, is_boolean
from ocaml.generator import program, program_with_effects
from ocaml.oracles import interpret, judge_safety, judge_termination, needs_ocaml, run_in_ocaml, variants
from ocaml.support import formula, holds_on, load, on_bytecode

_SEEDS = range(rounds(60))
_STATES = range(4)

_HARNESS = """
let state = ref 0
let next bound = state := (!state * 75 + 74) mod 65537; Printf.printf "%d " bound; !state mod bound
let read_int () = next 11 - 4
module Random = struct
  let int n = if n = 0 then read_int () else if n < 0 then invalid_arg "Random.int" else next n
  let below n = if n <= 0 then invalid_arg "Random.int" else next n
  let bool () = next 2 = 1
end
let run start body =
  state := start;
  print_endline (match body () with
    | () -> "ok"
    | exception Assert_failure _ -> "Assert_failure"
    | exception Match_failure _ -> "Match_failure"
    | exception Division_by_zero -> "Division_by_zero"
    | exception Failure text -> Printf.sprintf "Failure %S" text
    | exception Invalid_argument text -> Printf.sprintf "Invalid_argument %S" text)
;;
"""

_CORNERS = [
    "match d 2, d 3 with _, _ -> ()",
    "match d 2, (d 3, d 4) with _, (_, _) -> ()",
    "match (d 2, d 3 : int * int) with pair -> ignore pair",
    "let _, _ = d 2, d 3 in ()",
    "let _, () = d 2, ignore (d 3) in ()",
    "let _, () = d 2, ignore (d 3) and _ = d 4 in ()",
    "let rec x = d 2 and y = d 3 in ignore (x + y)",
    "ignore (fst (ignore (d 2); succ, 1) (d 3))",
    "ignore (d 2 > 0 |> (&&) (d 3 > 5))",
    "ignore (((&&) (d 2 > 5)) (d 3 > 0))",
    "let f x = ignore (d 2); fun y -> x + y in ignore (f (d 3) (d 4)); ignore (f 1)",
    "ignore (if b then d 2, d 3 else d 4, d 5); if b then let _ = d 6 in (); ignore (d 7)",
    "if b then match n with 1 -> ignore (d 2) | _ -> match d 3 with 0 -> () | _ -> ignore (d 4); ignore (d 5)",
    "ignore @@ d @@ 9 + - d 3 * 2 + 7 mod 4 * 2 - n -1; 2 + 3 |> d |> fun x -> ignore (d 4); ignore (d (x + 1))",
    "if n = 1 = b || d 2 < 1 && d 3 < 1 != b then ignore (d 4); ignore (d (9 - let x = 2 in x + 3))",
    "let f 1 y = y in ignore (f 2)",
    "ignore (d (20 + -7 / 2), d (20 + -7 mod 2), d (20 + 7 / -2), d (20 + 7 mod -2), d (20 + -7 / -2))",
    "let ( ~- ) x = x + 1 and ( && ) a b = a || b in ignore (d (- (d 2)), d (5 + -1), d 3 > 5 && d 4 > 0)",
]
_PROGRAMS = [
    *[f"let d n = Random.int n\nlet main (n : int) (b : bool) = {body}" for body in _CORNERS],
    *map(program, _SEEDS),
]


def _run(runner: Runner, state: int) -> tuple[Run, list[int]]:
    """A run with the harness's draws, and the bounds that the harness prints."""
    bounds: list[int] = []
    arguments = {INT_ARGUMENT: state - 1, BOOL_ARGUMENT: state % 2 == 0}

    def choose(choice: Primitive, bound: int | None) -> int:
        nonlocal state
        if choice is PLATFORM:
            return 0
        if choice.name in arguments:
            return arguments[choice.name]
        state = (state * 75 + 74) % 65537
        bounds.append(2 if is_boolean(choice) else bound or 11)
        return state % 2 == 1 if is_boolean(choice) else state % bound if bound else state % 11 - 4

    with unlimited():
        return Run(runner.interpreter, choose, FULL_FUEL), bounds


@needs_ocaml
def test_the_interpreter_agrees_with_ocaml(tmp_path: Path) -> None:
    script = [_HARNESS]
    for text in _PROGRAMS:
        # Only the literal `Random.int 0` is the idiom for any integer.
        text = text.replace("Random.int (", "Random.below (")
        script.append(f"let body n b () = let module M = struct\n{text}\nend in M.main n b;;")
        script += [f"run {state} (body ({state - 1}) {str(state % 2 == 0).lower()});;" for state in _STATES]
    (tmp_path / "all.ml").write_text("\n".join(script))
    done = subprocess.run(["ocaml", "-w", "-a", "all.ml"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    lines = iter(done.stdout.splitlines())
    for text in _PROGRAMS:
        runner = Runner(load(text, ideal="true").program)
        for state in _STATES:
            run, bounds = _run(runner, state)
            assert " ".join([*map(str, bounds), run.failure[0] if run.failure else "ok"]) == next(lines), text


def test_the_translation_agrees_with_the_interpreter() -> None:
    outcomes = []
    for text in _PROGRAMS:
        runner, system = Runner(load(text, ideal="true").program), formula(text, ideal="true")
        for state in _STATES:
            run, bounds = _run(runner, state)
            # Guessing the result in the last draw makes the program fail, which tests the formula's result too.
            guesses = (
                [bounds[-2] - 1, 1 - bounds[-2]] if len(bounds) > 1 and run.choices[-1].name == "read_int ()" else []
            )
            drawn = [value for _, value in run.chosen("arguments", "draws")]
            for values in drawn, *[[*drawn[:-1], guess] for guess in guesses]:
                again, taken = on_bytecode(runner, values)
                outcomes.append(again.failure is None)
                assert holds_on(system, taken) == outcomes[-1], text
    assert 0.2 < sum(outcomes) / len(outcomes) < 0.8


@needs_ocaml
def test_the_interpreter_agrees_with_ocaml_on_effects() -> None:
    texts = ["{}\nlet () = {}".format(*program_with_effects(seed)) for seed in _SEEDS]
    transcripts = {text: transcript for text in texts if (transcript := interpret(text))}
    assert len(transcripts) > 0.91 * len(texts)
    for text, real in zip(transcripts, run_in_ocaml(list(transcripts)), strict=True):
        assert transcripts[text] == real, text


def _judged(judge, trap: str, seeds: range) -> Counter[tuple[bool, bool | None]]:
    found: Counter[tuple[bool, bool | None]] = Counter()
    for seed in seeds:
        text, call = program_with_effects(seed)
        if transcript := interpret(f"{text}\nlet () = {call}"):
            for variant in variants(text, transcript, Random(seed), 1, trap):
                found.update(judge(variant, call))
    return found


def test_no_formula_of_a_failing_program_is_valid() -> None:
    found = _judged(judge_safety, "assert false", range(rounds(14)))
    assert found[False, False] > 8 * found[False, None]
    assert found[True, True] or ROUNDS < 1  # Few of the programs are safe.


def test_no_formula_of_an_endless_program_is_valid() -> None:
    found = _judged(judge_termination, "spin_ ()", range(20, 20 + rounds(12)))
    assert found[False, None] > floor(20)
