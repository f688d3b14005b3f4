"""Reads DIMACS CNF, with the names that its comments give to variables."""

import re
from typing import NamedTuple

from hflz_chc.support.source import Source

_MOST_VARIABLES = 5_000_000
_HEADER = re.compile(r"p\s+cnf\s+([0-9]{1,18})\s+([0-9]{1,18})\s*(?:c\b.*)?")
_NAME = re.compile(r"c\s+(?:var\s+)?([0-9]{1,18})(?:\s*[=:]\s*|\s+is\s+|\s+)(\S.*)")
_WORD = re.compile(r"\S+")
_LITERAL = re.compile(r"[-+]?[0-9]{1,18}")


class Cnf(NamedTuple):
    variables: int
    clauses: list[list[int]]
    names: dict[int, str]


def read_cnf(source: Source) -> Cnf:
    """The header's counts must be right, or a file that was cut short would pass for satisfiable."""
    header: re.Match[str] | None = None
    clauses: list[list[int]] = []
    clause: list[int] = []
    names: dict[int, str] = {}
    end = header_at = variables = 0
    for line in source.text.split("\n"):
        start, end, text = end, end + len(line) + 1, line.strip()
        if text.startswith("%"):  # The files of SATLIB end so.
            break
        if text.startswith("c"):
            if named := _NAME.fullmatch(text):
                quoted = re.fullmatch(r'"(.+)"', named[2])
                names.setdefault(int(named[1]), quoted[1] if quoted else named[2])
        elif header is None and text:
            header_at = start + line.index(text)
            if (header := _HEADER.fullmatch(text)) is None:
                raise source.error(header_at, "expected the header `p cnf VARIABLES CLAUSES`")
            if (variables := int(header[1])) > _MOST_VARIABLES:
                raise source.error(header_at, f"there are more than {_MOST_VARIABLES} variables")
        else:
            for word in _WORD.finditer(line):
                if word[0] == "c":
                    break
                if not _LITERAL.fullmatch(word[0]):
                    raise source.error(start + word.start(), f"expected a literal or 0, but found `{word[0][:40]}`")
                if abs(literal := int(word[0])) > variables:
                    raise source.error(start + word.start(), f"the header declares only {variables} variables")
                if literal:
                    clause.append(literal)
                else:
                    clauses.append(clause)
                    clause = []
    if header is None:
        raise source.error(0, "expected the header `p cnf VARIABLES CLAUSES`")
    if clause:
        raise source.error(len(source.text[:end].rstrip()), "the last clause does not end with 0")
    if len(clauses) != int(header[2]):
        raise source.error(header_at, f"the header declares {header[2]} clauses, but the file has {len(clauses)}")
    return Cnf(variables, clauses, {number: name for number, name in names.items() if 0 < number <= variables})
