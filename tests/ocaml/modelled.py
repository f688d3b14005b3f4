"""The public values of the library's model, and their types.

A type is a name, such as "int" or "'a", or a tuple of a name and arguments, such as ("list", "int"),
("*", left, right) or ("->", argument, result).
"""

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import hflz_ocaml
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml.ir.types import Type, arrows, show, variables
from hflz_ocaml.readers.embedded.top_level import read


class Signature(NamedTuple):
    """`params` holds labels and types, and `text` is the whole type in OCaml."""

    params: list[tuple[str, Any]]
    result: Any
    text: str


_ABOUT_THE_SYSTEM = re.compile(
    r"(Arg|Callback|Complex|Digest|Domain|Dynarray|Filename|Gc|In_channel|Largefile|Lexing|Mutex|Out_channel|Parsing)\."
    r"|Printexc|Semaphore|Random.State|Array.Floatarray|Buffer.add_channel|Sys.(argv|getenv|file_exists|remove|rename|.*sig|backend)"
    r"|Stdlib.(stdin|read_(line|float)|open_|close_|.*input|.*_in$|in_channel|set_binary|.*at_exit)"
)
"""No calls are derived from the types of these: see test_system.py."""


def names() -> dict[str, list[str]]:
    """By module."""
    files = sorted(Path(hflz_ocaml.__file__).with_name("library").joinpath("model").glob("*.ml"))
    definition = re.compile(r"^(?:let rec|let|and) (?!rec )([a-z][\w']*|\( \S+ \))", re.MULTILINE)
    found = {
        ".".join(map(str.capitalize, file.stem.split("."))): definition.findall(file.read_text()) for file in files
    }
    kept = {
        module: [each for each in own if not _ABOUT_THE_SYSTEM.match(f"{module}.{each}")]
        for module, own in found.items()
    }
    return {module: own for module, own in kept.items() if own}


@cache
def signatures() -> dict[str, Signature]:
    paths = [f"{module}.{name}" for module, own in names().items() for name in own]
    with unlimited():
        reading = read(Source("p.ml", "".join(f"let v{i} = {path}\n" for i, path in enumerate(paths))), False)
    found = {}
    for i, path in enumerate(paths):
        type = reading.exports[f"v{i}"].type
        letters = {each: f"'{letter}" for each, letter in zip(variables([type]), "abcdefgh", strict=False)}
        steps = [step for step in arrows(type) if not _is_sequence(step)]
        params = [(step.label, _plain(step.args[0], letters)) for step in steps]
        found[path] = Signature(params, _plain(steps[-1].args[1] if steps else type, letters), show(type)[0])
    return found


def _is_sequence(type: Type) -> bool:
    return type.name == "->" and type.args[1].resolved().name == "node"


def _plain(type: Type, letters: dict[Type, str]):
    if _is_sequence(type := type.resolved()):
        return "Seq.t", _plain(type.args[1].resolved().args[0], letters)
    name = type.declaration.prefix + type.name if type.declaration else type.name
    if type.args and name != "bytes":
        return name, *[_plain(arg, letters) for arg in type.args]
    return "unit" if name == "*" else name or letters[type]


def spell(type) -> str:
    if isinstance(type, str):
        return type
    name, *args = type[0], *map(spell, type[1:])
    return f"({f' {name} '.join(args)})" if name in ("*", "->") else f"(({', '.join(args)}) {name})"


def instance(type, values):
    """Replaces the variables that are keys of `values`."""
    if isinstance(type, str):
        return values.get(type, type)
    return type[0], *[instance(arg, values) for arg in type[1:]]


def matches(general, type, values) -> bool:
    """Whether `type` is an instance of `general`, for `values` as this extends them."""
    if isinstance(general, str):
        return (values.setdefault(general, type) if general[0] == "'" else general) == type
    same_head = not isinstance(type, str) and general[0] == type[0] and len(general) == len(type)
    return same_head and all(matches(one, other, values) for one, other in zip(general[1:], type[1:], strict=True))
