"""Which code gets the marks of a spec."""

import pytest

import hflz
from hflz_chc.support.source import Source
from hflz_ocaml import FRONTEND

needs_compiler = pytest.mark.needs("ocamlc")

POSITIVE = "module M = struct let f x = x + 1\n(*@ r = f x\n requires x > 0 *) end"
STUCK = 'let rec loop () : unit = loop ()\nlet main b = (if b then ignore else (loop (); ignore)) (event "A")'


def verdict(path, reader="embedded", **options):
    return hflz.verify(path, reader=reader, jobs=1, timeout=60, **options).verdict


def load(text, spec):
    return FRONTEND.load(Source("p.ml", text), {"spec": spec, "reader": "embedded"})


@pytest.mark.parametrize(
    ("text", "spec", "expected"),
    [
        ("let op () = (+)\nlet main () = let _ = op () in ()", "always not call op", "fails"),
        ("let f (a : int) (b : int) = ()\nlet main () = f 1 2", "forall x', x_: int. not call f x' x_", "fails"),
        (POSITIVE, "(call M.f n when n > 0) and next exits", "holds"),
        (POSITIVE, "call f and next exits", "holds"),
        (STUCK, "eventually A", "fails"),  # Native code computes the function first.
    ],
)
def test_verdicts(file, text, spec, expected):
    assert verdict(file(text, "p.ml"), spec=spec) == expected


@pytest.mark.parametrize(
    ("text", "spec", "message"),
    [
        ("module A = struct let f () = () end\nlet f () = A.f ()", "call A.f implies call f", "share only some"),
        ("let f, _ = ignore, 1\nlet g () = let f () = () in f\nlet () = f 1", "not call f", "not defined with param"),
        ('let g () = Printf.printf\nlet () = Printf.printf "%d" 1', "not call Printf.printf", "no function"),
        ("let f (Some x) y = x + y\nlet main () = f None 1", "always not raise f", "can fail to match"),
    ],
)
def test_a_function_whose_calls_would_be_missed_is_refused(text, spec, message):
    with pytest.raises(hflz.InputError, match=message):
        load(text, spec)


@needs_compiler
def test_each_application_of_a_functor_has_its_own_functions(file):
    text = "module F () = struct let f () = () end\nmodule A = F ()\nmodule B = F ()\nlet main () = B.f ()"
    assert verdict(file(text, "p.ml"), "compiler", spec="call B.f and always not call A.f") == "holds"


def test_a_precondition_makes_no_events():
    text = "let pos x = x > 0\n(*@ pure *)\nlet main x = x + 1\n(*@ r = main x\n requires pos x *)"
    assert "opaque" in load(text, "always not call pos").program.operations
    assert "opaque" not in load(text, "call main").program.operations


@needs_compiler
def test_a_definition_with_events_is_not_skipped(file):
    path = file('external e : int -> int = "e"\nlet f x = x\nlet c = e (f 1)\nlet main () = ()', "p.ml")
    for spec, is_opaque in ("always not call f", True), ("call main", False):
        with open(path) as text:
            goal = FRONTEND.load(Source(str(path), text.read()), {"spec": spec, "reader": "compiler"})
        assert ("opaque" in goal.program.operations) == is_opaque


def test_a_line_of_fairness_may_list_several_pairs(file):
    text = 'let rec main () = event "A"; main ()\nlet b () = event "B"\n(*{SPEC} fairness: (B, Never); %s {SPEC}*)'
    assert verdict(file(text % "(A, Never)", "p.ml"), termination=True) == "terminating"
    with pytest.raises(hflz.InputError, match="two events"):
        verdict(file(text % "(A)", "p.ml"), termination=True)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("always (Error implies eventually Done)", "fails"),
        ("always (Error implies next crashes)", "holds"),
        ("always not raise get = End_of_file", "fails"),
        ("<Error> <crashes> true", "holds"),
    ],
)
def test_a_failed_read_that_is_raised_again_is_a_crash(file, spec, expected):
    text = 'let get () = try read_int () with e -> event "Error"; raise e\nlet main () = ignore (get ()); event "Done"'
    assert verdict(file(text, "p.ml"), spec=spec) == expected
