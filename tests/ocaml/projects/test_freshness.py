"""No verdict comes from stale typed trees, and the command in the error always helps."""

import os
import re
import shutil
from pathlib import Path

from ocaml.compilers import OCAML5
from ocaml.projects.trees import build, load, needs_dune, refusal, shell, succeed, write

pytestmark = needs_dune

_FILES = {
    "lib/dune": """(library (name lib) (preprocess (per_module ((action (run sed -f %{dep:edits} %{input-file})) c))))
        (ocamllex lexer) (rule (with-stdout-to made.ml (run ../tool/make.exe %{dep:data})))
        (copy_files ../shared/*.ml)""",
    "lib/a.mli": "val x : int",
    "lib/a.ml": "let x = B.x + C.x + Lexer.x + Made.x + Copied.x + Int.one",
    "lib/b.ml": "let x = 1",
    "lib/c.ml": "let x = ONE",
    "lib/option.ml": "",
    "lib/edits": "s/ONE/1/",
    "lib/data": "",
    "lib/lexer.mll": "{ let x = 1 } rule token = parse _ { () }",
    "shared/copied.ml": "let x = 1",
    "tool/dune": "(executable (name make) (modes byte exe))",
    "tool/make.ml": 'let () = print_string "let x = 1"',
    "bin/dune": "(executable (name main) (libraries lib))",
    "bin/main.mli": "",
    "bin/main.ml": "let _ = 1 / Lib.A.x",
    "bin/unused.ml": "",
}
_CHANGES = {
    "bin/main.ml": "let _ = 2 / Lib.A.x",
    "lib/a.mli": "val x : Int.t",
    "lib/b.ml": "let x = 2",
    "lib/b.mli": "val x : int",
    "lib/int.ml": "let one = 0 type t = int",
    "lib/c.ml": "let x = ONE + 1",
    "lib/edits": "s/ONE/2/",
    "lib/data": "new",
    "lib/lexer.mll": "{ let x = 2 } rule token = parse _ { () }",
    "shared/copied.ml": "let x = 2",
    "tool/make.ml": 'let () = print_string "let x = 2"',
    "bin/dune": "(executable (name main) (libraries lib) (flags -noassert))",
}


def _mended(path: str) -> str:
    """The file that the error names. Its command is run."""
    file, message = refusal(path).split(": error: ")
    succeed(re.findall("run `(.*?)`", message)[0])
    assert load(path)
    return file


def test_each_change_is_noticed() -> None:
    write({"dune-project": "(lang dune 2.5)", **_FILES})
    assert refusal("bin").endswith("; run `dune build @check`")
    build({})
    for file, text in _CHANGES.items():
        write({file: text})
        assert _mended("bin") == file
    for file in "lib/int.ml", "lib/b.mli":
        write({file: None})
        assert _mended("bin") == file


def test_a_partial_build_is_noticed() -> None:
    build(_FILES)
    for change, target in [
        ({"bin/main.ml": "let _ = 3 / Lib.A.x"}, "bin/main.ml"),
        ({"lib/a.mli": "val x : Int.t"}, "@lib/check"),
        ({"lib/lexer.mll": _CHANGES["lib/lexer.mll"]}, "lib/lexer.mll"),
        ({"bin/dune": _CHANGES["bin/dune"]}, "@lib/check"),
        ({"lib/b.ml": "let x = 1 + true"}, "@check"),
    ]:
        write(change)
        shell(f"dune build {target}")
        assert "run `dune build @check`" in refusal("bin")
        build({"lib/b.ml": "let x = 1"})


def test_what_does_not_matter_needs_no_build() -> None:
    build(_FILES)
    write({"bin/unused.ml": "broken", "lib/option.ml": "broken", "lib/notes.txt": "", "lib/.#a.ml": ""})
    os.utime("lib/a.ml")
    assert load("bin")


def test_the_command_works_from_anywhere(monkeypatch) -> None:
    vendored = {"dune": "(vendored_dirs vendor)", "vendor/dune": "(library (name v))", "vendor/v.mli": "val x : int"}
    main = {"bin/dune": "(executable (name main) (libraries v))", "bin/main.ml": "let _ = 1 / V.x"}
    write({"dune-project": "(lang dune 2.5)", **vendored, "vendor/v.ml": "let x = 1", **main})
    monkeypatch.chdir("bin")
    assert _mended("main.ml") == "../vendor/v.ml"
    monkeypatch.chdir("../..")
    shutil.rmtree("a project/_build")
    assert _mended("a project") == "a project/vendor/v.ml"


@OCAML5.needed
def test_another_compiler(monkeypatch) -> None:
    build({"dune": "(library (name m))", "m.ml": "let f x = x"})
    for name in "PATH", "OCAMLLIB":
        monkeypatch.setenv(name, OCAML5.environment[name])
    assert "another version of the compiler wrote it" in refusal(".")
    assert Path(_mended("m.ml")).name == "m.cmt"
