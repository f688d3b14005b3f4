"""Operands, patterns and defaults are evaluated in the order of each version's bytecode."""

from random import Random

import pytest

from amounts import floor, rounds
from hflz_chc.support.source import InputError
from hflz_ocaml.ir.platforms import Platform
from ocaml.compilers import OCaml, each_version
from ocaml.oracles import REJECTED, checked, interpret, run_in_ocaml, truth, variants
from ocaml.orders import program
from ocaml.support import formula


@each_version
def test_random_programs_run_as_in_ocaml(ocaml: OCaml) -> None:
    texts, agreeing = [program(seed) for seed in range(rounds(100))], 0
    for text, real in zip(texts, run_in_ocaml(texts, ocaml), strict=True):
        try:
            own = real.outcome != REJECTED and interpret(text, ocaml)
            assert not own or own == real, text
            agreeing += bool(own)
        except InputError as error:
            assert "is not supported" in error.message, text
    assert agreeing > floor(80)


_BY_VERSION = [
    "let f (Some x) y = x + y\nlet () = say 0; let g = f None in say 1; say (g 2)",
    "let r = ref 0\nlet f { contents = x } = function y -> x + y\nlet () = let g = f r in incr r; say (g 0)",
    "let f ?(n = see 1) () = fun y -> n + y\nlet () = let g = f () in say 2; say (g 0 + g 0)",
    "let f ?(a = 0) ~b c = a + b + c\nlet () = let g = f ~a:(see 1) 2 in say 3; say (g ~b:4)",
]


@each_version
def test_programs_that_depend_on_the_version(ocaml: OCaml) -> None:
    assert [interpret(text, ocaml) for text in _BY_VERSION] == run_in_ocaml(_BY_VERSION, ocaml)


@pytest.mark.parametrize("text", _BY_VERSION)
@pytest.mark.parametrize("version", [413, 503])
def test_the_formula_allows_the_run_of_each_version(text: str, version: int) -> None:
    transcript = interpret(text, Platform(version))
    assert transcript
    (failing,) = variants(text, transcript, Random(0), 0, "assert false")
    assert truth(formula(failing)) is False


@pytest.mark.parametrize(
    "text",
    [
        "let f (Some x) y = x + y\nlet main n = f (Some n) 1",
        "type r = { a : int }\nlet main l = List.fold_left (fun { a } x -> { a = a + x }) { a = 0 } l",
        "let f ?(n = 1) () = fun y -> n + y\nlet main n = let g = f () in g n",
    ],
)
def test_no_question_about_the_version_where_it_cannot_matter(text: str) -> None:
    assert "since" not in checked(text).operations


@each_version
def test_a_crlf_in_a_string(ocaml: OCaml) -> None:
    text = 'let () = say (String.length "a\r\nb"); say (String.length (Printf.sprintf {|%d\r\n|} (see 1)))\r\n'
    assert [interpret(text, ocaml)] == run_in_ocaml([text], ocaml)


@pytest.mark.parametrize("failing", ["(assert false)", "(fun 0 -> ()) 1", "let Some x = None in x"])
def test_a_run_does_not_read_a_place_on_which_the_versions_differ(failing: str) -> None:
    handler = "with Assert_failure {0} | Match_failure {0} -> say {1}"
    assert interpret(f"let () = try {failing} {handler.format('(_, _, column)', 'column')}") is None
    assert interpret(f"let () = try {failing} {handler.format('(_, _, _)', 1)}")
