"""The smallest input for each kind of fault that a reader has had. `‸` marks the place of the error."""

import pytest

import hflz
from fuzz.readers import READERS
from hflz_chc.support.source import InputError, Source

_FINDS = [
    ("ocaml", "‸ \n", "the input is empty"),
    ("ocaml", "let ‸true n = 0", "`true` takes no argument"),
    ("ocaml", "let f = function ‸() n -> 0", "`()` takes no argument"),
    ("ocaml", "let f = function ‸[] n -> 0", "`[]` takes no argument"),
    ("ocaml", "type t = ‸true | false\nlet main () = assert (true < false)", "a new meaning for `true`"),
    ("ocaml", "type t = A | ‸[]\nlet main = function [] -> () | _ :: _ -> ()", "a new meaning for `[]`"),
    ("ocaml", "type t = A | (‸::) of int * t", "a new meaning for `::`"),
    ("ocaml", "exception ‸()", "a new meaning for `()`"),
    ("ocaml", "let () = for ‸1 = 1 to 2 do () done", "must be a variable"),
    ("model", "var x: int = 0 action a do ‸x := x' + 1 spec s: always x = 0", "takes no prime"),
    ("model", "var i: 0..1 var t[0..1]: bool action a do ‸t[i'] := true spec s: true", "takes no prime"),
    ("model", "var x: 0..3 spec s: forall ‸k: 0..x'. always k < 1", "cannot speak of a step"),
    ("model", "var i: int = 0 spec s: forall i: 0..3, j: 0..‸i. j = 0", "bound in the same list"),
    ("model", "param i: int = 0 spec s: sum(i: 0..3, j: 0..‸i. j) = 0", "bound in the same list"),
]


@pytest.mark.parametrize(("reader", "marked", "message"), _FINDS)
def test_the_error_has_its_place(reader, marked, message, monkeypatch):
    monkeypatch.setenv("PATH", "")  # These are the errors of the embedded reader, not the compiler's.
    source = Source("input", marked.replace("‸", ""))
    with pytest.raises(InputError) as caught:
        READERS[reader].run(source)
    assert message in caught.value.message
    assert (caught.value.line, caught.value.column) == source.position(marked.index("‸"))


def test_the_index_of_a_loop_may_stand_in_parentheses(file):
    path = file("let main () = let i = 5 in for (i) = 1 to 2 do assert (i = 5) done", "p.ml")
    assert hflz.verify(path, jobs=1).verdict == "unsafe"


def test_a_certificate_with_an_edited_question_is_rejected(file):
    path = file("let good x = assert (x = x)\nlet bad x = assert (x < 0)\nlet main x = assert (x > 0)\n", "p.ml")
    certificate = hflz.verify(path, entry="good", jobs=1).certificate
    for question in {}, {"entry": "bad"}:
        assert hflz.check(path, {**certificate, "question": question}).verdict == "rejected"
