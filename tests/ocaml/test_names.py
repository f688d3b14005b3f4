"""Opening a module of the library hides exactly the names that the real one has."""

from pathlib import Path

import pytest

from hflz_chc.support.source import InputError
from hflz_ocaml.library import names
from hflz_ocaml.readers.embedded.interfaces import LibraryModule
from hflz_ocaml.readers.embedded.library import Library
from ocaml.compilers import OCaml, each_version
from ocaml.interfaces import real_names
from ocaml.support import load

_LINES = Path(names.__file__).with_name("names.txt").read_text().splitlines()[1:]
_MODULES = sorted({line.split()[0] for line in _LINES})


@each_version
def test_the_names_are_the_real_ones(ocaml: OCaml) -> None:
    listed = {
        (module, name.kind, name.spelling)
        for module in _MODULES
        for name in names.names_in(module)
        if ocaml.version in name.versions
    }
    assert listed == real_names(ocaml)


@pytest.mark.parametrize(
    "path", [path for path in _MODULES if "." not in path and path not in ("Stdlib", "Pervasives")]
)
def test_the_model_has_only_real_names(path: str) -> None:
    (module,) = Library(False).meanings(("module", path))
    assert isinstance(module, LibraryModule)
    assert dict(module.model.entries).keys() <= dict(module.entries).keys()


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("let stats _ = 0 open Hashtbl let x = stats $1", "Hashtbl.t"),
        ("let stats _ = 0 let x = Hashtbl.(stats $1)", "Hashtbl.t"),
        ("let stats _ = 0 let x = let open Stdlib.Hashtbl in stats $1", "Hashtbl.t"),
        ("let stats _ = 0 module H = Hashtbl open H let x = stats $1", "Hashtbl.t"),
        (
            "module M = struct let stats _ = 0 include Hashtbl end let x = M.stats $1",
            "Hashtbl.t",
        ),
        ("type r = { retc : int } open Effect.Deep let f r = $r.retc", "`Effect.Deep.retc` is not supported"),
        ("type t = int open Effect let f (x : $t) = x", "`Effect.t` is not supported"),
        ("module State = struct let x = 1 end open Random let y = $State.x", "unbound value `State.x`"),
        ("module type S = sig end open Map module M : $S = struct end", "requires the type constructor `key`"),
        ("let take n l = l open List let x = $take 1 []", "`List.take` in OCaml 5.3 or later"),
        ("open Stack open List let x = $drop 1 []", "`List.drop` in OCaml 5.3 or later"),
        ("let create n = n open Array let x = $create 1", "`Array.create` in OCaml 4.13 to 4.14"),
        ("open Array let x = $compare 1 2", "`Array.compare` in OCaml 5.4"),
        ("module Pair = struct let x = 1 end open Stdlib let y = $Pair.x", "`Pair` in OCaml 5.4"),
        ("let x = $List.sum", "unbound value `List.sum`"),
    ],
)
def test_a_hidden_name_is_not_used(marked: str, message: str) -> None:
    with pytest.raises(InputError) as caught:
        load(marked.replace("$", ""))
    assert message in caught.value.message
    assert caught.value.column == marked.index("$") + 1


@pytest.mark.parametrize(
    "text",
    [
        "open Unix open Scanf open Effect.Deep open Filename let x = 1",
        "open List let x = take 1 [1]",
        "open List let take n = n let x = take 1",
        "open Stdlib let x = true & false",
        'let main () = event "start"',
    ],
)
def test_accepted(text: str) -> None:
    assert load(text).views()
