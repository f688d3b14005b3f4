"""Bitwise operations in a formula, on two's complement of any length."""

from hflz_chc import terms
from hflz_chc.terms import Term, between
from hflz_ocaml.encoding.builder import Builder
from hflz_ocaml.encoding.symbolic import by_constant, natural

_ZERO = terms.num(0)
_CONCRETE = {"land": int.__and__, "lor": int.__or__, "lxor": int.__xor__}
_MOST_FIELDS = 3
_WIDTHS = (8, 16, 32)


def bitwise(builder: Builder, name: str, left: Term, right: Term, precise: bool) -> Term:
    """If `precise`, an operation with a simple constant is exact, and more is said of the others."""
    if name in ("lsl", "lsr", "asr") and (shifted := by_constant(name, left, right)):
        return shifted
    if left.op == right.op == "const":
        return terms.num(_CONCRETE[name](left.data, right.data))
    for mask, other in (left, right), (right, left):
        if name == "land" and (low_bits := by_constant(name, other, mask)):
            return low_bits
        if precise and name in _CONCRETE and mask.op == "const" and (common := _masked(other, mask.data)) is not None:
            either = terms.sub(terms.add([other, mask]), common)
            return common if name == "land" else either if name == "lor" else terms.sub(either, common)

    def facts(result: Term) -> Term:
        further = _further_facts(name, left, right, result) if precise else []
        return terms.and_([_bounds(name, left, right, result), *further])

    return builder.guess(terms.INT, facts)


def _masked(value: Term, mask: int) -> Term | None:
    """The sum of the fields that the runs of ones in the mask select, unless they are many."""
    if mask < 0:
        others = _masked(value, ~mask)
        return None if others is None else terms.sub(value, others)
    fields, low = [], 0
    for ones in format(mask, "b")[::-1].split("0"):
        if ones:
            unit = terms.num(1 << low)
            fields.append(terms.mul(terms.mod(terms.div(value, unit), terms.num(1 << len(ones))), unit))
        low += len(ones) + 1
    return terms.add([_ZERO, *fields]) if len(fields) <= _MOST_FIELDS else None


def _bounds(name: str, left: Term, right: Term, result: Term) -> Term:
    """What is easy to say of a bitwise operation on operands that are not negative."""
    if name == "land":
        return terms.and_([terms.implies(natural(each), between(0, result, each)) for each in (left, right)])
    if name in ("lor", "lxor"):
        least = [left, right] if name == "lor" else [_ZERO]
        inside = [between(each, result, terms.add([left, right])) for each in least]
        return terms.implies(terms.and_([natural(left), natural(right)]), terms.and_(inside))
    return terms.implies(natural(left), terms.ge(result, left) if name == "lsl" else between(0, result, left))


def _further_facts(name: str, left: Term, right: Term, result: Term) -> list[Term]:
    """The result of `lor` is no wider than the operands, and it is their sum if one was shifted past the other."""
    if name == "lsl":
        most = [(between(0, right, width - 1), terms.mul(left, terms.num(1 << width - 1))) for width in _WIDTHS]
        return [terms.implies(terms.and_([natural(left), is_short]), terms.le(result, top)) for is_short, top in most]
    if name not in ("lor", "lxor"):
        return []
    facts = []
    for width in _WIDTHS:
        fits = [between(0, each, (1 << width) - 1) for each in (left, right, result)]
        facts.append(terms.implies(terms.and_(fits[:2]), fits[2]))
    for high, low in (left, right), (right, left):
        if (unit := _unit(high)) > 1:
            facts.append(terms.implies(between(0, low, unit - 1), terms.eq(result, terms.add([high, low]))))
    return facts


def _unit(term: Term) -> int:
    """A power of two that evidently divides the term."""
    if term.op == "const":
        return int(term.data & -term.data) or 1 << 64
    if term.op == "ite":
        return min(map(_unit, term.args[1:]))
    return {"+": min, "*": max}[term.op](map(_unit, term.args)) if term.op in ("+", "*") else 1
