"""Negation, which the core lacks. A negated call goes to a dual copy of its equation."""

from collections.abc import Sequence

from hflz.logic.dual import dual
from hflz.logic.formulas import Formula, Ref, Var, parts, ref, subformulas, with_parts
from hflz.logic.system import Equation, System, mentioned
from hflz_chc.support.graphs import components, reachable
from hflz_chc.support.source import Mistake
from hflz_chc.terms import Names


class Negations:
    """Without `allow_calls`, only formulas that mention no equation can be negated."""

    def __init__(self, names: Names, allow_calls: bool) -> None:
        self._names, self._allow_calls = names, allow_calls
        self._opposite: dict[str, str] = {}
        self._places: dict[tuple[str, str], int] = {}

    def negate(self, formula: Formula, caller: str, offset: int) -> Formula:
        called = mentioned(formula)
        if any(isinstance(free, Var) for free in formula.free) or (called and not self._allow_calls):
            raise Mistake(offset, "a call or a predicate variable cannot be negated; write its dual instead")
        for name in called:
            self._places.setdefault((caller, name), offset)
        return self._negate(formula)

    def _negate(self, formula: Formula) -> Formula:
        new: dict[Formula, Formula] = {}
        negated = dual(System(formula, ())).goal
        for part in subformulas(negated):
            if isinstance(part, Ref):
                new[part] = ref(self._opposite_of(part.name), part.type)
            else:
                new[part] = with_parts(part, [new[inner] for inner in parts(part)])
        return new[negated]

    def _opposite_of(self, name: str) -> str:
        if name not in self._opposite:
            copy = self._names.fresh(f"Not_{name}")
            self._opposite.update({name: copy, copy: name})
        return self._opposite[name]

    def complete(self, system: System) -> System:
        """Add the dual copies that are called. They keep their order, and share no cycle with the originals."""
        if not self._opposite:
            return system
        self._refuse_cycles(system.equations)
        copies = [
            Equation(self._opposite_of(each.name), not each.greatest, each.params, self._negate(each.body))
            for each in system.equations
        ]
        calls = system._replace(equations=(*system.equations, *copies)).calls()
        needed = reachable(calls, [*mentioned(system.goal), *[each.name for each in system.equations]])
        return system._replace(equations=(*system.equations, *[copy for copy in copies if copy.name in needed]))

    def _refuse_cycles(self, equations: Sequence[Equation]) -> None:
        calls = {each.name: mentioned(each.body) for each in equations}
        unsigned = {caller: [x if x in calls else self._opposite[x] for x in names] for caller, names in calls.items()}
        component = {name: i for i, group in enumerate(components(unsigned)) for name in group}
        for (caller, name), offset in self._places.items():
            if name in calls and component.get(caller) == component[name] and self._opposite[name] in calls[caller]:
                raise Mistake(offset, f"`{name}` cannot be negated here, because it depends on `{caller}`")
