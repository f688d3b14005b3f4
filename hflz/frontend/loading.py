"""Choose the front end for a source text, and load its goals."""

from collections.abc import Mapping, Sequence

from hflz.frontend import Audits, Check, Frontend, Goal, Goals, View
from hflz.logic.system import System
from hflz.support.inputs import extension, is_whole
from hflz.support.plugins import registered
from hflz.syntax.dialect import DIALECTS, dialect_of
from hflz.syntax.hints import Hints, read_hints
from hflz_chc.support.source import InputError, Source


class FormulaGoal(Goal):
    def __init__(self, system: System, source: Source | None = None) -> None:
        self._source = source
        hints, self.warnings = (Hints(), []) if source is None else read_hints(source, system)
        self.verdicts, self.question = ("valid", "invalid"), {}
        self._view = View("formula", system, proves=True, refutes=True, hints=hints)

    def views(self) -> Sequence[View]:
        return [self._view]

    def checks(self) -> Sequence[Check]:
        from hflz.frontend.conditions import checks_of

        return checks_of(self._view.system, self._source)


def _formula_frontend(dialect: str) -> Frontend:
    def load(source: Source, options: Mapping[str, str]) -> Goal:
        from hflz.syntax.reader import read_system

        return FormulaGoal(read_system(source, dialect), source)

    return Frontend(dialect, "solve", (), lambda text: False, load)


def frontends() -> list[Frontend]:
    return [*registered("hflz.frontends"), *map(_formula_frontend, DIALECTS)]


def frontend_for(source: Source, format: str | None, command: str | None) -> Frontend:
    """`command` is `None` if any input will do. A front end's own command takes every input to be of its kind."""
    if command not in (None, "verify", "solve"):
        return _for_own_command(source, format, command)
    frontend = _named(format) if format else _detected(source, command)
    if command not in (None, frontend.command):
        raise InputError(f"this is {frontend.name} input: use `hflz {frontend.command}`", source.name)
    return frontend


def _for_own_command(source: Source, format: str | None, command: str) -> Frontend:
    owners = {each.name: (each, own) for each in frontends() for own in each.commands if own.name == command}
    if not owners:
        raise InputError(f"there is no command '{command}'")
    try:
        name = frontend_for(source, format, None).name
    except InputError:
        name = format or next(iter(owners))
    if name not in owners:
        raise InputError(f"`hflz {command}` takes {' or '.join(owners)} input, not {name} input", source.name)
    frontend, own = owners[name]
    return frontend._replace(command=command, load=own.load, options=own.options)


def audits_for(sources: Sequence[Source], options: Mapping[str, str]) -> Audits:
    found = []
    for source in sources:
        frontend = _detected(source, "verify")
        if frontend.audits is None:
            raise InputError(f"this is {frontend.name} input: use `hflz {frontend.command}`", source.name)
        check_options(frontend._replace(options=frontend.audits.options), source, options)
        found.append(frontend.audits)
    return found[0]


def _named(format: str) -> Frontend:
    known = {frontend.name: frontend for frontend in frontends()}
    if format not in known:
        raise InputError(f"there is no format '{format}'; choose from {', '.join(known)}")
    return known[format]


def _detected(source: Source, command: str | None) -> Frontend:
    if not source.text and is_whole(source.name):
        return _named("ocaml")
    dialect = dialect_of(source.text)
    if dialect and command == "solve":
        return _formula_frontend(dialect)
    known = frontends()
    for frontend in known:
        if extension(source.name) in frontend.extensions:
            return frontend
    if dialect:
        return _formula_frontend(dialect)
    for frontend in known:
        if frontend.recognises(source.text):
            return frontend
    if command == "verify":
        return _named("ocaml")
    start = len(source.text) - len(source.text.lstrip())
    if start == len(source.text):
        raise source.error(0, "the input is empty")
    raise source.error(start, "cannot tell the format: expected %HES, a muCLP query or SMT-LIB clauses (see --format)")


def load(frontend: Frontend, source: Source, options: Mapping[str, str]) -> Goal | Goals:
    check_options(frontend, source, options)
    return frontend.load(source, options)


def check_options(frontend: Frontend, source: Source, options: Mapping[str, str]) -> None:
    for name in options:
        if name not in [option.name for option in frontend.options]:
            raise InputError(f"the option '{name}' does not apply to {frontend.name} input", source.name)
