"""The checks of a formula: the conditions that it demands, as opposed to those that only guard a call."""

import re
from collections.abc import Callable
from functools import partial

from hflz.frontend import Check
from hflz.logic import formulas as f
from hflz.logic.system import System
from hflz.syntax.names import spell
from hflz.syntax.printer import print_term
from hflz_chc import terms
from hflz_chc.support.source import Source
from hflz_chc.terms import Term

_LONGEST = 80
_GOAL = ""
_DEFINITION = re.compile(r"""(?:^|[.;]|%HES)\s*([\w']+|"[^"\n]*")[^.;=\n]*=(?:_|[vmuνμ]|nu)""", re.MULTILINE)
"""Formulas keep no positions, so the start of an equation is found by its look."""


def checks_of(system: System, source: Source | None) -> list[Check]:
    """A condition is placed at its equation. That a least fixpoint ends is a check too, but has no formula."""
    starts: dict[str, int] = {}
    for found in _DEFINITION.finditer(source.text if source else ""):
        starts.setdefault(_GOAL, found.start(1))
        starts.setdefault(found[1], found.start(1))

    def check(name: str, what: str, formula: Callable[[], System] | None) -> Check:
        text = f"{what}, in {spell(name) if name else 'the goal'}"
        if source is None:
            return Check(text, formula)
        line, column = source.position(starts.get(name and spell(name), starts.get(_GOAL, 0)))
        return Check(f"{source.name}:{line}:{column}: {text}", formula)

    checks = []
    for name, body in (_GOAL, system.goal), *[(each.name, each.body) for each in system.equations]:
        demanded: list[Term] = []
        _filtered(body, demanded.append)
        for term in dict.fromkeys(demanded):
            text = " ".join(print_term(term).split())
            text = text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."
            checks.append(check(name, f"condition {text}", partial(_only, system, name, term)))
    return checks + [check(each.name, "least fixpoint", None) for each in system.equations if not each.greatest]


def _only(system: System, name: str, term: Term) -> System:
    def body(owner: str, formula: f.Formula) -> f.Formula:
        return _filtered(formula, lambda each: owner == name and each is term)

    equations = tuple(each._replace(greatest=True, body=body(each.name, each.body)) for each in system.equations)
    return System(body(_GOAL, system.goal), equations, system.lts)


def _filtered(formula: f.Formula, keep: Callable[[Term], bool | None]) -> f.Formula:
    """`formula` with `true` for each demanded condition that is not kept."""
    match formula:
        case f.Atom(term):
            return f.atom(terms.and_([each for each in terms.conjuncts(term) if keep(each)]))
        case f.Junction(False, (f.Atom() as guard, *rest)):
            return f.disj([guard, *[_filtered(each, keep) for each in rest]])
    return f.with_parts(formula, [_filtered(part, keep) for part in f.parts(formula)])
