"""The past operators, which are rewritten to future ones once a formula has been read.

While it is read, each stands for a *bit* that remembers something of the steps before. A bit is false at first. A step
sets it, keeps it, or else clears it. So a run falls into stretches in which the bit stays, and LTL can speak of those.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hflz.temporal import properties as p
from hflz.temporal.properties import Property
from hflz.temporal.syntax import Node, mistake
from hflz_chc import terms
from hflz_chc.terms import BOOL, Term

PREFIXES = ("previous", "once", "historically")
_MOST_PARTS = 20_000

_Cases = tuple[Property, Property]
"""A formula where the bit is false, and where it is true."""


class _Bit(NamedTuple):
    sets: Property
    keeps: Property


class Past:
    def __init__(self) -> None:
        self._bits: dict[_Bit, Term] = {}
        self.uses = 0
        self.mentioned: set[Term] = set()
        """The variables on which the bits depend."""

    def _bit(self, sets: Property, keeps: Property, where: Node) -> Property:
        if not (sets.is_linear and keeps.is_linear) or sets.free or keeps.free:
            raise mistake(where, "the past operators belong to LTL; keep to one logic")
        self.uses += 1
        atoms = [each.data for part in (sets, keeps) for each in p.subformulas(part) if each.op == "atom"]
        self.mentioned.update(terms.free_variables(*atoms))
        return p.atom(self._bits.setdefault(_Bit(sets, keeps), terms.var(f"#past{len(self._bits)}", BOOL)))

    def since(self, left: Property, right: Property, where: Node) -> Property:
        return p.either(right, p.both(left, self._bit(right, left, where)))

    def prefixed(self, word: str, body: Property, where: Node) -> Property:
        if word == "previous":
            return self._bit(body, p.FALSE, where)
        if word == "once":
            return self.since(p.TRUE, body, where)
        return p.negate(self.since(p.TRUE, p.negate(body), where))

    def removed(self, formula: Property, where: Node) -> Property:
        """A formula without bits that says the same at the start of a run. A later bit may depend on earlier ones."""
        for bit, variable in reversed(self._bits.items()):
            parts = p.subformulas(formula)
            if variable not in terms.free_variables(*[each.data for each in parts if each.op == "atom"]):
                continue
            if not formula.is_linear:
                raise mistake(where, "the past operators belong to LTL; keep to one logic")
            if len(parts) > _MOST_PARTS:
                raise mistake(where, "this has too many past operators under one temporal operator")
            formula = _Removal(variable, bit).at_start(formula)
        return formula


class _Removal:
    def __init__(self, variable: Term, bit: _Bit) -> None:
        self._variable = variable
        self._sets, self._clears = bit.sets, p.negate(p.either(bit.sets, bit.keeps))
        self._keeps = p.both(bit.keeps, p.negate(bit.sets))

    def at_start(self, root: Property) -> Property:
        done: dict[Property, _Cases] = {}
        for each in p.subformulas(root := p.rewritten(root, _split)):
            done[each] = self._cases(each, [done[arg] for arg in each.args])
        return done[root][0]

    def _cases(self, formula: Property, args: list[_Cases]) -> _Cases:
        if formula.op == "atom":
            off, on = (p.atom(terms.substitute(formula.data, {self._variable: x})) for x in (terms.FALSE, terms.TRUE))
            return off, on
        if formula.op in ("and", "or"):
            return p.junction(formula.op, [off for off, _ in args]), p.junction(formula.op, [on for _, on in args])
        if all(off is on for off, on in args):
            same = p.make(formula.op, *[off for off, _ in args])
            return same, same
        if formula.op == "next":
            off, on = (p.either(self._then(args[0]), p.both(self._keeps, _next(each))) for each in args[0])
            return off, on
        if formula.op == "until":
            return self._until(*args)
        return _negated(self._until(*map(_negated, args)))

    def _then(self, cases: _Cases) -> Property:
        """This step ends a stretch, and the formula holds at the start of the next."""
        return p.either(p.both(self._clears, _next(cases[0])), p.both(self._sets, _next(cases[1])))

    def _until(self, way: _Cases, aim: _Cases) -> _Cases:
        """The aim is reached in this stretch; or the way holds through it, and each one up to that of the aim."""
        ends = p.negate(self._keeps)
        reached = [_waits(p.both(way[i], self._keeps), aim[i]) for i in range(2)]
        passed = [p.TRUE if each is p.TRUE else _waits(p.both(each, self._keeps), p.both(each, ends)) for each in way]
        between = p.TRUE if way == (p.TRUE, p.TRUE) else p.either(self._keeps, self._then((passed[0], passed[1])))
        later = _waits(between, self._then((reached[0], reached[1])))
        return p.either(reached[0], p.both(passed[0], later)), p.either(reached[1], p.both(passed[1], later))


def _split(formula: Property, args: Sequence[Property]) -> Property | None:
    """Each part of an `always (a and b)` then pays only for its own bits."""
    if not p.is_always(formula):
        return None
    parts = [
        part
        for each in p.conjuncts(args[1])
        for part in (map(p.atom, terms.conjuncts(each.data)) if each.op == "atom" else [each])
    ]
    return p.both(*map(p.always, parts))


def _negated(cases: _Cases) -> _Cases:
    return p.negate(cases[0]), p.negate(cases[1])


def _next(body: Property) -> Property:
    return body if body in (p.TRUE, p.FALSE) else p.make("next", body)


def _waits(way: Property, aim: Property) -> Property:
    return aim if way is p.FALSE or aim in (p.TRUE, p.FALSE) else p.make("until", way, aim)
