"""Comments and sections, and telling the dialects apart. Every run imports this module, so it stays light."""

import re
from typing import NamedTuple

DIALECTS = ("hes", "homusat", "muclp")

QUOTED = r'"(?:[^"\\\n]|\\\{[0-9a-fA-F]{1,6}\})*"'
HOMUSAT_NAME = r"[A-Za-z|&@$][A-Za-z0-9|&@$'_#/]*"

# Tokens that hold a slash, in which no comment starts.
_SLASHED = {"hes": rf"{QUOTED}|/\\|\\/", "homusat": rf"\\[a-z]+|{HOMUSAT_NAME}", "muclp": r"/\\|\\/"}


class Section(NamedTuple):
    """`%name` stands at `offset`, and its contents lie between `start` and `end`."""

    name: str
    offset: int
    start: int
    end: int


def dialect_of(text: str) -> str | None:
    """One of `DIALECTS`, or None if `text` does not look like a formula file."""
    if "%HES" in text:
        code = without_comments(text, "hes")
        for section in sections(code) if code.lstrip().startswith("%") else ():
            if section.name == "HES":
                return _equation_dialect(re.sub(QUOTED, "x", code[section.start : section.end]))
    if "=mu" in text or "=nu" in text:
        code = without_comments(text, "muclp")
        divider = re.search(r"\bs\.t\.|\bwhere\b", code)
        # The words may also stand in a comment or a string of SMT-LIB, OCaml or DIMACS.
        foreign = divider and (re.search(r'[;"|]', code[: divider.start()]) or re.search(r"(?m)\(\*|^p +cnf\b", code))
        if divider and not foreign and re.search(r":\s*\w+\s*=[mn]u", code[divider.end() :]):
            return "muclp"
    return None


def _equation_dialect(equations: str) -> str:
    if "=_\\" in equations:
        return "homusat"
    if re.search(r"=(?:[νμ]|[vum]\b)", equations):
        return "hes"
    if re.search(r";|\\(?:lambda|lor|land|true|false|mu|nu)\b", equations):
        return "homusat"
    return "homusat" if "=" in equations and "." not in equations else "hes"


def without_comments(text: str, dialect: str) -> str:
    """`text` with spaces for its comments, so that offsets hold. Of an unclosed comment, the `/*` stays."""
    if "/*" not in text and "//" not in text:
        return text
    openers = re.compile(rf"{_SLASHED[dialect]}|(//.*|/\*)")
    brackets = re.compile(r"\*/" if dialect == "muclp" else r"/\*|\*/")
    pieces: list[str] = []
    copied = position = 0
    while found := openers.search(text, position):
        position = found.end()
        if found[1]:
            depth = int(found[1] == "/*")
            while depth:
                bracket = brackets.search(text, position)
                if bracket is None:
                    return "".join([*pieces, text[copied : found.end()]])
                depth += 1 if bracket[0] == "/*" else -1
                position = bracket.end()
            pieces += [text[copied : found.start()], " " * (position - found.start())]
            copied = position
    return "".join([*pieces, text[copied:]])


def sections(code: str) -> list[Section]:
    """The sections of a text without comments."""
    marks = [found for found in re.finditer(rf"{QUOTED}|%(HES|LTS|ENV)\b", code) if found[1]]
    ends = [*[mark.start() for mark in marks[1:]], len(code)]
    return [Section(mark[1], mark.start(), mark.end(), end) for mark, end in zip(marks, ends, strict=False)]


def read_sections(code: str, dialect: str) -> list[Section]:
    """The `sections` that count. The tools of the dialect `hes` stop reading at %LTS, so anything may follow it."""
    found: list[Section] = []
    for section in sections(code):
        found.append(section)
        if dialect == "hes" and section.name == "LTS" and any(each.name == "HES" for each in found):
            break
    return found
