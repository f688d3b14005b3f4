"""Implement `hflz info` for OCaml code, which need not be a program with an entry point."""

from collections.abc import Mapping

from hflz.frontend import Survey
from hflz_chc.support.source import InputError, Source
from hflz_ocaml.claims.programs import ProgramClaim
from hflz_ocaml.goals.programs import ProgramGoal
from hflz_ocaml.ir.core import ProgramError
from hflz_ocaml.ir.places import Places
from hflz_ocaml.ir.units import Reading
from hflz_ocaml.readers.choice import Reader
from hflz_ocaml.readers.counts import counts

_MOST_FUNCTIONS = 40


def survey(source: Source, options: Mapping[str, str], reader: Reader) -> Survey:
    """Unless an entry point is named, only a script with a `main` or with few functions gets a formula."""
    places = Places(source)
    try:
        reading = reader(places, "overflow" in options)
        found: dict[str, str | int] = {**(reading.build.facts if reading.build else {}), **counts(reading)}
    except ProgramError as error:
        raise places.error(error.at, error.message) from None
    is_asked = "entry" in options or "no_entry" in options
    is_script = reading.build is None
    if not is_asked and not (is_script and ("main" in reading.exports or int(found["functions"]) <= _MOST_FUNCTIONS)):
        return Survey({**found, "formula": "not made; name an entry point with --entry"}, None)

    def read_again(own: Places, overflow: bool) -> Reading:
        own.copy_files(places)
        return reading

    try:
        goal = ProgramGoal(ProgramClaim(source, options, read_again), options)
    except InputError as error:
        if is_asked:
            raise
        return Survey({**found, "formula": f"none, since at line {error.line} {error.message}"}, None)
    if not goal.formulas.translation_of(goal.views()[0]):
        return Survey({**goal.info(), **found, "formula": f"none: {goal.formulas.obstacle}"}, None)
    return Survey(found, goal)
