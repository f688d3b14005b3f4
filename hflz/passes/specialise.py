"""Copy equations for the functions that they are given.

Iter f n =ν f n ∧ Iter f (n+1)   called as   Iter (λx. x > m) i
becomes   Iter_1 m n =ν n > m ∧ Iter_1 m (n+1)   called as   Iter_1 m i

Each unfolding of a copy matches one unfolding of its original, so both systems have the same infinite unfolding.
That decides their value only if all fixpoints are of one kind: moving a closure could change the priority of a cycle.
"""

from collections.abc import Mapping, Sequence

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.reduction import beta
from hflz.logic.system import Equation, System
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.support.graphs import components
from hflz_chc.terms import Names, Term, subterms

_Closures = tuple[tuple[int, Formula], ...]
_Position = tuple[str, int]
_GROWTH = 8

_TERMS_PER_NODE = 20
"""A formula's size leaves out its terms, which can double at each copy. So they have a limit of their own."""


def specialise(system: System, positions: Mapping[str, Sequence[int]], limit: int) -> System:
    """Gives up when the closures that were moved, and the bodies that were copied, exceed `limit` nodes."""
    if (greatest := only_kind(system)) is None:
        raise Rejected("only a system with one kind of fixpoint can be specialised")
    copied = _Specialiser(system, positions, limit).run()
    return copied._replace(equations=tuple(each._replace(greatest=greatest) for each in copied.equations))


def copies(system: System, positions: Mapping[str, Sequence[int]], limit: int) -> tuple[System, dict[str, str]]:
    """A system with the same infinite unfolding, whatever its fixpoints mean, and the original of each equation."""
    specialiser = _Specialiser(system, positions, limit)
    return specialiser.run(), {copy.name: name for (name, _), copy in specialiser.copies.items()}


def closures_of_copies(
    system: System, positions: Mapping[str, Sequence[int]], limit: int
) -> dict[str, tuple[str, _Closures]]:
    """The original of each copy, and its closures by their positions."""
    specialiser = _Specialiser(system, positions, limit)
    specialiser.run()
    return {copy.name: key for key, copy in specialiser.copies.items()}


def only_kind(system: System) -> bool | None:
    """True if all are ν, and False if all that matter are μ."""
    if all(each.greatest for each in system.equations):
        return True
    return None if any(nest.greatest for nest in system.nests()) else False


def _count_terms(formulas: Sequence[Formula]) -> int:
    parts = f.subformulas(*formulas)
    arguments = [arg for each in parts if isinstance(each, f.App) for arg in each.args if isinstance(arg, Term)]
    return len(subterms([*arguments, *[each.term for each in parts if isinstance(each, f.Atom)]]))


class _Specialiser:
    def __init__(self, system: System, positions: Mapping[str, Sequence[int]], limit: int) -> None:
        self._system, self._positions, self._room = system, positions, limit
        self._room_for_terms = _TERMS_PER_NODE * limit
        self._originals = {each.name: each for each in system.equations}
        self._names = Names(self._originals)
        self.copies: dict[tuple[str, _Closures], Equation] = {}
        self._pending: list[Equation] = []

    def run(self) -> System:
        goal = self._rewrite(self._system.goal)
        equations = []
        while self._pending:
            each = self._pending.pop()
            equations.append(each._replace(body=self._rewrite(each.body)))
        return System(goal, tuple(equations), self._system.lts)

    def _rewrite(self, formula: Formula) -> Formula:
        head, args = f.spine(formula)
        if not isinstance(head, f.Ref):
            return f.with_parts(formula, [self._rewrite(part) for part in f.parts(formula)])
        wanted = self._positions.get(head.name, ())
        closures = tuple((i, arg) for i, arg in enumerate(args) if i in wanted and not isinstance(arg, Term))
        if all(isinstance(closure, f.Var) for _, closure in closures):
            closures = ()
        captured = sorted({v for _, each in closures for v in each.free}, key=lambda v: (v.name, str(f.type_of(v))))
        if (head.name, closures) not in self.copies:
            self._pending.append(self._copy(self._originals[head.name], closures, captured))
            self.copies[head.name, closures] = self._pending[-1]
        moved = dict(closures)
        rest = [arg if isinstance(arg, Term) else self._rewrite(arg) for i, arg in enumerate(args) if i not in moved]
        return f.app(self.copies[head.name, closures].ref, [*captured, *rest])

    def _copy(self, original: Equation, closures: _Closures, captured: Sequence[f.Variable]) -> Equation:
        if not closures:
            return original
        self._room -= original.body.size + sum(closure.size for _, closure in closures)
        self._room_for_terms -= _count_terms([closure for _, closure in closures])
        if self._room < 0 or self._room_for_terms < 0:
            raise Undecided("specialising makes the formula too large")
        moved, names = dict(closures), Names(each.name for each in captured)
        rest = {
            i: f.variable(names.fresh(p.name), f.type_of(p)) for i, p in enumerate(original.params) if i not in moved
        }
        body = beta(original.definition, [moved[i] if i in moved else rest[i] for i in range(len(original.params))])
        return Equation(self._names.fresh(original.name), True, (*captured, *rest.values()), body)


def copying_limit(system: System) -> int:
    return 1000 + _GROWTH * (system.goal.size + sum(each.body.size for each in system.equations))


def bounded_positions(system: System) -> dict[str, list[int]]:
    """Those that never receive a closure built around their own earlier value."""
    flows: dict[_Position, list[_Position]] = {
        (each.name, i): []
        for each in system.equations
        for i, param in enumerate(each.params)
        if isinstance(param, f.Var)
    }
    wrapped: list[tuple[_Position, _Position]] = []
    for each in system.equations:
        functions = {param: (each.name, i) for i, param in enumerate(each.params) if isinstance(param, f.Var)}
        for part in f.subformulas(each.body) if functions else ():
            if isinstance(part, f.App) and isinstance(part.head, f.Ref):
                for i, arg in enumerate(part.args):
                    for param, source in functions.items():
                        if param in f.free_in(arg):
                            flows[source].append((part.head.name, i))
                            if arg is not param:
                                wrapped.append((source, (part.head.name, i)))
    group = {position: number for number, members in enumerate(components(flows)) for position in members}
    growing = {group[source] for source, target in wrapped if group[source] == group[target]}
    positions: dict[str, list[int]] = {}
    for name, i in flows:
        if group[name, i] not in growing:
            positions.setdefault(name, []).append(i)
    return positions
