"""The conditions under which an index is out of range. They are gathered while an expression is read."""

from collections.abc import Callable
from typing import NamedTuple

from hflz.temporal.syntax import Node
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_systems.language.scope import Scope

_MOST_TRIED = 64


class Hazard(NamedTuple):
    """`depth` counts the temporal operators around the node. `trouble` says what is wrong, with `{}` for its text."""

    node: Node
    trouble: str
    condition: Term
    depth: int


class Hazards:
    """A *mark* is the length that the list had before a part of an expression was read."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.found: list[Hazard] = []

    @property
    def mark(self) -> int:
        return len(self.found)

    def add(self, node: Node, trouble: str, limits: list[Term], depth: int) -> None:
        broken = [terms.not_(each) for each in limits]
        self.found += [Hazard(node, trouble, each, depth) for each in broken if each is not terms.FALSE]

    def taken(self, mark: int = 0) -> list[Hazard]:
        taken, self.found[mark:] = self.found[mark:], []
        return taken

    def change(self, mark: int, how: Callable[[Term], Term]) -> None:
        changed = [each._replace(condition=how(each.condition)) for each in self.taken(mark)]
        self.found += [each for each in changed if each.condition is not terms.FALSE]

    def narrow(self, mark: int, given: Term, depth: int) -> None:
        """That part is evaluated only if this holds. It says nothing of another time, unless it cannot change."""
        for each in self.taken(mark):
            if each.depth > depth and not self._scope.is_rigid(given):
                self.found.append(each)
            elif not self._exclude(given, each.condition):
                self.found.append(each._replace(condition=terms.and_([given, each.condition])))

    def _exclude(self, given: Term, condition: Term) -> bool:
        """Whether it is plain that both cannot hold."""
        known, whole = set(terms.conjuncts(given)), terms.and_([given, condition])
        if whole is terms.FALSE:
            return True
        if any(set(terms.conjuncts(terms.and_([*known, terms.not_(x)]))) == known for x in terms.conjuncts(condition)):
            return True
        for variable in [each for each in terms.free_variables(condition) if each.sort is terms.INT][-2:]:
            type = self._scope.types.get(variable)
            values = type.constants() if type and 0 < (type.size or 0) <= _MOST_TRIED else ()
            if values and all(terms.substitute(whole, {variable: each}) is terms.FALSE for each in values):
                return True
        return False
