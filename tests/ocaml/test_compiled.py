"""Scripts and compiled units as the compiler reads them: errors, entry points, other units, and what is opaque."""

from pathlib import Path

import pytest

import hflz
from amounts import in_time
from hflz.race.inspection import facts
from hflz.support.inputs import read
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError
from hflz_ocaml.readers.compiler.exported import unit_trees
from hflz_ocaml.readers.compiler.toolchain import toolchain
from ocaml.compilers import OCAML, OCaml, each_version
from ocaml.oracles import interpret, needs_ocaml
from ocaml.support import load

_REFUSED = [
    ("(* é *) let f x = 1 + $true", "type bool but an expression was expected of type int"),
    ("let x = 1;;\nlet y = $z", "Unbound value z"),
    ("let f x = (x$", ":1:11: This"),
    ("let f = [%$get 1]", "Uninterpreted extension"),
    ('$#use "other.ml";;\nlet x = from_other', "the directive `#use`"),
    ("module rec M : sig val x : int end = $struct let x = M.x end", "Cannot safely evaluate"),
    ("let take n l = l open List let x = $take 1 []", "`List.take` in OCaml 5.3 or later"),
    ("let take n l = l let x = List.($take 1 [])", "`List.take` in OCaml 5.3 or later"),
    ("let take n l = l include List let x = $take 1 []", "`List.take` in OCaml 5.3 or later"),
    ("let take n l = l module L = struct include List end open L let x = $take 1 []", "`List.take`"),
    ("module L = struct let take n l = l include List end let x = $L.take 1 []", "`List.take`"),
    ("open Array let x = $compare 1 2", "`Array.compare` in OCaml 5.4"),
    ("module Pair = struct let x = 1 end open Stdlib let y = $Pair.x", "`Pair` in OCaml 5.4"),
]

_ACCEPTED = [
    "open List let take n = n let x = take 1",
    "let take n = n let y = List.(length []) let x = take 1",
    "module L = struct include List let take n = n end open L let x = take (L.take 1)",
    "open Stdlib open Stdlib let x = Fun.id 1",
]


@each_version
def test_errors_are_located(ocaml: OCaml, monkeypatch):
    ocaml.put_on_path(monkeypatch)
    for marked, message in _REFUSED:
        with pytest.raises(InputError) as caught:
            load(marked.replace("$", ""), reader="compiler")
        before = marked[: marked.index("$")].split("\n")
        assert message in caught.value.message.replace('"', "")
        assert (caught.value.line, caught.value.column) == (len(before), len(before[-1]) + 1), marked
    for text in _ACCEPTED:
        assert load(text, reader="compiler").views()


_OPAQUE = [
    "let o = object method m = 1 end",
    'class c = let x = failwith "at once" in object end',
    "let () = tell (Obj.magic 1)",
    'external cast : int -> bool = "%identity" let () = tell (cast 2)',
    'external random : unit -> int = "caml_sys_random_seed" let () = say (random ())',
    "module type S = sig type t = A | B val x : t end\n"
    "let f (module M : S) = match M.x with A -> 0 | B -> 1\nlet n = f (module struct type t = A | B let x = B end)",
    "module type S = sig exception E end\n"
    "let f (module M : S) = try raise Exit with M.E -> 0 | _ -> 1\nlet n = f (module struct exception E = Exit end)",
    "module rec A : sig val f : int -> int end = struct let f n = B.n end\n"
    "and B : sig val n : int end = struct let n = A.f 1 end",
    "module rec A : sig val f : int -> int end = struct let f n = raise B.E end\n"
    "and B : sig exception E end = struct exception E let _ = try A.f 1 with E -> 0 end",
    "module rec A : sig val f : int -> int end = struct let f n = n let _ = A.f 1 end",
    "module F (A : sig end) (B : sig end) = struct end\n"
    "module M = F (struct let () = say 1 end) (struct let () = say 2 end)",
]


@needs_ocaml
@pytest.mark.parametrize("text", _OPAQUE)
def test_no_run_gets_past_what_is_opaque(text: str):
    assert interpret(text, OCAML, reader="compiler") is None


_VERDICTS = {
    "type _ t = I : int -> int t | B : bool -> bool t\nlet get : int t -> int = function I n -> n\n"
    "let main n = assert (get (I n) = n)": "safe",
    "let size = function `A -> 0 | `B n -> abs n\nlet main n = assert (size (if n > 0 then `B n else `A) >= 0)": "safe",
    "let main = function `A -> () | `B n -> assert (n <> 4)": "unsafe",
    "let main = function `A -> () | _ -> assert false": "unsafe",
    "let main x y = match x, y with `A, _ | _, `A -> () | _ -> assert (x = y)": "unknown",
    "module type S = sig val bound : int end\n"
    "let main n = let (module M : S) = (module struct let bound = abs n end) in assert (M.bound >= n)": "safe",
    "module F (X : sig val n : int end) : sig type t val zero : t val up : t -> t val check : t -> unit end = struct\n"
    "type t = int let zero = X.n let up t = t + 1 let check t = assert (t >= X.n) end\n"
    "module M = F (struct let n = 5 end)\nlet main () = M.(check (up zero))": "safe",
}


@needs_ocaml
@pytest.mark.parametrize("text", _VERDICTS)
def test_verdict(text: str, file):
    assert (
        hflz.verify(file(text, "p.ml"), reader="compiler", timeout=2 if _VERDICTS[text] == "unknown" else 60).verdict
        == _VERDICTS[text]
    )


@needs_ocaml
def test_a_functor_that_nothing_applies_is_named(file):
    path = file("module A = struct module F (X : sig val n : int end) = struct let f () = 1 / X.n end end", "p.ml")
    assert "not covered, since nothing applies these functors: A.F" in hflz.verify(path, reader="compiler").report


_LIBRARY = {
    "tools.mli": "val count : int ref\nmodule Checked (X : sig val limit : int end) : sig val check : int -> unit end",
    "tools.ml": "let count = ref 0\nlet () = count := 7\nlet hidden () = assert false\n"
    "module Checked (X : sig val limit : int end) = struct\n  let check n = assert (n <> X.limit + !count)\nend",
}
_MAIN = "module C = Tools.Checked (struct let limit = 5 end)\nlet main n = C.check n"


def _compiled(ocaml: OCaml, folder: Path, files: dict[str, str], *flags: str) -> None:
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    ending = ocaml.command("ocamlc", "-bin-annot", "-w", "-a", "-c", *flags, *files, folder=str(folder))
    assert ending.status == 0, ending.errors


@each_version
def test_a_failure_in_another_unit(ocaml: OCaml, tmp_path, monkeypatch):
    ocaml.put_on_path(monkeypatch)
    _compiled(ocaml, tmp_path, {**_LIBRARY, "app.ml": _MAIN})
    report = hflz.verify(tmp_path / "app.cmt").report
    assert report[0].endswith("tools.ml:5:17: uncaught exception Assert_failure") and "call: main 12" in report
    assert "call: main 12" not in hflz.verify(tmp_path / "tools.cmt").report


@needs_ocaml
def test_an_installed_library_runs_what_changes_the_state_that_is_reached(tmp_path):
    files = {**_LIBRARY, "tools.ml": _LIBRARY["tools.ml"] + "\nlet unrelated = object end"}
    _compiled(OCAML, tmp_path / "tools", files)
    (tmp_path / "tools" / "META").touch()
    _compiled(OCAML, tmp_path / "app", {"app.ml": "let main () = assert (!Tools.count = 7)"}, "-I", "../tools")
    result = hflz.verify(tmp_path / "app" / "app.cmt")
    assert result.verdict == "safe" and "assuming that the installed libraries start without failing" in result.report


@needs_ocaml
def test_a_unit_without_a_typed_tree_is_opaque(tmp_path):
    _compiled(OCAML, tmp_path, {**_LIBRARY, "app.ml": "let main () = assert (!Tools.count = 7)"})
    (tmp_path / "tools.cmt").unlink()
    result = in_time(
        lambda seconds: hflz.verify(tmp_path / "app.cmt", timeout=seconds), lambda each: "Tools.count" in str(each)
    )
    assert result.verdict == "unknown" and "Tools.count" in str(result)


@needs_ocaml
def test_a_tree_does_not_depend_on_those_exported_with_it(tmp_path):
    _compiled(OCAML, tmp_path, _LIBRARY)
    paths, tools = sorted(map(str, tmp_path.glob("*.cm[it]"))), toolchain()
    together, alone = unit_trees(tools, paths), [unit_trees(tools, [each])[0] for each in paths]
    assert len(paths) > 1 and [each.header for each in together] == [each.header for each in alone]
    with pytest.raises(InputError, match=r"missing\.cmt"):
        unit_trees(tools, [*paths, str(tmp_path / "missing.cmt")])


@needs_ocaml
def test_a_damaged_file_is_bad_input(tmp_path):
    _compiled(OCAML, tmp_path, {"app.ml": "let x = 1"})
    (path := tmp_path / "app.cmt").write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="cannot read this file"):
        hflz.verify(path)


@needs_ocaml
def test_info_counts_functions(tmp_path):
    text = """external now : unit -> int = "clock"
let plain x = x + 1
let timed () = now ()
let magic x = Obj.magic x
module F (X : sig val f : int -> int end) = struct let twice x = X.f (X.f x) end"""
    _compiled(OCAML, tmp_path, {"lib.ml": text})
    for name in "lib.cmt", "lib.ml":
        with unlimited():
            found = facts(read(tmp_path / name), None, {"reader": "compiler"})
        assert [found[f"functions{each}"] for each in ("", " with something opaque", " with C externals")] == [4, 1, 1]


@each_version
def test_info_reads_the_standard_library(ocaml: OCaml, monkeypatch):
    ocaml.put_on_path(monkeypatch)
    folder = Path(ocaml.command("ocamlc", "-where").output.strip())
    for name in "stdlib__Map", "stdlib__Queue", "camlinternalFormatBasics":
        with unlimited():
            found = facts(read(folder / f"{name}.cmt"), None, {})
        assert found["functions"] >= 3 and found["functions with something opaque"] <= 0.2 * found["functions"]


@needs_ocaml
@pytest.mark.parametrize(("bound", "verdict"), [(3, "safe"), (4, "unsafe")])
def test_the_constructors_of_an_enumeration_are_their_numbers(bound: int, verdict: str, file):
    text = f"""type day = Mon | Tue | Wed
        external of_int : int -> day = "%identity"
        external to_int : day -> int = "%identity"
        let main n = if 0 <= n && n < {bound} then assert (to_int (of_int n) = n && (of_int n = Tue) = (n = 1))"""
    assert hflz.verify(file(text, "p.ml")).verdict == verdict
