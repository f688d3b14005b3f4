"""Pieces of programs with `open`, comments, input and large products. Each defines `compute`, from and to integers."""

import re
from random import Random

_REMARKS = [
    *["a remark", "it's", "'\"'", '"*)"', '"(*"', '"\\"*)"', "{|*)|}", '{x|"|}|x}', "'\\''", "'\\\"'", "* )", "( *"],
    *["let main _ = assert false", "assert false;", "\n", "caf\N{LATIN SMALL LETTER E WITH ACUTE}", "f' x'", '"\\\\"'],
]


def _comment(rng: Random, depth: int = 2) -> str:
    parts = [_comment(rng, depth - 1) if depth and rng.random() < 0.25 else rng.choice(_REMARKS) for _ in range(3)]
    return f"{rng.choice(['(*', '(*', '(**'])} {' '.join(parts[: rng.randint(1, 3)])} *)"


def commented(rng: Random, text: str) -> str:
    return re.sub(
        r"\b(?:in|then|else|with|do) ", lambda word: word[0] + f"{_comment(rng)} " * (rng.random() < 0.3), text
    ) + _comment(rng)


# Each name has another meaning in some of the modules, at a type that all its uses fit.
_OWN = """let length _ = 7
let compare _ _ = 2
let max a _ = a
let abs x = x + 1
let succ x = x + 2
let hd _ = 5
let neg x = x
module Own = struct let max a b = a - b let hd _ = 3 let ( + ) = ( - ) module List = struct let length _ = 1 end end
module Shown : sig val neg : int -> int end = struct let neg x = 2 * x let succ x = x end
"""
_MODULES = ["List", "Int", "Own", "Shown", "Fun", "Option", "ListLabels"]
_USES = ["length [@; 1]", "max @ @", "abs @", "succ @", "hd [@]", "neg @", "@ + @", "List.length [@; 0]"]


def opening(rng: Random) -> str:
    def expression(depth: int) -> str:
        if depth == 0:
            return rng.choice(["n", "n", "2", "(-1)"])
        inner = re.sub("@", lambda _: expression(depth - 1), rng.choice(_USES))
        shape = rng.choice(["({1})", "({1})", "({0}.({1}))", "(let open {0} in {1})", "(let open! {0} in {1})"])
        return shape.format(rng.choice(_MODULES), inner)

    opened = "".join(f"open {each}\n" for each in rng.sample(_MODULES, rng.randint(0, 2)))
    return f"{_OWN}{opened}let compute n = {expression(3)}\n"


_HANDLED = [
    "End_of_file",
    "Failure _",
    'Failure "int_of_string"',
    "Sys_error _",
    "End_of_file | Failure _",
    "_",
    "Exit",
]
_READS = [
    *["get ()", "try # with ? -> $", "try # with ? -> $ | ? -> $", "match # with v -> v + 1 | exception (?) -> $"],
    *["match read_int_opt () with Some v -> clamp v | None -> $", "try # with e -> incr count; raise e"],
    *["try # with e when e = End_of_file -> $", "Fun.protect ~finally:(fun () -> incr count) (fun () -> #)", "# - #"],
    "let sum = ref 0 in (try for _ = 1 to 2 do sum := !sum + get (); incr count done with ? -> ()); !sum",
]


def reading(rng: Random, low: int, high: int) -> str:
    """Only the inputs from `low` to `high` matter."""

    def expression(depth: int) -> str:
        holes = {"#": lambda: expression(depth - 1), "?": lambda: rng.choice(_HANDLED)}
        holes["$"] = lambda: rng.choice(["n", "0", "8", "-4", "!count"])
        return f"({re.sub('[#?$]', lambda hole: holes[hole[0]](), rng.choice(_READS) if depth else 'get ()')})"

    return (
        f"let count = ref 0\nlet clamp v = if {low} <= v && v <= {high} then v else 0\n"
        f"let get () = clamp (read_int ())\nlet compute n = let v = {expression(2)} in v + !count\n"
    )


def product(rng: Random) -> str:
    """The result is positive with unbounded integers, from -1 on. About half of them wrap around by 3."""
    factor, times = rng.choice([(3, 38), (31, 12), (1000, 6), (65599, 3), (1103515245, 2)])
    times += rng.randint(-2, 1)
    return rng.choice(
        [
            f"let compute n = (n + 2){f' * {factor}' * times}\n",
            f"let rec power x k = if k <= 0 then x else power (x * {factor}) (k - 1)\n"
            f"let compute n = power (n + 2) {times}\n",
            f"let compute n = let h = ref 1 in for i = 1 to {times} + n do h := !h * {factor} + i done; !h\n",
            "let rec fact k = if k <= 1 then 1 else k * fact (k - 1)\n"
            f"let compute n = fact (n + {rng.randint(15, 21)})\n",
            f"let compute n = (n + 2) lsl {rng.randint(57, 61)}\n",
        ]
    )
