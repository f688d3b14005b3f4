"""Both readers give the same formula and the same checks, whichever compiler types the file."""

from pathlib import Path

import pytest

from hflz.syntax.printer import print_system
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError, Source
from hflz_ocaml import FRONTEND
from ocaml import generator, orders
from ocaml.compilers import OCaml, each_version
from ocaml.test_language import ACCEPTED, PROGRAMS

_OBSERVERS = "let say v = ignore (Random.int v)\nlet see v = say v; v\nlet tell v = say (if v then 1 else 2)\n"
_EXAMPLES = Path(__file__).parents[2] / "examples"

_SAVED = [
    b"\xef\xbb\xbflet main n =\r\n\tassert (n > 0) (* caf\xc3\xa9 *)",
    b'let s = "a\r\nb"\r\nlet main () = assert (String.length s = 3); Printf.printf "%d\r\n" 1\r\n',
    b'#!/usr/bin/env ocaml\n#print_depth 3;;\nlet r = ref [];;\nr := [ 1 ];;\nevent "start"; assert (!r <> [])',
    b'# 7 "other.ml"\nlet main n = (assert (n <> 0)); begin match n with 1 -> () end',
    b"let f (Some x) y = x + y\nlet g (Some x) = function y -> x + y\nlet h (Some x) = (function y -> x + y)\n"
    b"let i (Some x) = fun y -> x + y\nlet main o = ignore (f o, g o, h o, i o)",
    b"let f ?(n = Random.int 2) () = fun y -> n + y\nlet g ?(a = 0) ~b c = a / b + c\n"
    b"let main n = let h = g ~a:(Random.int n) 2 in f () (h ~b:n) :: List.map (g ~b:1) [ n ]",
    b"module M : sig type t val make : int -> t val get : t -> int end = struct\n"
    b"type t = int let make n = abs n let get n = assert (n >= 0); n end\n"
    b"open M\nlet f n = get (make n)\nlet f n = 1 / n",
    b"let main c n = (n |> succ |> ignore); print_int @@ abs n; match c with 'a' .. 'z' | '0' | '1' -> ()",
]


def translated(data: bytes, reader: str) -> tuple[object, ...]:
    with unlimited():
        goal = FRONTEND.load(Source.decode("p.ml", data), {"reader": reader})
        formula = print_system(goal.views()[0].system)
        return formula, [check.label for check in goal.checks()], goal.info(), goal.program.interface.uncovered


def samples(count: int) -> list[bytes]:
    texts = [
        *[PROGRAMS[name] for name in ACCEPTED[:: max(1, 60 // count)]],
        *map(orders.program, range(count)),
        *[generator.program_with_effects(seed)[0] for seed in range(count)],
    ]
    programs = [*[_OBSERVERS + text for text in texts], *map(generator.program, range(count))]
    return [*_SAVED, *[path.read_bytes() for path in sorted(_EXAMPLES.glob("*.ml"))], *map(str.encode, programs)]


@each_version
def test_the_readers_agree(ocaml: OCaml, monkeypatch: pytest.MonkeyPatch) -> None:
    ocaml.put_on_path(monkeypatch)
    programs, compared = samples(12), 0
    for data in programs:
        try:
            embedded = translated(data, "embedded")
        except InputError:
            assert data not in _SAVED
            continue
        assert translated(data, "compiler") == embedded, data.decode()
        compared += 1
    assert compared > 0.8 * len(programs)
