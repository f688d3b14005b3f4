"""Entry points, witnesses, testing and reports."""

import json
from pathlib import Path

import pytest

from hflz.frontend import Witness
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import ask_z3
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError
from ocaml.support import constant, formula, holds_on, load

_EXAMPLES = Path(__file__).parents[2] / "examples"


def _failure(text: str) -> list[str]:
    goal = load(text)
    with unlimited():
        witness = Witness(json.loads(json.dumps(goal.searches()[0].run(0).data)))
        goal.check_witness(witness, ask_z3)
        return list(goal.report(False, witness))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("let f x = x\nlet main x = x", "main"),
        ("let main x = x\nlet () = main ()", "main"),
        ("let f x = x\nlet main = f", "main"),
        ("let f x = x\nlet main = f 1", "none, only the top level"),
        ("let main x = x\nlet main = 1", "main (hidden #1)"),
        ("let f x = x\nlet g x = f x\nlet rec h x = h x", "g, h"),
        ("let f x = x\nlet g x = x\nlet () = ignore (1 |> f)", "g"),
        ("let f x = x\nlet n = abs (read_int ())", "f"),
        ("let add x y = x + y\nlet increment = add 1", "increment"),
        ("let rec even n = n = 0 || odd (n - 1) and odd n = n <> 0 && even (n - 1)", "even, odd"),
        ("let rec f x = g x and g x = f x\nlet h x = f x", "h"),
        ("let rec f x = g x and g x = x", "f"),
        ('let f x = x\nlet () = "hi" |> print_endline', "f"),
        ("let f x = x\nlet () = print_int @@ (3 |> min 2)", "f"),
        ("let f x = x\nlet next = ( + ) 1\nlet two = next 1", "f"),
        ("let f x y z = x + y + z\nlet g = f 1\nlet h = g 2", "h"),
        ("let f x y = x + y\nlet alias = f\nlet g = alias 1", "g"),
        ("let f = let go x y = x + y in go 0", "f"),
        ("let f = let k = 1 in fun x y -> x + y + k\nlet g = f 1", "g"),
        ("let f, g = (fun x y -> x + y), 1\nlet h = f g", "h"),
        ("let f x = x\nlet _ = f", "f"),
        ("let f x = x\nlet table = Array.init 3 (fun i -> i * i)\nlet r = ref (List.length [1])", "f"),
        ("let f x = ()\nlet g x = x\nlet () = List.iter f [1]", "g"),
        ("let f x = ()\nlet g x = x\nlet () = for i = 1 to 2 do f i done", "g"),
        ("let f x = x\nlet () = for i = 1 to 2 do print_int i done", "f"),
        ("let sum = List.fold_left ( + ) 0", "sum"),
        ("module M = struct let f x = x let ( + ) a b = a let main x = x end", "M.f, M.+, M.main"),
        ("module M : sig val f : int -> int end = struct let f x = x let g x = x end", "M.f"),
        ("module M = struct let main x = x let g x = x end\nopen M", "main"),
        ("let f x = x\nlet g x = f x\nlet table = (f, g)", "g"),
        ("let f x y = x + y\nlet g = f 1\nlet h x = x\nlet n = g 2", "h"),
        ("let f x = x\nlet g x = x\nlet pipe = ( |> )\nlet n = pipe 1 f", "g"),
        ("let f x = x\nlet g x = x\nlet n = ((f, 1) |> fst) 2", "g"),
    ],
)
def test_entry_points(text: str, expected: str) -> None:
    goal = load(text)
    assert goal.report(True, None)[0].partition(": ")[2] == expected
    assert goal.question == {}


def test_a_chosen_entry_point() -> None:
    text = "let n = 1\nlet f x = x\nlet twice g x = g (g x)\nlet main x = x"
    goal = load(text, entry="f")
    assert (goal.question, goal.info()) == ({"entry": "f"}, {"entry point": "f"})
    for name, message in ("n", "not a function"), ("g", "not defined"):
        with pytest.raises(InputError, match=message):
            load(text, entry=name)


@pytest.mark.parametrize(
    ("text", "exception", "call"),
    [
        ("let main x y = assert (x = y)", "1:16: uncaught exception Assert_failure", None),
        (
            "let main (x, b) () = if b then 1 / (x + 7) else 0",
            "1:32: uncaught exception Division_by_zero",
            "main (-7, true) ()",
        ),
        ("let main x = assert (x > -3)", "1:14: uncaught exception Assert_failure", "main (-3)"),
        ("let main x = assert (x <> 123456789)", "1:14: uncaught exception Assert_failure", "main 123456789"),
        ("let main = function 0 -> ()", "1:12: uncaught exception Match_failure", "main 1"),
        ('let f x = x\nlet ( ! ) (s : string) = failwith "no"', '2:26: uncaught exception Failure "no"', '( ! ) ""'),
        ("let main n = Random.int n", '1:14: uncaught exception Invalid_argument "Random.int"', "main 0"),
        (
            "let () = assert false\nlet main x = x",
            "1:10: uncaught exception Assert_failure",
            "none, the top level fails",
        ),
        ("let rec f n = if n = 0 then 0 else 1 + f (n - 1)\nlet main () = assert (f 50_000 < 0)", "2:15", "main ()"),
        ("let rec f n = if n < 200_000 then f (n + 1) else assert false\nlet main () = f 0", "1:50", "main ()"),
        ("let rec f x = f (x * x + 2)\nlet main x = if x = 77 then assert false else f x", "2:29", "main 77"),
    ],
)
def test_a_failure_is_found_and_shrunk(text: str, exception: str, call: str | None) -> None:
    lines = _failure(text)
    assert lines[0].startswith(f"p.ml:{exception}")
    assert lines[1] == f"call: {call}" or (call is None and lines[1] in ("call: main 0 1", "call: main 1 0"))


def test_the_unsafe_example() -> None:
    assert _failure((_EXAMPLES / "dice.ml").read_text())[:4] == [
        "p.ml:6:36: uncaught exception Assert_failure",
        "call: main 1",
        "draws, in order:",
        "  p.ml:2:15: Random.int gives 0",
    ]


_TWO_ENTRIES = """
let limit = read_int ()
let fine x = x + 1
let faulty (x, b) = if b && x > limit then assert (Random.int 3 < 2)
"""
_GOOD = {"entry": "faulty", "arguments": [1, True], "draws": [0, 2]}


def test_the_values_of_a_refutation_become_a_witness() -> None:
    goal, values = load(_TWO_ENTRIES), [40, 1, 90, True, 2]
    assert not holds_on(formula(_TWO_ENTRIES), values)
    witness = goal.witness_from(goal.views()[0], [constant(value) for value in values])
    assert witness.data == _GOOD
    goal.check_witness(witness, ask_z3)
    with pytest.raises(Undecided):
        goal.witness_from(goal.views()[0], [constant(40)])


@pytest.mark.parametrize(
    "data",
    [
        None,
        [],
        {},
        {**_GOOD, "more": 1},
        *[{**_GOOD, "entry": entry} for entry in ["fine", "limit", None, 1, ["faulty"]]],
        *[
            {**_GOOD, "arguments": bad}
            for bad in [[], [0, True], [1, 1], [True, True], [1.0, True], [1, True, 0], "ab"]
        ],
        *[{**_GOOD, "draws": bad} for bad in [[0], [0, 1], [0, 3], [0, -1], [0, 2, 0], [0, "2"], [0, None], None]],
    ],
    ids=str,
)
def test_a_damaged_witness_is_rejected(data: object) -> None:
    with pytest.raises(Rejected):
        load(_TWO_ENTRIES).check_witness(Witness(data), ask_z3)
