"""What the names of a model stand for."""

from collections.abc import Sequence
from itertools import product
from math import inf
from typing import NamedTuple

from lark import Token

from hflz.temporal.models.model import Transition, Variable
from hflz.temporal.models.types import BOOLEAN, INTEGER, NUMBER, Type
from hflz.temporal.syntax import Node, mistake, suggestion
from hflz_chc import terms
from hflz_chc.terms import BOOL, Number, Term

MOST_CELLS = 2000
MOST_TRANSITIONS = 2000
MOST_INSTANCES = 100_000
"""Of the body of nested quantifiers."""


class Typed(NamedTuple):
    term: Term
    type: Type


class Table(NamedTuple):
    """A variable or a parameter. A scalar has no indices. The `cells` are in the order of `positions`."""

    indices: tuple[Type, ...]
    type: Type
    cells: Sequence[Term]
    is_parameter: bool


class Symbol(NamedTuple):
    """A name of a value, which several enumerations may share."""

    types: list[Type]


class Definition(NamedTuple):
    parameters: Node
    body: Node


class Action(NamedTuple):
    """The numbers of its transitions."""

    transitions: list[int]


Meaning = Type | Table | Symbol | Definition

_KINDS = {Type: "a type", Table: "a variable", Symbol: "a value", Definition: "a definition"}


def positions(indices: Sequence[Type]) -> list[tuple[Term, ...]]:
    return list(product(*[each.constants() for each in indices]))


class Scope:
    """Actions have a name space of their own, so that `open` can be both an action and a state."""

    def __init__(self) -> None:
        self.meanings: dict[str, Meaning] = {"int": INTEGER, "real": NUMBER, "bool": BOOLEAN}
        self.actions: dict[str, Action] = {}
        self.variables: list[Variable] = []
        self.transitions: list[Transition] = []
        self.types: dict[Term, Type] = {}
        """Of every variable and choice."""
        self.stage = "states"
        """How far reading has come: `states`, then `steps` once the actions are known, then `runs`."""

    def declare(self, name: Token, meaning: Meaning) -> None:
        known = self.meanings.setdefault(str(name), meaning)
        if isinstance(known, Symbol) and isinstance(meaning, Symbol):
            known.types.extend([each for each in meaning.types if each not in known.types])
        elif known is not meaning or name in ("int", "real", "bool"):
            raise mistake(name, f"`{name}` is already {_KINDS[type(known)]}")

    def meaning(self, name: Token) -> Meaning:
        if name in self.actions and name not in self.meanings:
            raise mistake(name, f"`{name}` is an action: write `fired {name}` or `enabled {name}`")
        if name not in self.meanings:
            raise mistake(name, f"`{name}` is not declared{suggestion(name, list(self.meanings))}")
        return self.meanings[name]

    def action(self, name: Token) -> Action:
        if name not in self.actions:
            raise mistake(name, f"there is no action `{name}`{suggestion(name, list(self.actions))}")
        return self.actions[name]

    def interval(self, term: Term) -> tuple[Number | float, Number | float]:
        """Bounds on an integer term that follow from the types alone."""
        found: dict[Term, tuple[Number | float, Number | float]] = {}
        for part in terms.subterms([term]):
            inner = [found[arg] for arg in part.args]
            domain = self.types[part].domain if part in self.types else None
            if part.op == "const" or part.sort is BOOL:
                found[part] = (part.data, part.data) if part.op == "const" else (0, 1)
            elif domain is not None:
                found[part] = domain.start, domain.stop - 1
            elif part.op == "ite":
                found[part] = min(inner[1][0], inner[2][0]), max(inner[1][1], inner[2][1])
            elif part.op == "mod":
                found[part] = 0, abs(part.args[1].data) - 1
            elif part.op == "+" and all(high != inf for _, high in inner):
                found[part] = sum(low for low, _ in inner), sum(high for _, high in inner)
            elif part.op == "*" and all(high != inf for _, high in inner):
                corners = [left * right for left in inner[0] for right in inner[1]]
                found[part] = min(corners), max(corners)
            else:
                found[part] = -inf, inf
        return found[term]
