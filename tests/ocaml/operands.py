"""Random programs whose operands read and assign to the same variables, so that the result shows their order."""

import re
from random import Random

PRELUDE = """
type pair = { left : int; mutable right : int }
type two = Two of int * int
exception Both of int * int
let shared = ref 1
let cells = [| 1; 2; 3; 4 |]
let next () = incr shared; !shared
let small a b = a - 2 * b
let swapped a b = b * 3 + a
let second _ b = b
let rec large a b = if a > 99999 then large (a - 1) b else 3 * a - b
let tupled (a, b) = a - 3 * b
let staged a = incr shared; fun b -> a - b + !shared
let three a b c = a + 2 * b - 3 * c
let labelled ~x ~y = x - 2 * y
let optional ?(x = 1) y = x - 2 * y
let digest = List.fold_left (fun sum x -> 3 * sum + x) 0
"""

# Each variable, with its first value and an integer that shows its last one.
_LOCALS = {
    "r": ("ref n", "!r"),
    "q": ("ref 2", "!q"),
    "b": ("ref true", "Bool.to_int !b"),
    "l": ("ref [1]", "List.length !l"),
    "f": ("ref succ", "!f 0"),
    "s": ('ref "abcd"', "String.length !s"),
    "a": ("ref [| 5; 6; 7; 8 |]", "!a.(1) - !a.(2)"),
    "p": ("ref { left = 1; right = 2 }", "!p.right"),
    "c": ("ref 'a'", "Char.code !c"),
    "o": ("{ left = 3; right = 4 }", "o.right"),
}
_GLOBALS = {"shared": "!shared", "cells": "cells.(1) - cells.(2)"}

# A capital letter on its own is a hole: an integer, a Boolean, a statement, a position from 0 to 3, a list,
# a function, a text, an array, a record or a character.
_LEAVES = {
    "I": ["!r", "!r", "!r", "!r", "!q", "!shared", "2", "0", "1", "next ()", "cells.(1)", "o.right", "!p.right", "n"],
    "B": ["!b", "!b", "true", "!r > 2"],
    "U": ["incr r", "incr r", "r := !r + 2", "decr q", "incr shared", "b := not !b", "cells.(1) <- 9", "o.right <- 7"],
    "P": ["!q land 3", "1", "!r land 3"],
    "L": ["!l", "[]"],
    "F": ["!f", "!f", "succ", "small 1"],
    "T": ["!s", '"bcde"'],
    "A": ["!a", "!a", "cells"],
    "R": ["!p", "!p", "o"],
    "C": ["!c", "'b'"],
}
_FORMS = {
    "I": [
        *["U; I"] * 12,
        *["I + I", "I - I", "I * I", "I land I", "I lor I", "I lxor I", "I lsl P", "I asr P", "(abs I) lsr P", "- I"],
        *["I + I * 2", "I + 1 + I", "I - (I + 3)", "I / I", "I mod I", "I / 2", "I mod 4", "I * 0", "succ I"],
        *["small I I", "swapped I I", "second I I", "large I I", "tupled (I, I)", "staged I I", "three I I I"],
        *["(three I I) I", "let g = three I I in g I", "labelled ~y:I ~x:I", "let g = labelled ~y:I in g ~x:I"],
        *["optional ~x:I I", "(fun x y -> x - 2 * y) I I", "let g x y = y - 2 * x in g I I", "F I", "I |> F", "F @@ I"],
        *["min I I", "max I I", "compare I I", "compare C C", "compare B B", "compare T T", "compare L L"],
        *[
            "Int.compare I I",
            "Int.sub I I",
            "Int.max I I",
            "Char.compare C C",
            "String.compare T T",
            "Bool.compare B B",
        ],
        *["fst (I, I)", "snd (I, I)", "let (x, y) = (I, I) in x - 2 * y", "let x = I and y = I in x - 2 * y"],
        *["let x = I in U; x", "let x = I in I - x", "match I, I with (0, y) -> y | (x, y) -> x - 2 * y"],
        *["match I with 1 -> I | x when B -> x | x -> x + 1", "match Two (I, I) with Two (x, y) -> x - 2 * y"],
        *["try raise (Both (I, I)) with Both (x, y) -> x - 2 * y", "try I with Division_by_zero -> I"],
        *["if B then I else I", "if B then 1 else 0", "Bool.to_int B", "A.(P)", "Array.unsafe_get A P", "R.right"],
        *[
            "R.left",
            "Char.code C",
            "digest L",
            "digest (Array.to_list [| I; I |])",
            "String.length T",
            "List.nth [I; I] 1",
        ],
    ],
    "B": [
        *[
            "U; B",
            "U; B",
            "I < I",
            "I = I",
            "I >= I",
            "I == I",
            "I <> I",
            "B && B",
            "B || B",
            "not B",
            "B = B",
            "C < C",
        ],
        *[
            "T = T",
            "T < T",
            "L = L",
            "(I, I) < (I, I)",
            "R == R",
            "Int.equal I I",
            "String.equal T T",
            "Char.equal C C",
        ],
    ],
    "U": [
        *[
            "r := I",
            "r := I",
            "q := I",
            "shared := I",
            "b := B",
            "l := L",
            "f := F",
            "s := T",
            "a := A",
            "p := R",
            "c := C",
        ],
        *["A.(P) <- I", "A.(P) <- I", "Array.unsafe_set A P I", "R.right <- I", "if B then U", "ignore I", "U; U"],
        *["for i = P to P do q := !q + i done", "(U; shared) := I", "incr (U; shared)"],
    ],
    "P": ["I land 3", "U; P"],
    "L": ["I :: L", "[I; I]", "L @ L", "l := [7]; L", "U; L"],
    "F": [
        "f := pred; F",
        "U; F",
        "if B then F else F",
        "small I",
        "staged I",
        "three I I",
        "let x = I in fun y -> x - y",
    ],
    "T": ['s := "wxyz"; T', "U; T", "T ^ T", 'Printf.sprintf "%4d%d" I I'],
    "A": ["a := [| 0; 9; 4; 2 |]; A", "U; A", "[| I; I; 3; 4 |]", "Array.make 4 I", "if B then A else A"],
    "R": ["p := { left = 8; right = 9 }; R", "U; R", "{ left = I; right = I }", "{ R with left = I }"],
    "C": ["c := 'z'; C", "U; C", "T.[P]", "String.unsafe_get T P"],
}


_ASSIGNMENTS = {
    "I": "incr r",
    "B": "b := not !b",
    "U": "incr r",
    "P": "decr q",
    "L": "l := [7]",
    "F": "f := pred",
    "T": 's := "wxyz"',
    "A": "a := [| 0; 9; 4; 2 |]",
    "R": "p := { left = 8; right = 9 }",
    "C": "c := 'z'",
}
_HOLE = re.compile(r"\b[A-Z]\b")


def expression(random: Random, kind: str = "I", depth: int = 3) -> str:
    is_leaf = depth == 0 or (depth < 3 and random.random() < 0.3)
    form = random.choice((_LEAVES if is_leaf else _FORMS)[kind])
    return f"({_HOLE.sub(lambda hole: expression(random, hole[0], depth - 1), form)})"


def clash(random: Random) -> str:
    """An integer expression in which one operand reads a local reference, and the others assign to it."""
    kind = random.choice("IIIIBUC")
    form = random.choice([each for each in _FORMS[kind] if len(_HOLE.findall(each)) > 1 and "U" not in each])
    reader = random.choice(list(_HOLE.finditer(form)))

    def operand(hole: re.Match[str]) -> str:
        if hole.start() == reader.start():
            return f"({_LEAVES[hole[0]][0]})"
        return f"({_ASSIGNMENTS[reader[0]]}; {expression(random, hole[0], random.randrange(2))})"

    shape = {"I": "({})", "B": "Bool.to_int ({})", "U": "({}); 0", "C": "Char.code ({})"}[kind]
    return shape.format(_HOLE.sub(operand, form))


def program(body: str) -> str:
    """`compute` takes an integer. Its result depends on that of `body`, and on what that leaves in the variables."""
    words = set(re.findall(r"[\w']+", body))
    used = {name: each for name, each in _LOCALS.items() if name in words}
    state = [shown for _, shown in used.values()] + [shown for name, shown in _GLOBALS.items() if name in words]
    text = "let compute (n : int) =\n" + "".join(f"  let {name} = {first} in\n" for name, (first, _) in used.items())
    text += f"  let result = try {body} with Division_by_zero -> 0 in\n"
    text += f"  result{''.join(f' + {7 * i} * ({shown})' for i, shown in enumerate(state, 1))}\n"
    for line in reversed(PRELUDE.strip().splitlines()):
        name = re.match(r"let (?:rec )?(\w+)", line)
        text = f"{line}\n{text}" if not name or re.search(rf"\b{name[1]}\b", text) else text
    return text
