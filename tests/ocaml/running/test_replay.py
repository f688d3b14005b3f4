"""Replay scripts, under the real `ocaml`."""

import subprocess

import pytest

from ocaml.running.runnable import Runnable

pytestmark = [pytest.mark.usefixtures("deep"), pytest.mark.needs("ocaml")]


@pytest.fixture
def replay(file):
    def run(goal: Runnable, search: str = "paths") -> str:
        (output,) = goal.outputs(goal.found_by(search))
        path = file(output.text.encode("utf-8", "surrogateescape"), "replay.ml")
        ended = subprocess.run(["ocaml", path], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
        assert ended.returncode == 2
        return " ".join(ended.stderr.decode().split())

    return run


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("let main x = assert (x + Stdlib.read_int () + Stdlib.Random.int 5 <> -9 || Random.bool ())", "1, 13"),
        ("open Random\nlet main () = assert (Random.int 0 <> -4 || bits () <> 7 || full_int 9 <> 8)", "2, 14"),
        (
            "let main n = (try ignore (Random.int n) with _ -> ());\n assert (n <> 0 || Random.int 3 = 0)",
            "2, 1",
        ),
        (b"\xef\xbb\xbflet x = 1\r\n(* \xff \xc3\xa9 *) let main y =\r\n  assert (x <> y)\r\n", "3, 2"),
        ("#!/usr/bin/env ocaml\n(* é *) let () = assert (read_int () > 0) (* the end *)", "2, 18"),
        ("let g = ref ignore let f x = !g (x + 1) ;; g := (fun x -> assert (x > 0)) let f = 1", "1, 58"),
        ("type t = A | B let f x = assert (x = A) type u = B let f = 1", "1, 25"),
        ("let ( +! ) a b = assert (a <> b + 2)", "1, 17"),
        ("type t = A of { mutable x : int }\nlet v1 (A a) (A b) = a.x <- 1; b.x <- 2; assert (a.x = 1)", "2, 41"),
        ("type t = { mutable all : t array }\nlet main t = Array.iter (fun u -> assert (u != t)) t.all", "2, 34"),
        ('let main ?(s = "") ~c () = assert (s <> "\\"\\255" || c <> \'\\\'\')', "1, 27"),
    ],
)
def test_an_assertion_fails_at_the_same_place(text: str | bytes, place: str, replay) -> None:
    assert replay(Runnable(text, ideal=True)) == f'Exception: Assert_failure ("p.ml", {place}).'


def test_an_exception_has_the_same_arguments(replay) -> None:
    goal = Runnable('exception Bad of int list * string\nlet main l = if l = [-1] then raise (Bad (l, {|a"b|}))')
    assert goal.report_by("paths")[0].endswith('uncaught exception Bad ([-1], "a\\"b")')
    assert replay(goal) == 'Exception: Bad ([-1], "a\\"b").'


def test_the_file_name_stays_text(replay) -> None:
    goal = Runnable("let () = assert false", name='a"\n;; exit 0 (*\\.ml')
    assert replay(goal, "testing").startswith('Exception: Assert_failure ("a??;; exit 0')


@pytest.mark.parametrize(
    "body",
    ["x + 1", "x - 1", "x * 3", "x / -1", "-x", "abs x", "x lsl 2", "Int.succ x", "Stdlib.pred x", "incr (ref x)"],
)
def test_overflow_stops_the_script(body: str, replay) -> None:
    assert replay(Runnable(f"let main x = try ignore ({body}) with _ -> ()", overflow=True)) == "integer overflow"


def test_a_lasso_repeats_its_draws(replay) -> None:
    text = "let rec f n = if read_int () = n then 1 + f (1 - n) else 0\nlet main () = if Random.bool () then f 0 else 0"
    assert replay(Runnable(text, termination=True)).startswith("Stack overflow")


def test_a_crlf_stays_in_a_string(replay) -> None:
    text = b'let f x =\r\n  assert (String.length "a\r\nb" < 3 || x <> 1)\r\nlet f = 1\r\n'
    (output,) = (goal := Runnable(text)).outputs(goal.found_by("paths"))
    assert '"a\r\nb"' in output.text
    assert replay(goal) == 'Exception: Assert_failure ("p.ml", 2, 2).'


@pytest.mark.parametrize(
    "text",
    [
        'let () = Scanf.scanf "%d %d" (fun a b -> assert (a + read_int () <> 7 * b + 100))',
        'open Scanf let () = bscanf Scanning.stdin " %c%s" (fun c s -> assert (c <> \'+\' || s <> "no"))',
        'let b = Scanf.Scanning.from_channel stdin let () = Scanf.bscanf b "%d,%B" (fun n t -> assert (t || n < 3))',
        'let rec sum n = match Scanf.scanf " %d" Fun.id with k -> sum (n + k) | exception End_of_file -> n\n'
        "let () = assert (sum 0 <> 12)",
        'let () = try Scanf.scanf "%d" ignore with Scanf.Scan_failure _ -> Scanf.scanf "%c" (fun c -> assert false)',
        'let get b = Scanf.bscanf b " %d" (fun n -> assert (n <> 5))',
        'let b = Scanf.Scanning.stdin let () = Scanf.bscanf b "%d " ignore; assert (Scanf.Scanning.end_of_input b)',
    ],
)
def test_the_real_scanf_reads_the_input(text: str, replay) -> None:
    assert replay(Runnable(text)).startswith("Exception: Assert_failure")
