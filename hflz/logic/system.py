"""Systems of fixpoint equations."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hflz.logic.formulas import (
    Formula,
    Lambda,
    Modal,
    Quantifier,
    Ref,
    Variable,
    app,
    lam,
    ref,
    subformulas,
    type_of,
    variable,
)
from hflz.logic.types import predicate_type
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import Names, Term


class Equation(NamedTuple):
    """`name params =ν body` if `greatest`, else `=μ`. The body is a proposition over `params` and equation names."""

    name: str
    greatest: bool
    params: tuple[Variable, ...]
    body: Formula

    @property
    def ref(self) -> Ref:
        return ref(self.name, predicate_type(map(type_of, self.params)))

    @property
    def definition(self) -> Formula:
        return lam(self.params, self.body)


def equation(name: str, greatest: bool, definition: Formula) -> Equation:
    """The equation for a closed formula of any predicate type, with all its parameters listed."""
    params, body = (definition.params, definition.body) if isinstance(definition, Lambda) else ((), definition)
    names = Names(param.name for param in params)
    extra = [variable(names.fresh("a"), type) for type in body.type.params]
    return Equation(name, greatest, (*params, *extra), app(body, extra))


class Lts(NamedTuple):
    """A finite labelled transition system. A transition is (source, action, target)."""

    initial: str
    transitions: tuple[tuple[str, str, str], ...]


TRIVIAL_LTS = Lts("q0", ())


class System(NamedTuple):
    """Does the closed proposition `goal` hold in the initial state of `lts`? An earlier equation is further out."""

    goal: Formula
    equations: tuple[Equation, ...]
    lts: Lts = TRIVIAL_LTS

    def subformulas(self) -> list[Formula]:
        return subformulas(self.goal, *[each.body for each in self.equations])

    def map_bodies(self, change: Callable[[Formula], Formula]) -> "System":
        """Change the goal and the body of every equation."""
        equations = tuple([each._replace(body=change(each.body)) for each in self.equations])
        return System(change(self.goal), equations, self.lts)

    def calls(self) -> dict[str, list[str]]:
        """The names that each equation mentions, in the order of the equations."""
        return {each.name: mentioned(each.body) for each in self.equations}

    def self_recursive(self) -> set[str]:
        """The equations that call themselves, and lie on no cycle with another."""
        return {group[0] for group in cycles(self.calls()) if len(group) == 1}

    def unused_names(self) -> Names:
        """A supply of names that no variable of the system has."""
        return Names(self.bound_names())

    def bound_names(self) -> list[str]:
        bound = [param for each in self.equations for param in each.params]
        for part in self.subformulas():
            bound += (
                part.params if isinstance(part, Lambda) else [part.variable] if isinstance(part, Quantifier) else []
            )
        return [each.name for each in bound]

    @property
    def is_modal(self) -> bool:
        return any(isinstance(formula, Modal) for formula in self.subformulas())

    @property
    def takes_only_data(self) -> bool:
        """No equation has a predicate or a proposition among its parameters."""
        return all(isinstance(param, Term) for each in self.equations for param in each.params)

    @property
    def order(self) -> int:
        """The largest order of a type in the system. Predicates on data have order 1."""
        heads = [each.ref for each in self.equations]
        return max(formula.type.order for formula in [*heads, *self.subformulas()])

    @property
    def alternation_depth(self) -> int:
        """0 without recursion; else the longest chain of nested μ and ν that alternate and depend on each other."""
        return max((nest.depth for nest in self.nests()), default=0)

    def nests(self) -> list["Nest"]:
        """Every recursive group of equations, each before the groups that lie inside it."""
        calls = self.calls()
        position = {each.name: i for i, each in enumerate(self.equations)}

        def groups(names: Sequence[str]) -> list[list[str]]:
            return [sorted(group, key=position.__getitem__) for group in cycles({name: calls[name] for name in names})]

        nests: list[Nest] = []
        stack: list[tuple[list[str], Nest | None]] = [(group, None) for group in groups(list(calls))]
        while stack:
            members, outer = stack.pop()
            kinds = [self.equations[position[name]].greatest for name in members]
            leading = kinds.index(not kinds[0]) if len(set(kinds)) > 1 else len(kinds)
            depth = 1 if outer is None else outer.depth + (outer.greatest != kinds[0])
            nests.append(Nest(kinds[0], tuple(members[:leading]), tuple(members), depth))
            stack += [(group, nests[-1]) for group in groups(members[leading:])]
        return nests


class Nest(NamedTuple):
    """Equations that call each other. The `leaders` are its outermost ones, as long as they are of one kind.

    The kind of an equation that leads no nest has no effect on the meaning of the system.
    """

    greatest: bool
    leaders: tuple[str, ...]
    members: tuple[str, ...]
    depth: int


def mentioned(formula: Formula) -> list[str]:
    """The equations that `formula` calls or passes."""
    return [part.name for part in subformulas(formula) if isinstance(part, Ref)]
