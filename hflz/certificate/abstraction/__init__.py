"""The checker for a proof by predicate abstraction. NOTE(abstraction) in `translation.py` says why it is sound."""

from collections.abc import Mapping
from typing import Any

from hflz.certificate.abstraction.outline import Outline
from hflz.certificate.abstraction.translation import Predicates, Translation
from hflz.certificate.pure import check_pure
from hflz.logic.system import System
from hflz_chc.evidence import Rejected, Undecided, parameters
from hflz_chc.queries import Oracle, ask_z3
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.support.source import InputError
from hflz_chc.terms import BOOL, FALSE, or_

_SITES_PER_QUERY = 16


def check_abstraction(system: System, details: Mapping[str, Any], satisfiable: Oracle = ask_z3) -> System:
    """The pure formula, if it implies `system` and the strategy proves it. Raises `Rejected` if not."""
    try:
        outline = Outline(system)
        translation = Translation(outline, read_predicates(outline, details["predicates"]), details["sites"])
        strategy = details["strategy"]
    except (Undecided, InputError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise Rejected(f"the abstraction does not fit the formula ({type(error).__name__}: {error})") from error
    gaps = [gap for gap in translation.gaps if gap is not FALSE]
    for start in range(0, len(gaps), _SITES_PER_QUERY):
        if satisfiable([or_(gaps[start : start + _SITES_PER_QUERY])]):
            raise Rejected("an implication between the predicates does not hold")
    check_pure(translation.system, strategy)
    return translation.system


def read_predicates(outline: Outline, texts: Mapping[str, Any]) -> Predicates:
    templates = outline.templates()
    predicates = {
        name: [read_term(text, parameters(templates[name].predicate), ()) for text in listed]
        for name, listed in texts.items()
    }
    if any(each.sort is not BOOL for listed in predicates.values() for each in listed):
        raise Rejected("a predicate is not Boolean")
    return predicates
