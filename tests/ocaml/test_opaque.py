"""What has no model costs only the runs that get to it."""

from pathlib import Path

import pytest

import hflz
from hflz_chc.support.limits import unlimited
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.running.runs import Runner
from ocaml.oracles import needs_ocaml, truth
from ocaml.support import load


def _verify(folder: Path, text: str, **settings) -> hflz.Result:
    (folder / "p.ml").write_text(text)
    return hflz.verify(folder / "p.ml", timeout=60, reader="compiler", **settings)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("let r = ref 0\nlet () = match r with { contents = 0 } when (incr r; false) -> () | _ -> ()", "a guard that"),
        ("let q = Queue.create ()\nlet () = Queue.iter (fun x -> Queue.add x q) q", "while going through"),
        ("let () = assert (Hashtbl.create 1 = Hashtbl.create 9)", "`Hashtbl.t`"),
        ("let () = assert (Exit < Not_found)", "order of exceptions"),
        ("let () = assert (compare succ succ = 0)", "comparison of functions"),
        ("let x = 1\nlet () = assert ((x, 1) == (x, 1))", "physical equality"),
        ("let x = 1\nlet () = assert ((x, 1) != (x, 1))", "physical equality"),
        ('let () = assert ("" == "")', "physical equality"),
        ("let rec a = read_int (), 1 and b = read_int ()", "the order in which"),
        ("let () = let a, 1 = if true then (read_int (), 0) else (1, 1) in ()", "under a branch"),
    ],
)
def test_what_ocaml_leaves_open_is_neither_proved_nor_run(text, cause):
    goal = load(text)
    with unlimited():
        assert not Runner(goal.program).follow([]).finished
        assert not any(truth(view.system) for view in goal.views())
        assert any(cause in check.label for check in goal.checks())


@pytest.mark.parametrize(
    ("body", "holds"),
    [
        ("if (n, 1) == (2, 1) then assert (n = 2)", True),
        ("let none = None in assert (none == (if n = n then none else Some n))", True),
        ("try ignore (succ = succ) with Invalid_argument _ -> ()", True),
        ("ignore (succ = succ)", False),
        ("assert ((n, 1) == (n, 2))", False),
        ("let a = A n in assert (a != a)", False),
        ("assert (Exit <= Exit)", True),
    ],
)
def test_comparisons(body, holds):
    goal = load(f"type t = A of int\nlet main (n : int) = {body}")
    with unlimited():
        run = Runner(goal.program).follow([])
        assert run.finished
        assert truth(goal.views()[0].system) == holds == (run.failed is None)


_FOREIGN = 'external make : int -> int = "make"\nexternal give : \'a -> unit = "give"\n'


@needs_ocaml
@pytest.mark.parametrize(("claim", "verdict"), [(">=", "safe"), (">", "unsafe")])
def test_a_foreign_definition_is_skipped_under_a_named_assumption(claim, verdict, tmp_path):
    text = f"{_FOREIGN}let cache = make 5\nlet () = give (cache, succ)\nlet main n = assert (abs n {claim} 0)"
    result = _verify(tmp_path, text)
    assert result.verdict == verdict
    assumed = [line for line in result.report if line.startswith("assuming that the definition")]
    assert len(assumed) == 2
    assert "p.ml:3:5, which uses the C function `make`," in assumed[0]


@needs_ocaml
@pytest.mark.parametrize(
    "text",
    [
        "let r = ref 0\nlet () = give r\nlet main () = assert (!r = 0)",
        "let r = ref 0\nlet bump () = incr r\nlet () = give bump\nlet main () = assert (!r = 0)",
        "let () = give (fun n -> assert (n > 0))",
        "let () = assert (make 1 > 0)",
        "let size = make 1\nlet half = size / 2\nlet main () = ()",
        "let size = make 1\nlet main () = assert (size = size)",
        "let rec spin () = spin ()\nlet () = give spin",
        "let r = ref 0\nlet _ = object initializer incr r end\nlet main () = assert (!r = 0)",
    ],
)
def test_what_can_reach_the_program_is_not_skipped(text):
    goal = load(_FOREIGN + text, reader="compiler")
    with unlimited():
        assert truth(goal.views()[0].system) is False
        assert not Runner(goal.program).follow([]).finished


@needs_ocaml
def test_only_the_entry_points_that_get_there_lose_their_proofs():
    text = f"{_FOREIGN}let one n = assert (abs n >= 0)\nlet other n = ignore (make n); assert (abs n >= 0)"
    with unlimited():
        cause, *checks = load(text, reader="compiler").checks()
        assert cause.label.startswith("p.ml:4:23: the C function `make` is not modelled")
        assert [truth(check.formula()) for check in checks] == [True, False]


def test_a_definition_that_no_run_needs_is_left_out():
    whole = load("let unused l = List.rev l\nlet pair = unused, 1\nlet used n = n\nlet main n = used n").program.whole
    names = {
        binder.name
        for node in traversal.walk(whole)
        if isinstance(node, core.Let)
        for binder in node.definition.binders
    }
    assert names & {"unused", "pair", "used"} == {"used"}


@needs_ocaml
@pytest.mark.parametrize("use", ["Int64.of_int (make n)", 'String.length (Printf.sprintf "%s" (Obj.magic n))'])
def test_an_opaque_result_may_be_the_operand_of_any_primitive(use):
    with unlimited():
        assert (
            truth(load(f"{_FOREIGN}let main (n : int) = ignore ({use})", reader="compiler").views()[0].system) is False
        )
