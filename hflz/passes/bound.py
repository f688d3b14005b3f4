"""Bounded unfolding: replace each μ by a ν that counts down.

X x =μ x ≤ 0 ∨ X (x-1)                   called as    X t
X n x =ν n > 0 ∧ (x ≤ 0 ∨ X (n-1) (x-1))    called as    ∀n. n ≥ offset + scale·|t| ⇒ X n t

`X n` is the n-th approximation of X from below, so the result implies the system whatever the bound is. All members
of a μ-nest carry its counter. Its leaders test and lower it, the others hand it on, and a mention from outside the
nest starts a new one. A closure keeps the counter that it was built with.
"""

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula
from hflz.logic.reduction import fresh_parameters
from hflz.logic.system import Equation, System
from hflz_chc import terms
from hflz_chc.terms import INT, Term


def bound(system: System, scale: int, offset: int) -> System:
    return _Bounder(system, scale, offset).run()


def relax(system: System) -> System:
    """Read every μ as ν. The system implies the result."""
    return system._replace(equations=tuple(each._replace(greatest=True) for each in system.equations))


class _Bounder:
    def __init__(self, system: System, scale: int, offset: int) -> None:
        self._system, self._scale, self._offset = system, terms.num(scale), terms.num(offset)
        self._names = system.unused_names()
        self._counters: dict[str, list[Term]] = {each.name: [] for each in system.equations}
        self._led: dict[str, Term] = {}
        for nest in system.nests():
            if not nest.greatest:
                counter = self._names.variable("fuel", INT)
                self._led.update(dict.fromkeys(nest.leaders, counter))
                for name in nest.members:
                    self._counters[name].append(counter)
        self._new = {
            each.name: Equation(each.name, True, (*self._counters[each.name], *each.params), each.body)
            for each in system.equations
        }

    def run(self) -> System:
        equations = []
        for name, each in self._new.items():
            current = {counter: counter for counter in self._counters[name]}
            alive = []
            if name in self._led:
                current[self._led[name]] = terms.sub(self._led[name], terms.num(1))
                alive.append(f.atom(terms.gt(self._led[name], terms.num(0))))
            equations.append(each._replace(body=f.conj([*alive, self._rewrite(each.body, current)])))
        return System(self._rewrite(self._system.goal, {}), tuple(equations), self._system.lts)

    def _rewrite(self, formula: Formula, current: dict[Term, Term]) -> Formula:
        head, args = f.spine(formula)
        if not isinstance(head, f.Ref):
            return f.with_parts(formula, [self._rewrite(part, current) for part in f.parts(formula)])
        started = {each: self._names.variable("fuel", INT) for each in self._counters[head.name] if each not in current}
        counters = [started.get(each) or current[each] for each in self._counters[head.name]]
        inner = [arg if isinstance(arg, Term) else self._rewrite(arg, current) for arg in args]
        call = f.app(self._new[head.name].ref, [*counters, *inner])
        if not started:
            return call
        missing = fresh_parameters(call)
        sizes = [size for arg in (*args, *missing) for size in _integers(arg)]
        bounds = [terms.mul(self._scale, signed) for size in sizes for signed in (size, terms.neg(size))]
        enough = terms.and_(
            terms.ge(counter, terms.add([self._offset, each]))
            for counter in started.values()
            for each in (terms.num(0), *bounds)
        )
        return f.lam(missing, f.forall(list(started.values()), f.guarded(enough, f.app(call, missing))))


def _integers(argument: Argument) -> list[Term]:
    """An integer argument itself, or the integers that a closure captures."""
    found = [argument] if isinstance(argument, Term) else sorted(argument.free, key=lambda each: each.name)
    return [each for each in found if isinstance(each, Term) and each.sort is INT]
