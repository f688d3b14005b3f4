"""The `%LTS` section."""

import re

from hflz.logic.system import TRIVIAL_LTS, Lts
from hflz.syntax.dialect import QUOTED
from hflz.syntax.names import unquote
from hflz_chc.support.source import Mistake

_TOKEN = rf"(initial\s+state\s*:)|(transitions\s*:)|([A-Za-z0-9|&@$_][A-Za-z0-9|&@$'_#/]*|{QUOTED})|->|/\*|\S"
_CLASSES = {1: "initial", 2: "transitions", 3: "name"}


def read_lts(code: str, start: int, end: int) -> Lts:
    tokens = list(re.compile(_TOKEN).finditer(code, start, end))[::-1]

    def accept(wanted: str) -> str | None:
        if tokens and _CLASSES.get(tokens[-1].lastindex or 0, tokens[-1][0]) == wanted:
            return tokens.pop()[0]
        return None

    def expect(wanted: str, description: str) -> str:
        text = accept(wanted)
        if text is not None:
            return unquote(text)
        if tokens:
            raise Mistake(tokens[-1].start(), f"expected {description}, but found `{tokens[-1][0]}`")
        raise Mistake(len(code[:end].rstrip()), f"expected {description}, but found the end of the section")

    initial = expect("name", "a state") if accept("initial") else None
    accept("transitions")
    transitions = []
    while tokens:
        source, action = expect("name", "a state"), expect("name", "an action")
        expect("->", "`->`")
        transitions.append((source, action, expect("name", "a state")))
        if tokens:
            expect(".", "`.`")
    if initial is None:
        initial = transitions[0][0] if transitions else TRIVIAL_LTS.initial
    return Lts(initial, tuple(transitions))
