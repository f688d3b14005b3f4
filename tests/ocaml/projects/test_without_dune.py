"""Scripts, neighbouring files, loose typed trees and installed libraries."""

import shutil
from pathlib import Path

import pytest

from ocaml.compilers import each_version
from ocaml.projects.trees import entries, installed, load, needs_ocaml, refusal, replayed, shell, succeed, verify, write

_SCRIPT = "let main x = assert (List.length [x] = 1)"
_NEIGHBOURS = {
    "main.ml": "\ufeff(* é *)\r\nlet main x =\r\n\tUtil.check (Queue.top + x)",
    "util.mli": "val check : Kinds.t -> unit",
    "util.ml": "let check x = assert (x <> 5 || Random.bool ())",
    "kinds.mli": "type t = int",
    "queue.ml": "let top = 2",
    "unrelated.ml": "this is not OCaml (",
}


@pytest.mark.parametrize(
    "files",
    [
        {"list.ml": "let length _ = 0", "other.ml": "("},
        {"dune": "(executable (name other) (modules other))"},
        {"dune": "(library (name other) (modules :standard \\ main))"},
        {"dune": "(rule (alias runtest) (action (run ocaml main.ml)))"},
        {"../dune": "(library (name other)) ; (include_subdirs unqualified)"},
        {"../dune": '(include_subdirs unqualified) (library (name other)) (data_only_dirs "a proj*")'},
        {"../dune": "(dirs :standard \\ a*)", "../dune-project": "", "dune": "(executable (name main))"},
    ],
)
def test_a_script_stays_one(files: dict[str, str]) -> None:
    write({"main.ml": _SCRIPT, **files})
    assert load("main.ml").program.reading.build is None


def test_a_namesake_of_a_library_module_is_pointed_out() -> None:
    write({"main.ml": _SCRIPT + " (* Array.get *)", "list.ml": "let length _ = 0", "array.ml": ""})
    notes = [line for line in verify("main.ml").report if line.startswith("note")]
    assert notes == ["note: `List` is the standard library's module here, and not list.ml"]
    write({"main.ml": "let x = List.rev [] + 1"})
    assert "Unbound value" not in refusal("main.ml")


@pytest.mark.parametrize(
    "files",
    [
        {"dune": "(executable (name main))"},
        {"dune": "(include more)", "more": "(tests (names a main))"},
        {"../dune": '(subdir "a project" (library (name l)))'},
        {"../dune": "(include_subdirs qualified) (library (name l))"},
        {"main.mli": ""},
        _NEIGHBOURS,
    ],
)
def test_a_project_needs_the_compiler(files: dict[str, str], monkeypatch) -> None:
    write({"main.ml": _SCRIPT, **files})
    assert "only the compiler can read" in refusal("main.ml", reader="embedded")
    monkeypatch.setenv("PATH", "")
    assert "there is no `ocamlc` on the PATH; install OCaml" in refusal("main.ml")


@each_version
def test_neighbours(ocaml, monkeypatch) -> None:
    for name, value in ocaml.environment.items():
        monkeypatch.setenv(name, value)
    write(_NEIGHBOURS)
    report, ending = replayed("main.ml")
    assert report[:2] == ["util.ml:1:15: uncaught exception Assert_failure", "call: main 3"]
    assert ending == 'Assert_failure("util.ml", 1, 14)'


@needs_ocaml
def test_a_proof_names_the_order_of_neighbours() -> None:
    write({"b.ml": "let x = 1", "a.ml": "let x = B.x", "main.ml": "let () = assert (A.x = 1)"})
    assert "order of linking: b.ml, a.ml, main.ml" in verify("main.ml").report


@needs_ocaml
def test_interfaces_and_errors_of_neighbours() -> None:
    write({"a.ml": "let over x = 1 / x let f x = over (abs x + 1) let g x = f x", "a.mli": "val f : int -> int"})
    assert (entries("a.ml"), verify("a.ml").verdict) == (["f"], "safe")
    write({"src/main.ml": "let _ = B.x", "src/b.ml": "let x =\n 1 + true"})
    assert refusal("src/main.ml").startswith("src/b.ml:2:6: error: ")
    write({"src/b.ml": "let x = Main.y"})
    assert "cycle" in refusal("src/main.ml")
    assert "no dune library or executable" in refusal("src")


@needs_ocaml
def test_typed_trees_of_a_makefile(monkeypatch) -> None:
    write({"lib/a.ml": "let n = 3", "main.ml": "let main x = 1 / (x - A.n)"})
    succeed("ocamlc -bin-annot -c -I lib lib/a.ml main.ml")
    assert replayed("main.cmt")[0][1] == "call: main 3"
    shutil.copytree(".", "../moved")
    monkeypatch.chdir("../moved")
    write({"lib/a.ml": "let n = 4 let m = 5"})
    assert refusal("main.cmt").startswith("lib/a.ml: error: this file has changed")
    succeed("ocamlc -bin-annot -c lib/a.ml")
    assert refusal("main.cmt").startswith("main.ml: error: this was compiled against another interface of `A`")
    Path("main.cmt").write_bytes(Path("main.cmt").read_bytes()[:100])
    assert "cannot read this file" in refusal("main.cmt")


@needs_ocaml
def test_installed_libraries(monkeypatch, tmp_path: Path) -> None:
    """One needs another, which lies elsewhere, and draws."""
    write({"one/dice/dice.ml": "let throw () = Random.int 6", "one/dice/META": 'archive(byte) = "dice.cma"'})
    meta = 'requires = "dice"\npackage "rules" (\n directory = "rules" requires = "game"\n archive(byte) = "rules.cma")'
    write({"two/game/META": meta, "two/game/rules/rules.ml": "let turn n = n / (Dice.throw () - 4)"})
    succeed("cd one/dice && ocamlc -bin-annot -a dice.ml -o dice.cma")
    succeed("cd two/game/rules && ocamlc -bin-annot -I ../../../one/dice -a rules.ml -o rules.cma")
    monkeypatch.setenv("OCAMLPATH", str(Path("one").resolve()))
    for name in "", "/rules.ml", "/rules.cmt":
        assert entries(f"two/game/rules{name}") == ["Rules.turn"]
    assert replayed("two/game/rules")[1] == "Division_by_zero"
    succeed("cd one/dice && rm dice.cmt")
    assert load("two/game/rules").info()["opaque for lack of typed trees"] == "Dice"
    assert "no typed trees" in refusal("one/dice")


@needs_ocaml
@pytest.mark.parametrize(
    ("start", "changes"),
    [
        ("let () = (object method m = size := 0 end)#m", True),
        ("let _ = object initializer let module D = In in D.clear () end", True),
        ("class c = object initializer size := 0 end let _ = new c", True),
        ("class c = let () = size := 0 in object end", True),
        ("module rec A : sig val f : int -> int end = struct let f = size := 0; fun n -> A.f n end", True),
        ("class c = object initializer size := 0 end", False),
        ("let other = ref 1 let () = (object method m = other := 0 end)#m", False),
    ],
)
def test_unread_start_up_code_counts_if_it_may_change_what_is_reached(start: str, changes: bool) -> None:
    library = f"let size = ref 1 let get () = !size module In = struct let clear () = size := 0 end {start}"
    write({"dep/META": "", "dep/dep.ml": library, "main.ml": "let () = ignore (1 / Dep.get ())"})
    succeed("cd dep && ocamlc -bin-annot -c dep.ml && cd .. && ocamlc -bin-annot -I dep dep.cmo main.ml -o main")
    assert ("Division_by_zero" in shell("./main").stderr) == changes
    assert verify("main.cmt").verdict == ("unknown" if changes else "safe")


def test_a_library_of_the_system() -> None:
    folder = installed("re")
    assert entries(folder / "pmark.ml", entry="equal") == ["Re__Pmark.equal"]
    assert entries(folder, entry="Re.Pcre.quote") == ["Re.Pcre.quote"]
