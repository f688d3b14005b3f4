"""In a dune project, a neighbouring file is not taken for the library's module of the same name."""

import shutil
import subprocess
from pathlib import Path

import pytest

from hflz.api import read
from hflz_chc.source import InputError
from hflz_ocaml.program import Program

_MAIN = "let () = print_int (Int.succ [| 1 |].(0))"
_INT = "let succ x = x"
_EXECUTABLE = "(executable (name main))"
_USING = "(executable (name main) (libraries mine))"

_HIDING = {
    "a neighbour": {"dune": _EXECUTABLE, "int.ml": _INT},
    "a capital letter": {"dune": _EXECUTABLE, "Int.ml": _INT},
    "a lexer": {"dune": f"{_EXECUTABLE} (ocamllex int)", "int.mll": f"{{ {_INT} }} rule t = parse _ {{ () }}"},
    "indexing": {"dune": _EXECUTABLE, "array.ml": "let get _ _ = 0"},
    "a listed module": {"dune": "(executable (name main) (modules main Int))", "int.ml": _INT},
    "a rule": {"dune": f'{_EXECUTABLE} (rule (write-file int.ml "{_INT}"))'},
    "a copy": {"dune": f"{_EXECUTABLE} (copy_files other/*.ml)", "other/int.ml": _INT},
    "a subfolder": {"dune": f"(include_subdirs unqualified) {_EXECUTABLE}", "a/b/int.ml": _INT},
    "a stanza further up": {"../dune": f"(subdir bin {_EXECUTABLE})", "int.ml": _INT},
    "an included stanza": {"dune": "(include more)", "more": _EXECUTABLE, "int.ml": _INT},
    "an unwrapped library": {
        "dune": _USING,
        "../lib/dune": "(library (name mine) (wrapped false))",
        "../lib/int.ml": _INT,
    },
    "a library of that name": {
        "dune": "(executable (name main) (libraries int))",
        "../lib/dune": "(library (name int))",
        "../lib/int.ml": _INT,
    },
    "a flag": {
        "dune": "(executable (name main) (libraries mine) (flags (:standard -open Mine)))",
        "../lib/dune": "(library (name mine))",
        "../lib/int.ml": _INT,
    },
}
_HARMLESS = {
    "another name": {"dune": _EXECUTABLE, "list.ml": "let length _ = 0"},
    "an unlisted module": {"dune": "(executable (name main) (modules main))", "int.ml": _INT},
    "a subfolder": {"dune": f"{_EXECUTABLE} ; (include_subdirs unqualified)", "a/int.ml": _INT},
    "a wrapped library": {"dune": _USING, "../lib/dune": "(library (name mine))", "../lib/int.ml": _INT},
}


def _project(root: Path, files: dict[str, str], main: str = "main.ml") -> Path:
    for name, text in {"../dune-project": "(lang dune 2.5)", main: _MAIN, **files}.items():
        path = (root / "bin" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return root / "bin" / main


@pytest.mark.parametrize("case", _HIDING)
def test_a_hidden_module_is_refused(case: str, tmp_path: Path) -> None:
    with pytest.raises(InputError, match=r"dune.*is not supported"):
        Program(read(_project(tmp_path, _HIDING[case])))


@pytest.mark.parametrize("case", _HARMLESS)
def test_the_library_is_used(case: str, tmp_path: Path) -> None:
    assert Program(read(_project(tmp_path, _HARMLESS[case])))


@pytest.mark.skipif(not shutil.which("dune"), reason="needs dune")
@pytest.mark.parametrize(
    ("files", "output"),
    [*[(files, b"1") for files in _HIDING.values()], *[(files, b"2") for files in _HARMLESS.values()]],
    ids=[*_HIDING, *_HARMLESS],
)
def test_dune_agrees(files: dict[str, str], output: bytes, tmp_path: Path) -> None:
    _project(tmp_path, files)
    command = ["dune", "exec", "--root", ".", "--profile", "release", "bin/main.exe"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120).stdout == output


@pytest.mark.parametrize(
    ("files", "main"),
    [
        ({"dune": f"(include_subdirs unqualified) {_EXECUTABLE}", "int.mli": ""}, "a/user.ml"),
        ({"dune": f"(include_subdirs qualified) {_EXECUTABLE}", "int/x.ml": ""}, "main.ml"),
        ({"dune": _EXECUTABLE, "stdlib.ml": ""}, "main.ml"),
        ({"dune": _EXECUTABLE, "../dune": "(env (_ (flags (:standard -open Base))))"}, "main.ml"),
    ],
)
def test_further_ways_to_hide_a_module(files: dict[str, str], main: str, tmp_path: Path) -> None:
    with pytest.raises(InputError, match=r"dune.*is not supported"):
        Program(read(_project(tmp_path, files, main)))


@pytest.mark.parametrize(
    ("files", "main"),
    [
        ({"int.ml": _INT}, "main.ml"),
        ({"../dune": _EXECUTABLE, "int.ml": _INT}, "main.ml"),
        ({"dune": "(library (name mine) (wrapped false))", "int.mli": ""}, "int.ml"),
        ({"dune": _EXECUTABLE, "int.ml": _INT, "main.ml": "let x = Stdlib.Int.succ 1"}, "main.ml"),
    ],
)
def test_scripts_and_full_paths_mean_the_library(files: dict[str, str], main: str, tmp_path: Path) -> None:
    assert Program(read(_project(tmp_path, files, main)))
