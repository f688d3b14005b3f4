"""Every name of the real library has a meaning in the embedded reader, and every value has the real type."""

import re
from functools import cache
from pathlib import Path

import pytest

from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError, Source
from hflz_ocaml.ir.types import show
from hflz_ocaml.library import names
from hflz_ocaml.readers.embedded.library import Library
from hflz_ocaml.readers.embedded.scopes import Dated, Refused
from hflz_ocaml.readers.embedded.top_level import read
from ocaml.compilers import OCaml, each_version
from ocaml.support import load

_MODULES = sorted(
    {line.split()[0] for line in Path(names.__file__).with_name("names.txt").read_text().splitlines()[1:]}
)

_FOR_THE_COMPILER = re.compile(
    r"(Unix|Str|Thread)\.|Bigarray\.|.*_bigarray$|Effect\.|Oo\.|Type\.(Equal|eq|Id.provably_equal)"
    r"|(Digest|Ephemeron|Weak|Sys.Immediate64)\.(.*\.)?(Make|MakeSeeded|S|SeededS|Immediate|Non_immediate)$"
    r"|Gc.Memprof.start|Format\.(String_tag|.*synchronized)"
)
"""Other libraries, and what needs kinds, effects, objects, GADTs, functors or extensible types."""

_AS_SYNTAX = ("true", "false", "()", "[]", "::")
_FLOAT_ARRAYS = re.compile(r"Float\.Array|Array(Labels)?\.Floatarray")


@cache
def _meanings() -> list[tuple[str, names.Name, object]]:
    library, found = Library(False), []
    for path in _MODULES:
        first, *rest = path.split(".")
        (module,) = library.meanings(("module", first))
        for part in rest:
            module = _undated(module.all(("module", part))[0])
        pairs = zip(names.names_in(path), module.entries, strict=True)
        found += [(path, name, _undated(meaning)) for name, (_, meaning) in pairs]
    return found


def _undated(meaning):
    return meaning.meaning if isinstance(meaning, Dated) else meaning


def _is_refused(meaning) -> bool:
    return isinstance(meaning, Refused) or bool(getattr(meaning, "refusal", ""))


@cache
def _types() -> dict[str, tuple[str, frozenset[int]]]:
    values = {
        f"{path}.{_written(name.spelling)}": name
        for path, name, meaning in _meanings()
        if name.kind == "value" and not _is_refused(meaning) and not path.startswith("Pervasives")
    }
    with unlimited():
        reading = read(Source("p.ml", "".join(f"let v{i} () = {path}\n" for i, path in enumerate(values))), False)
    types = [show(reading.exports[f"v{i}"].type.resolved().args[1])[0] for i in range(len(values))]
    return {path: (type, name.versions) for (path, name), type in zip(values.items(), types, strict=True)}


def _written(name: str) -> str:
    is_operator = not re.fullmatch(r"[\w']+", name) or name in ("mod", "land", "lor", "lxor", "lsl", "lsr", "asr", "or")
    return f"( {name} )" if is_operator else name


def test_each_name_up_to_5_3_has_a_meaning() -> None:
    lacking = {
        f"{path}.{name.spelling}"
        for path, name, meaning in _meanings()
        if _is_refused(meaning) and name.versions != {504} and name.spelling not in _AS_SYNTAX
    }
    assert {path for path in lacking if not _FOR_THE_COMPILER.match(path)} == set()


def test_the_rest_asks_for_the_compiler() -> None:
    with pytest.raises(InputError, match=r"`Effect.perform` is not supported.*needs the OCaml compiler"):
        load("let f e = Effect.perform e")


@each_version
def test_each_value_has_the_real_type(ocaml: OCaml) -> None:
    """Each signature must be as general as the other."""
    own = {path: type for path, (type, versions) in _types().items() if ocaml.version in versions}
    phrases = [
        f"module _ = struct module type Model = sig val v : {_real(path, type)} end\n"
        f"module Real = struct let v = {path} end\n"
        "module Narrow : Model = Real module Wide (M : Model) : module type of Real = M\n"
        f'let () = print_endline "\\n@{path}" end;;'
        for path, type in own.items()
    ]
    agreeing = re.findall("^@(.*)", ocaml.toplevel("\n".join(phrases)), re.MULTILINE)
    assert {path: own[path] for path in own.keys() - agreeing} == {}


def _real(path: str, type: str) -> str:
    return type.replace("float array", "floatarray") if _FLOAT_ARRAYS.match(path) else type
