"""Bounded unfolding: replace each μ by a ν that counts down.

X x =μ x ≤ 0 ∨ X (x-1)                   called as    X t
X n x =ν n > 0 ∧ (x ≤ 0 ∨ X (n-1) (x-1))    called as    ∀n. n ≥ offset + scale·|t| ⇒ X n t

`X n` is the n-th approximation of X from below, so the result implies the system whatever the bound is. All members
of a μ-nest carry its counter. Its leaders test and lower it, the others hand it on, and a mention from outside the
nest starts a new one. A closure keeps the counter that it was built with.

Several counters are the digits of an ordinal, highest first, and a digit below 0 counts as 0. A leader tests the
highest. It lowers the lowest that is positive, and starts those below that one anew from the arguments of the call.
So the ordinal falls at every mention, and each ∀ over new digits has an instance.
"""

from collections.abc import Mapping, Sequence

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula
from hflz.logic.reduction import fresh_parameters
from hflz.logic.system import Equation, System
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.terms import INT, Term

_MOST_COUNTERS = 8

_Digits = tuple[Term, ...]
"""The counters of one nest."""


def bound(system: System, scale: int, offset: int, counters: int = 1) -> System:
    if not 1 <= counters <= _MOST_COUNTERS:
        raise Rejected(f"a bound has from 1 to {_MOST_COUNTERS} counters")
    return _Bounder(system, scale, offset, counters).run()


def relax(system: System) -> System:
    """Read every μ as ν. The system implies the result."""
    return system._replace(equations=tuple(each._replace(greatest=True) for each in system.equations))


class _Bounder:
    def __init__(self, system: System, scale: int, offset: int, counters: int) -> None:
        self._system, self._scale, self._offset = system, terms.num(scale), terms.num(offset)
        self._names, self._width = system.unused_names(), counters
        self._carried: dict[str, list[_Digits]] = {each.name: [] for each in system.equations}
        self._led: dict[str, _Digits] = {}
        for nest in system.nests():
            if not nest.greatest:
                digits = self._fresh()
                self._led.update(dict.fromkeys(nest.leaders, digits))
                for name in nest.members:
                    self._carried[name].append(digits)
        self._new = {
            each.name: Equation(each.name, True, (*_flat(self._carried[each.name]), *each.params), each.body)
            for each in system.equations
        }

    def run(self) -> System:
        equations = []
        for name, each in self._new.items():
            current: dict[_Digits, _Digits | None] = {digits: digits for digits in self._carried[name]}
            alive = []
            if digits := self._led.get(name):
                current[digits] = (_less(digits[0]),) if len(digits) == 1 else None
                alive.append(f.atom(_positive(digits[0])))
            equations.append(each._replace(body=f.conj([*alive, self._rewrite(each.body, current)])))
        return System(self._rewrite(self._system.goal, {}), tuple(equations), self._system.lts)

    def _fresh(self) -> _Digits:
        return tuple([self._names.variable("fuel", INT) for _ in range(self._width)])

    def _rewrite(self, formula: Formula, current: Mapping[_Digits, _Digits | None]) -> Formula:
        """`current` has what to pass for the nests around the formula; `None` if it depends on the call."""
        head, args = f.spine(formula)
        if not isinstance(head, f.Ref):
            return f.with_parts(formula, [self._rewrite(part, current) for part in f.parts(formula)])
        chosen = {each: self._fresh() for each in self._carried[head.name] if current.get(each) is None}
        counters = _flat([current.get(each) or chosen[each] for each in self._carried[head.name]])
        inner = [arg if isinstance(arg, Term) else self._rewrite(arg, current) for arg in args]
        call = f.app(self._new[head.name].ref, [*counters, *inner])
        if not chosen:
            return call
        missing = fresh_parameters(call)
        sizes = [size for arg in (*args, *missing) for size in _integers(arg)]
        allowed = terms.and_(
            self._lowered(old, new, sizes) if old in current else self._enough(new, sizes)
            for old, new in chosen.items()
        )
        return f.lam(missing, f.forall(_flat(list(chosen.values())), f.guarded(allowed, f.app(call, missing))))

    def _enough(self, digits: _Digits, sizes: Sequence[Term]) -> Term:
        bounds = [terms.mul(self._scale, signed) for size in sizes for signed in (size, terms.neg(size))]
        return terms.and_(
            terms.ge(digit, terms.add([self._offset, each])) for digit in digits for each in (terms.num(0), *bounds)
        )

    def _lowered(self, old: _Digits, new: _Digits, sizes: Sequence[Term]) -> Term:
        cases = []
        for i, digit in enumerate(old):
            kept = [terms.eq(new[j], old[j]) for j in range(i)]
            spent = [terms.not_(_positive(lower)) for lower in old[i + 1 :]]
            falls = [_positive(digit) if i else terms.TRUE, terms.eq(new[i], _less(digit))]
            cases.append(terms.and_([*kept, *falls, *spent, self._enough(new[i + 1 :], sizes)]))
        return terms.or_(cases)


def _flat(groups: Sequence[_Digits]) -> list[Term]:
    return [digit for digits in groups for digit in digits]


def _positive(counter: Term) -> Term:
    return terms.gt(counter, terms.num(0))


def _less(counter: Term) -> Term:
    return terms.sub(counter, terms.num(1))


def _integers(argument: Argument) -> list[Term]:
    """An integer argument itself, or the integers that a closure captures."""
    found = [argument] if isinstance(argument, Term) else sorted(argument.free, key=lambda each: each.name)
    return [each for each in found if isinstance(each, Term) and each.sort is INT]
