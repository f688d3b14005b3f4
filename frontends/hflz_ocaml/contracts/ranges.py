"""The values of a quantified variable that can matter, as the guards of its formula show them."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from hflz_ocaml.contracts.terms import QUANTIFIERS, TRUE, Term, form, free_names

_FALSE = Term("literal", "false")
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "<>", "<>": "="}


class Range(NamedTuple):
    """The guards hold only from `low` to `high`, both included."""

    low: Term
    high: Term


def guards(body: Term, is_true: bool) -> Iterator[Term]:
    """What has to hold if the body is true, or false. It may mention the variables of inner quantifiers."""
    if body.kind == ("and" if is_true else "or"):
        for part in body.parts:
            yield from guards(part, is_true)
    elif body.kind in ("not", "exists" if is_true else "forall"):
        yield from guards(body.parts[0], is_true != (body.kind == "not"))
    elif is_true:
        yield body
    elif body.kind == "compare":
        yield body._replace(text=_OPPOSITES[body.text])


def inner_variables(quantifier: Term) -> set[str]:
    """Its own, and those of the quantifiers in it."""
    own = set(quantifier.pattern.names) if quantifier.kind in QUANTIFIERS else set()
    return own.union(*map(inner_variables, quantifier.parts))


def range_of(variable: str, facts: Sequence[Term], unknown: Collection[str]) -> Range | None:
    """Its ends mention none of the `unknown` variables, among which is this one."""
    steps = [step for fact in facts if fact.kind == "compare" for step in _steps(fact)]
    low = _bound(variable, [(greater, less, gap) for less, greater, gap in steps], unknown)
    high = _bound(variable, steps, unknown)
    return Range(_shifted(*low), _shifted(high[0], -high[1])) if low and high else None


def within(body: Term, variable: str, bounds: Range) -> Term:
    """The body without the comparisons that only say that the variable is in its range."""
    if body.kind == "compare":
        for text, value in (body.text, "true"), (_OPPOSITES[body.text], "false"):
            own = Term("name", variable)
            steps = _steps(body._replace(text=text)) if text != "=" else []
            if any(
                (_shifted(a, gap), b) == (bounds.low, own) or (a, _shifted(b, -gap)) == (own, bounds.high)
                for a, b, gap in steps
            ):
                return Term("literal", value)
    if body.kind not in ("and", "or", "not", *QUANTIFIERS):
        return body
    parts = [within(part, variable, bounds) for part in body.parts]
    if body.kind == "not" and parts[0].kind == "literal":
        return _FALSE if parts[0] == TRUE else TRUE
    if body.kind in ("and", "or"):
        neutral = TRUE if body.kind == "and" else _FALSE
        parts = [part for part in parts if part != neutral] or [neutral]
    return parts[0] if len(parts) == 1 and body.kind in ("and", "or") else body._replace(parts=tuple(parts))


def _steps(fact: Term) -> list[tuple[Term, Term, int]]:
    """A lesser term, a greater one, and the least gap between them."""
    left, right = fact.parts
    upwards = [(left, right, int(fact.text == "<"))] if fact.text in ("<", "<=", "=") else []
    return upwards + ([(right, left, int(fact.text == ">"))] if fact.text in (">", ">=", "=") else [])


def _bound(variable: str, steps: Sequence[tuple[Term, Term, int]], unknown: Collection[str]) -> tuple[Term, int] | None:
    """The nearest known term on a way from the variable, and the sum of the gaps on that way."""
    reached, seen = [(Term("name", variable), 0)], {variable}
    for here, distance in reached:
        for source, target, gap in steps:
            if (offset := _offset(source, here)) is None:
                continue
            if not any(name in unknown for name in free_names(target)):
                return _shifted(target, -offset), distance + gap
            if target.kind == "name" and target.text not in seen and not offset:
                seen.add(target.text)
                reached.append((target, distance + gap))
    return None


def _offset(term: Term, variable: Term) -> int | None:
    """The `c` in `variable + c`."""
    if term == variable:
        return 0
    sign = {"({} + {})": 1, "({} - {})": -1}.get(term.text) if term.kind == "form" else None
    if sign and term.parts[0] == variable and term.parts[1].kind == "literal" and term.parts[1].text.isdecimal():
        return sign * int(term.parts[1].text)
    return None


def _shifted(term: Term, offset: int) -> Term:
    return form(f"({{}} {'+' if offset > 0 else '-'} {abs(offset)})", term) if offset else term
