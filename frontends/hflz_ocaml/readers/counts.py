"""How much of a program has a model, for `hflz info`."""

from hflz_ocaml.ir.core import Expression, Function, LibraryFunction, Opaque, Primitive, walk
from hflz_ocaml.ir.units import Reading
from hflz_ocaml.library.formats import Literal
from hflz_ocaml.readers.compiler.signatures import Supplied


def counts(reading: Reading) -> dict[str, int]:
    """Of the functions that the program's own structures and functors define. A callee counts on its own."""
    definitions = [*reading.units, *[each for instance in reading.unapplied.values() for each in instance()]]
    functions = {
        pattern.at: _lacks(value)
        for definition in definitions
        for pattern, value in definition.bindings
        if isinstance(value, Function) and not isinstance(value, LibraryFunction) and reading.is_own(pattern.at)
    }
    return {
        "functions": len(functions),
        "functions with something opaque": sum(False in each for each in functions.values()),
        "functions with C externals": sum(True in each for each in functions.values()),
    }


def _lacks(function: Expression) -> set[bool]:
    """For each opaque part, whether it is a C external. A format has a half that scans, which printing never runs."""
    nodes = list(walk(function))
    in_formats = {part for node in nodes if isinstance(node, Literal) for part in walk(node)}
    opaque = [
        part for part in nodes if isinstance(part, Primitive) and part.name == "opaque" and part not in in_formats
    ]
    return {isinstance(part, Opaque) and part.is_external for part in opaque if not isinstance(part, Supplied)}
