"""Count how much of a program has a model, for `hflz info`."""

from typing import NamedTuple

from hflz_ocaml.ir.core import Constant, Expression, Function, LibraryFunction, Opaque, Primitive, Supplied
from hflz_ocaml.ir.traversal import walk
from hflz_ocaml.ir.units import Reading
from hflz_ocaml.library.formats import Literal


class Lack(NamedTuple):
    """An opaque part of a function, by the name that reports give it."""

    what: str
    is_external: bool


def counts(reading: Reading) -> dict[str, int]:
    functions = lacks_by_function(reading)
    return {
        "functions": len(functions),
        "functions with something opaque": sum(not all(lack.is_external for lack in each) for each in functions),
        "functions with C externals": sum(any(lack.is_external for lack in each) for each in functions),
    }


def lacks_by_function(reading: Reading) -> list[set[Lack]]:
    """Of the functions that the program's own structures and functors define. A callee counts on its own."""
    definitions = [*reading.units, *[each for instance in reading.unapplied.values() for each in instance()]]
    functions = {
        pattern.at: _lacks(value)
        for definition in definitions
        for pattern, value in definition.bindings
        if isinstance(value, Function) and not isinstance(value, LibraryFunction) and reading.is_own(pattern.at)
    }
    return list(functions.values())


def _lacks(function: Expression) -> set[Lack]:
    """A format has a half that scans, which printing never runs."""
    nodes = list(walk(function))
    in_formats = {part for node in nodes if isinstance(node, Literal) for part in walk(node)}
    opaque = [
        part for part in nodes if isinstance(part, Primitive) and part.name == "opaque" and part not in in_formats
    ]
    return {_lack(part) for part in opaque if not isinstance(part, Supplied)}


def _lack(part: Primitive) -> Lack:
    name = part.args[0].value if isinstance(part.args[0], Constant) else None
    what = name.decode(errors="replace") if isinstance(name, bytes) else "something unnamed"
    return Lack(what, isinstance(part, Opaque) and part.is_external)
