"""The front end for the integer transition systems of the Termination Competition, in SMT-LIB and ARI syntax."""

import re
from collections.abc import Mapping

from hflz.frontend import Competition, Frontend, Goal, Option
from hflz_chc.support.source import Source

_ARI = r"(?:\s|;.*)*+\(\s*format\s"


def _recognises(text: str) -> bool:
    is_smtlib = "next_main" in text and re.search(r"^[^;\n]*\(\s*define-fun\s+cfg_trans2[\s(]", text, re.MULTILINE)
    return bool(is_smtlib or re.match(_ARI, text))


def _load(source: Source, options: Mapping[str, str]) -> Goal:
    from hflz_its.claims.reader import read_system
    from hflz_its.goal import TerminationGoal

    return TerminationGoal(read_system(source))


FRONTEND = Frontend(
    name="its",
    command="verify",
    extensions=(".ari",),
    recognises=_recognises,
    load=_load,
    options=(Option("termination", "", "ask whether every run ends"),),
    competition=Competition({True: "YES", False: "NO", None: "MAYBE"}, {True: 0, False: 0, None: 0}),
)
