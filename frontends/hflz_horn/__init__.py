"""The front ends for SMT-LIB, with Horn clauses or recursive definitions, and for DIMACS."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from hflz.frontend import Competition, Dialogue, Frontend, Goal, Goals, Option
from hflz_chc.support.source import Source

if TYPE_CHECKING:
    from hflz_horn.turns import Turn

_BLANK = r"(?:\s|;.*)*+"
_COMMAND = r"(?:set|get|declare|define|check|reset)-[a-z-]+|assert|echo|exit|pop|prove|push|query|reset|rule"
_MODEL = Option("model", "", "print a model after every sat of SMT-LIB; DIMACS always gets one")


def _recognises(text: str) -> bool:
    """A formula file may open with a parenthesis too, so the word after it decides."""
    return re.match(rf'{_BLANK}\({_BLANK}(?:{_COMMAND})(?![^\s()|";])', text) is not None


def _load(source: Source, options: Mapping[str, str]) -> Goal | Goals:
    from hflz_horn.turns import TurnReader, only_goal

    turns = None if "as_z3" in options else TurnReader(options).read_all(source)
    return only_goal(turns or ()) or _load_dialogue(source, options, turns)


def _load_dialogue(source: Source, options: Mapping[str, str], turns: "Sequence[Turn] | None" = None) -> Dialogue:
    from hflz_horn.script import Script

    return Script(source, options, turns)


def _upgrade(source: Source, question: Mapping[str, str], verdict: str) -> tuple[Mapping[str, str], str]:
    """Version 1 answered a query with the word for its clauses, which is the opposite of Z3's."""
    from hflz_chc.smtlib.reader import read_script

    is_query = "query" in source.text and read_script(source).is_query
    return question, {"sat": "unsat", "unsat": "sat"}.get(verdict, verdict) if is_query else verdict


FRONTEND = Frontend(
    name="smt2",
    command="solve",
    extensions=(),
    recognises=_recognises,
    load=_load,
    load_open=_load_dialogue,
    upgrade=_upgrade,
    options=(
        _MODEL,
        Option("set_option", "NAME=VALUE", "start with this (set-option :NAME VALUE)", repeated=True),
        Option("as_z3", "", "answer each command as it arrives, and go on after a mistake; -in and -smt2 imply it"),
    ),
)


def _recognises_dimacs(text: str) -> bool:
    return re.match(r"(?:\s*c.*\n)*+\s*p\s+cnf\s", text) is not None


def _load_dimacs(source: Source, options: Mapping[str, str]) -> Goals:
    from hflz_horn.claims.dimacs import read_cnf
    from hflz_horn.satisfiability import Satisfiability

    return Satisfiability(read_cnf(source), {name: value for name, value in options.items() if name != _MODEL.name})


DIMACS = Frontend(
    name="dimacs",
    command="solve",
    extensions=(".cnf", ".dimacs"),
    recognises=_recognises_dimacs,
    load=_load_dimacs,
    options=(Option("count", "N", "for DIMACS: print up to so many assignments"), _MODEL),
    competition=Competition(
        {True: "s SATISFIABLE", False: "s UNSATISFIABLE", None: "s UNKNOWN"}, {True: 10, False: 20, None: 0}
    ),
)
