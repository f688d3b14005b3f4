"""Formula files to systems. `docs/manual/formulas.md` describes the dialects."""

from hflz.logic.system import System
from hflz.syntax.annotations import Types
from hflz.syntax.dialect import DIALECTS, Section, dialect_of, read_sections, without_comments
from hflz.syntax.elaboration import elaborate
from hflz.syntax.inference import infer
from hflz.syntax.lexer import tokenise
from hflz.syntax.lts import read_lts
from hflz.syntax.parser import parse
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Mistake, Source
from hflz_chc.terms import Names


def read_system(source: Source, dialect: str | None = None) -> System:
    """Raises `InputError`. Without a `dialect`, the content decides."""
    if dialect is not None and dialect not in DIALECTS:
        raise ValueError(f"unknown dialect {dialect!r}")
    try:
        with unlimited():
            return _read(source.text, dialect or dialect_of(source.text) or "hes")
    except Mistake as mistake:
        raise source.error(mistake.offset, mistake.message) from None


def _read(text: str, dialect: str) -> System:
    code = without_comments(text, dialect)
    if not code.strip():
        raise Mistake(0, "the input holds no formula")
    found = {"HES": Section("HES", 0, 0, len(code))} if dialect == "muclp" else _sections(code, dialect)
    tokens = tokenise(code, found["HES"].start, found["HES"].end, dialect)
    file = parse(tokens, dialect)
    types = Types(file.datatypes)
    free = infer(file.equations, types, closed=dialect == "homusat")
    names = Names([token.text for token in tokens if token.type == "NAME"])
    system = elaborate(file.equations, free, types, names, negated_calls=dialect == "muclp")
    modality = next((token for token in tokens if token.type == "MODAL"), None)
    if modality is None or not system.is_modal:
        return system
    if "LTS" not in found:
        raise Mistake(modality.offset, "a modality needs a transition system, but there is no %LTS section")
    return system._replace(lts=read_lts(code, found["LTS"].start, found["LTS"].end))


def _sections(code: str, dialect: str) -> dict[str, Section]:
    first = len(code) - len(code.lstrip())
    found: dict[str, Section] = {}
    for section in read_sections(code, dialect):
        if found.setdefault(section.name, section) is not section and section.name != "ENV":
            raise Mistake(section.offset, f"there is already a %{section.name} section")
    if code.startswith("/*", first):
        raise Mistake(first, "this comment is never closed")
    if "HES" not in found or min(section.offset for section in found.values()) > first:
        raise Mistake(first, "expected `%HES` and equations; or, in muCLP, a query, `s.t.` and equations")
    return found
