"""Load the subject of an audit: one reading of a file, a project or a library, and the functions that it exports."""

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hflz_chc.support.source import Source
from hflz_ocaml.audit.verdicts.documentation import Documentation
from hflz_ocaml.audit.verdicts.sites import TOP_LEVEL
from hflz_ocaml.contracts import with_contracts
from hflz_ocaml.ir.core import Binder, ProgramError
from hflz_ocaml.ir.places import Places
from hflz_ocaml.ir.types import UNIT, arrows
from hflz_ocaml.ir.units import Application, Export, Reading
from hflz_ocaml.readers.choice import Reader, begin


class Exported(NamedTuple):
    """A function under the `name` that a client writes. `documented` has the exceptions that its interface names.

    One that was `skipped` has the reason there. A `caveat` is one of those in `documentation.py`.
    """

    name: str
    export: Export
    documented: Collection[str] = ()
    caveat: str = ""
    skipped: str = ""

    @property
    def applications(self) -> Sequence[Application]:
        return self.export.applications


class Subject(NamedTuple):
    """`lines` counts those of the implementations that were named."""

    reading: Reading
    places: Places
    functions: Sequence[Exported]
    lines: int

    @property
    def top_level(self) -> Exported:
        starts = (unit.bindings[0][0].at for unit in self.reading.units)
        return _without_code(TOP_LEVEL, next(filter(self.reading.is_own, starts), 0))


def read_subject(source: Source, reader: str | None = None) -> Subject:
    return subject_from(source, begin(source, reader, for_clients=True))


def subject_from(source: Source, reader: Reader) -> Subject:
    places = Places(source)
    try:
        reading = with_contracts(reader(places, False), places, "audit")
    except ProgramError as error:
        raise places.error(error.at, error.message) from None
    documentation = Documentation(reading, places)
    exports = sorted(reading.exports.items(), key=lambda each: each[1].binder.at)
    functions = [Exported(name, each, *documentation.of(name, each)) for name, each in exports if arrows(each.type)]
    if reading.contracts or reading.unchecked:
        functions = _under_contracts(functions, reading, places)
    classes = [(name, code.at) for name, code in reading.unread.items() if name in reading.classes]
    functions += [_without_code(name, at)._replace(skipped="the code of a class is not read") for name, at in classes]
    return Subject(reading, places, functions, _lines(reading, places))


def _under_contracts(functions: Sequence[Exported], reading: Reading, places: Places) -> list[Exported]:
    from hflz_ocaml.audit.verdicts.contracts import allowed_exceptions, reservations

    allowed = allowed_exceptions(reading)
    own = [each._replace(documented={*each.documented, *allowed.get(each.export.binder, ())}) for each in functions]
    return own + [
        _without_code(f"(contract {number})", at)._replace(skipped=reason)
        for number, (at, reason) in enumerate(reservations(reading, places), 1)
    ]


def _without_code(name: str, at: int) -> Exported:
    return Exported(name, Export(Binder(at, name), UNIT, ()))


def _lines(reading: Reading, places: Places) -> int:
    if not reading.build:
        return len(places.source.text.splitlines())
    is_library = os.path.isdir(places.source.name)
    named = {places.name(each.binder.at) for each in reading.exports.values()}
    files = {name for at, name in places.files()[1:] if reading.is_own(at) and (is_library or name in named)}
    return sum(_lines_in(name) for name in files if os.path.isfile(name) and not name.endswith((".mli", "-gen")))


def _lines_in(name: str) -> int:
    with open(name, "rb") as file:
        return len(file.read().splitlines())
