"""The meaning of programs, and the limits that keep a run small."""

import re
import subprocess

import pytest

from hflz_ocaml.running.runs import Runner
from ocaml.running.evaluation import evaluate
from ocaml.running.runnable import Runnable

pytestmark = pytest.mark.usefixtures("deep")

_TYPES = """
type t = A | B of int | C | D of int * t | E of { mutable x : int; y : string }
type r = { p : int; mutable q : r option }
exception Two of int * string
module M = struct type u = U of int option type v = { w : char; z : unit } end
"""

_EXPRESSIONS = r"""
[-7 / 2; 7 / -2; -7 / -2; -7 mod 2; 7 mod -2; -7 mod -2]
[-5 land 12; -5 lor 2; 6 lxor -3; 3 lsl 4; -9 asr 1; -1 lsr 60; -1 lsr 0; 1 lsl 65]
[compare A C; compare C (B 0); compare (B 9) (D (0, A)); compare [1] [1; 0]; compare [|2|] [|1; 1|]]
[compare "b" "ab"; compare "a" "ab"; compare (1, "b") (1, "a"); compare (Some 0) None; compare false true]
[[||] == [||]; [|1|] == [|1|]; ref 1 = ref 1; (let r = ref 1 in r == r); Not_found = Exit; Two (1, "") = Two (1, "")]
(D (-1, B (-2)), E { x = -3; y = "\"\n\t\\" }, M.U (Some (-1)), { M.w = '\''; z = () }, [|[]; [()]|], ref 'a')
let a = { p = 1; q = None } in let b = { a with p = 2 } in a.q <- Some b; a
let log = ref [] in let see x = log := x :: !log; x in ignore (see 1, see 2 + see 3, [see 4; see 5]); !log
let log = ref [] in let a = [|0|] in (log := 1 :: !log; a).(log := 2 :: !log; 0) <- (log := 3 :: !log; 1); !log
let make () = let exception L in L, (function L -> 1 | _ -> 0) in let a, f = make () and b, _ = make () in f b, a = b
(try (match raise Exit with exception Not_found -> 1 | () -> 2) with Exit when false -> 3 | Exit -> 4)
(try (match 1 with exception Exit -> 1 | _ -> raise Exit) with Exit -> 2)
List.map (function 'a' .. 'f' | 'z' -> 1 | _ -> 0) ['a'; 'g'; 'z']
(match [|1; 2|] with [|_|] -> 0 | [|_; y|] -> y | _ -> 9)
Printf.sprintf "%5d|%-5d|%05d|%+d|% d|%x|%#X|%#o|%u|%#d" 42 42 (-42) 1 1 (-1) 255 8 (-1) 1234567
Printf.sprintf "%5s|%-5s|%S|%c|%C|%b|%6B" "a" "b" "\001\"" 'c' '\n' true false
List.map int_of_string_opt ["007"; "-1_0"; "+5"; "0x7fffffffffffffff"; "4611686018427387904"; "0b11"; "0u7"]
List.map int_of_string_opt ["_1"; ""; "1 "; "-"; "0x"]
raise (Two (-1, "a"))
[|1|].(1)
"abc".[-1]
1 mod 0
""".strip().splitlines()


@pytest.mark.needs("ocaml")
def test_values_are_those_of_the_toplevel() -> None:
    phrases = "".join(f"{each};;\n" for each in [_TYPES, *_EXPRESSIONS])
    command = ["ocaml", "-noprompt", "-noinit", "-no-version", "-w", "-a"]
    output = subprocess.run(command, input=phrases, capture_output=True, text=True, check=True).stdout
    answers = [re.sub(r"\n *", " ", each.strip()) for each in re.split(r"^(?=- :|Exception:)", output, flags=re.M)[1:]]
    expected = [each[:-1] if each.startswith("Exception") else each.partition(" = ")[2] for each in answers]
    assert [evaluate(each, _TYPES) for each in _EXPRESSIONS] == expected


def test_exit_and_overflow_pass_all_handlers() -> None:
    assert evaluate("try exit 1 with _ -> ()") == "exit"
    goal = Runnable("let () = try ignore (max_int + 1) with _ -> ()", overflow=True)
    assert Runner(goal.program).follow([]).failure[0] == "overflow"


def test_long_lists_and_loops_need_no_stack() -> None:
    definitions = "let rec up n l = if n = 0 then l else try up (n - 1) (n :: l) with Exit -> l"
    definitions += "\nlet rec down n l = match n with 0 -> l | _ -> down (n - 1) (n :: l) | exception Exit -> l"
    assert evaluate("down 110_000 [] < down 110_000 [0], List.length (up 20_000 [])", definitions) == "(true, 20000)"


@pytest.mark.parametrize(
    "body",
    [
        "Array.make 1_000_000_000 0",
        "String.make 1_000_000_000 'a'",
        'Printf.sprintf "%1000000000d" 1',
        'let rec f s = f (s ^ s) in f "a"',
        "let rec f n = f (n * n) in f 2",
        "let rec f n = 1 + f n in f 2",
        "let a = { next = None } in a.next <- Some a; a = a",
    ],
)
def test_fuel_bounds_time_and_memory(body: str) -> None:
    goal = Runnable(f"type t = {{ mutable next : t option }} let main () = ignore ({body})")
    run = Runner(goal.program).follow([], 20_000)
    assert not run.finished and not run.failure
