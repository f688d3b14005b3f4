"""The front ends for Horn clauses in SMT-LIB, and for DIMACS."""

import re
from collections.abc import Mapping

from hflz.frontend import Frontend, Goal, Goals, Option
from hflz_chc.source import Source

_BLANK = r"(?:\s|;.*)*+"
_COMMAND = r"(?:set|get|declare|define|check|reset)-[a-z-]+|assert|echo|exit|pop|push|query|reset|rule"


def _recognises(text: str) -> bool:
    """A formula file may open with a parenthesis too, so the word after it decides."""
    return re.match(rf'{_BLANK}\({_BLANK}(?:{_COMMAND})(?![^\s()|";])', text) is not None


def _load(source: Source, options: Mapping[str, str]) -> Goal:
    from hflz_chc.smtlib.reader import read_script
    from hflz_horn.goal import HornGoal

    return HornGoal(read_script(source))


FRONTEND = Frontend(name="smt2", command="solve", extensions=(), recognises=_recognises, load=_load)


def _recognises_dimacs(text: str) -> bool:
    return re.match(r"(?:\s*c.*\n)*+\s*p\s+cnf\s", text) is not None


def _load_dimacs(source: Source, options: Mapping[str, str]) -> Goals:
    from hflz_horn.dimacs import read_cnf
    from hflz_horn.satisfiability import Satisfiability

    return Satisfiability(read_cnf(source), options)


DIMACS = Frontend(
    name="dimacs",
    command="solve",
    extensions=(".cnf", ".dimacs"),
    recognises=_recognises_dimacs,
    load=_load_dimacs,
    options=(Option("count", "N", "for DIMACS: print up to so many assignments"),),
)
