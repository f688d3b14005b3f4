"""Spell names in hflz's own dialect."""

import re
import sys

from hflz.logic.formulas import type_of, variable
from hflz.logic.system import Equation
from hflz_chc.terms import Names

HES_NAME = r"[A-Za-z_](?:[A-Za-z0-9_']|!(?!=))*"

SOFT_KEYWORDS = (frozenset(["if", "then", "else"]), frozenset(["let", "in"]))
"""Other tools allow these as names, so a group is reserved only in a file that has all its words."""

KEYWORDS = frozenset(["true", "false", "not"]).union(*SOFT_KEYWORDS)


def is_plain(name: str) -> bool:
    return name not in KEYWORDS and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_']*", name) is not None


def spell(name: str) -> str:
    if is_plain(name):
        return name
    return '"' + "".join([c if c.isprintable() and c not in '"\\' else f"\\{{{ord(c):x}}}" for c in name]) + '"'


def unquote(text: str) -> str:
    """The inverse of `spell`. An escape beyond Unicode stands for itself."""
    if not text.startswith('"'):
        return text
    return re.sub(r"\\\{(\w+)\}", lambda m: m[0] if int(m[1], 16) > sys.maxunicode else chr(int(m[1], 16)), text[1:-1])


def with_distinct_params(equation: Equation) -> Equation:
    """Rename the parameters that later ones hide, as in `F _ _`."""
    last = {param: i for i, param in enumerate(equation.params)}
    if len(last) == len(equation.params):
        return equation
    names = Names(param.name for param in last)
    params = [
        param if last[param] == i else variable(names.fresh(param.name), type_of(param))
        for i, param in enumerate(equation.params)
    ]
    return equation._replace(params=tuple(params))
