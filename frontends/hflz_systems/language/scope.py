"""The symbol table of a model."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from math import inf, prod
from typing import NamedTuple

from hflz.syntax.lalr import Token
from hflz.temporal.models.model import Transition, Variable
from hflz.temporal.models.types import BOOLEAN, INTEGER, NUMBER, Type
from hflz.temporal.syntax import Node, mistake, spelling, suggestion
from hflz_chc import terms
from hflz_chc.support.source import Mistake
from hflz_chc.terms import BOOL, Names, Number, Term
from hflz_systems.language.families import indexed
from hflz_systems.language.shapes import Shape, scalars

MOST_CELLS = 2000
MOST_TRANSITIONS = 2000
MOST_INSTANCES = 100_000
"""Of the body of nested quantifiers."""


class Unsized(Mistake):
    """A table or a set has a size that depends on unknown parameters."""


class Unsupported(Mistake):
    """It can be said only of a known number of processes."""


class Typed(NamedTuple):
    term: Term
    type: Type


class Table(NamedTuple):
    """A variable or a parameter, perhaps without indices. It has a row of `cells` for each of the `positions`."""

    indices: tuple[Type, ...]
    type: Shape
    cells: Sequence[Term]
    is_parameter: bool


class Symbol(NamedTuple):
    """A name of a value, which several enumerations may share."""

    types: list[Type]


class Definition(NamedTuple):
    parameters: Node
    body: Node


class Action(NamedTuple):
    """The numbers of its transitions, and the types of its arguments."""

    transitions: list[int]
    parameters: Mapping[str, Shape]


Meaning = Shape | Table | Symbol | Definition

_KINDS: dict[type, str] = {Table: "a variable", Symbol: "a value", Definition: "a definition"}


def positions(indices: Sequence[Type]) -> list[tuple[Term, ...]]:
    return list(product(*[each.constants() for each in indices]))


class Scope:
    """Actions have a name space of their own, so that `open` can be both an action and a state.

    In a *family*, the `open` types are not spelled out. A cell that one of them indexes is an array at a *hole*, which
    is a variable that stands for any index.
    """

    def __init__(self, opened: Collection[Type] | None = None) -> None:
        """With `opened` it is that of a family. Each type of unknown size that serves as an index is open too."""
        self.is_family, self.open, self.names = opened is not None, list(opened or ()), Names()
        self._holes: dict[tuple[int, Type], Term] = {}
        self.meanings: dict[str, Meaning] = {"int": INTEGER, "real": NUMBER, "bool": BOOLEAN}
        self.actions: dict[str, Action] = {}
        self.variables: list[Variable] = []
        self.transitions: list[Transition] = []
        self.types: dict[Term, Type] = {}
        """Of every variable and choice."""
        self.stage = "states"
        """How far reading has come: `states`, then `steps` once the actions are known, then `runs`."""
        self.may_have_fewer_steps = False
        """At some size, an assumption that selects runs of the family may come down to `always p`."""

    def declare(self, name: Token, meaning: Meaning) -> None:
        known = self.meanings.setdefault(str(name), meaning)
        if isinstance(known, Symbol) and isinstance(meaning, Symbol):
            known.types.extend([each for each in meaning.types if each not in known.types])
        elif known is not meaning or name in ("int", "real", "bool"):
            raise mistake(name, f"`{name}` is already {_KINDS.get(type(known), 'a type')}")

    def meaning(self, name: Token) -> Meaning:
        if name in self.actions and name not in self.meanings:
            raise mistake(name, f"`{name}` is an action: write `fired {name}` or `enabled {name}`")
        if name not in self.meanings:
            raise mistake(name, f"`{name}` is not declared{spelling(name) or suggestion(name, list(self.meanings))}")
        return self.meanings[name]

    def action(self, name: Token) -> Action:
        if name not in self.actions:
            raise mistake(name, f"there is no action `{name}`{suggestion(name, list(self.actions))}")
        return self.actions[name]

    def fresh(self, name: str, type: Type) -> Term:
        variable = self.names.variable(name, type.sort)
        self.types[variable] = type
        return variable

    def size(self, shape: Shape) -> int | None:
        """The number of its values, if they can be spelled out."""
        sizes = [None if each in self.open else each.size for each in scalars(shape) or [INTEGER]]
        return None if None in sizes else prod([each or 1 for each in sizes])

    def hole(self, position: int, type: Type) -> Term:
        """The indices of a table count from 0 up, and the parts of a set's element from -1 down."""
        if (position, type) not in self._holes:
            self._holes[position, type] = self.fresh("any.index", type)
        return self._holes[position, type]

    def everywhere(self, cell: Term, fact: Term, last: int | None = None) -> Term:
        """For all values of the cell's holes, or of those up to the `last` position."""
        if fact.op == "const" or cell.op != "select":
            return fact
        own = [x for (at, _), x in self._holes.items() if x in indexed(cell)[1] and (last is None or at <= last)]
        inside = terms.and_([self.types[each].admits(each) for each in own])
        return terms.quantifier("forall", own, terms.implies(inside, fact))

    def type_of(self, term: Term) -> Type | None:
        return self.types.get(indexed(term)[0])

    def is_rigid(self, *parts: Term) -> bool:
        """Whether they have the same value at all times."""
        free = terms.free_variables(*parts)
        return not speaks_of_step(*free) and {x.term for x in self.variables if not x.frozen}.isdisjoint(free)

    def fits(self, value: Term, type: Type) -> list[Term]:
        """What must hold for the value to lie in the range, where the types do not see to it."""
        if type.bounds is None or type.names:
            return []
        low, high = self.interval(value)
        domain, own = type.domain, self.type_of(value)
        sure = (False, False) if domain is None else (domain.start <= low, high < domain.stop)
        if self.is_family and own is not None and own.bounds:
            sure = sure[0] or own.bounds[0] is type.bounds[0], sure[1] or own.bounds[1] is type.bounds[1]
        facts = terms.le(type.bounds[0], value), terms.le(value, type.bounds[1])
        return [fact for fact, known in zip(facts, sure, strict=True) if not known]

    def interval(self, term: Term) -> tuple[Number | float, Number | float]:
        """Bounds on an integer term that follow from the types alone."""
        found: dict[Term, tuple[Number | float, Number | float]] = {}
        for part in terms.subterms([term]):
            inner = [found[arg] for arg in part.args]
            domain = known.domain if (known := self.type_of(part)) else None
            if part.op == "const" or part.sort is BOOL:
                found[part] = (part.data, part.data) if part.op == "const" else (0, 1)
            elif domain is not None:
                found[part] = domain.start, domain.stop - 1
            elif part.op == "ite":
                found[part] = min(inner[1][0], inner[2][0]), max(inner[1][1], inner[2][1])
            elif part.op == "mod" and part.args[1].op == "const":
                found[part] = 0, abs(part.args[1].data) - 1
            elif part.op == "+" and all(high != inf for _, high in inner):
                found[part] = sum(low for low, _ in inner), sum(high for _, high in inner)
            elif part.op == "*" and all(high != inf for _, high in inner):
                corners = [left * right for left in inner[0] for right in inner[1]]
                found[part] = min(corners), max(corners)
            else:
                found[part] = -inf, inf
        return found[term]


def speaks_of_step(*parts: Term) -> bool:
    """By a prime, by `fired` or by a past operator."""
    return any(each.name.endswith("'") or each.name.startswith("#") for each in terms.free_variables(*parts))
