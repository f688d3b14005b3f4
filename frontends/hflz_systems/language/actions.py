"""Actions, flows and the edges of machines, as transitions."""

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

from lark import Token

from hflz.temporal.models.model import Argument, Transition, Variable
from hflz.temporal.models.types import Type
from hflz.temporal.syntax import Node, mistake
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_systems.language import values
from hflz_systems.language.expressions import TOP, Context, speaks_of_step
from hflz_systems.language.formulas import Formulas
from hflz_systems.language.scope import MOST_TRANSITIONS, Action, Table, Typed

_LARGEST_SPELLED_OUT = 16
"""An argument from a larger range stays a choice, which the engines prefer to a transition for each value."""


class Draft:
    """One transition, while its effects are read. Every effect reads the state before the step."""

    def __init__(self, formulas: Formulas, action: str, context: Context) -> None:
        self._formulas, self._action, self.context = formulas, action, context
        self.guards: list[Term] = []
        self.choices: list[Variable] = []
        self.updates: dict[Term, Term] = {}

    def choose(self, name: str, type: Type) -> Typed:
        chosen = self._formulas.fresh(f"{self._action}.{name}", type)
        self.choices.append(Variable(chosen.term, type))
        self.guards.append(type.admits(chosen.term))
        return chosen

    def body(self, node: Node) -> None:
        guard, effects = node.items
        if guard is not None:
            self.guards.append(self._formulas.term(guard, self.context))
        for effect in effects.items if effects is not None else ():
            self._effect(effect, self.context.unless(terms.FALSE in self.guards))

    def _effect(self, node: Node, context: Context) -> None:
        if node.kind == "each":
            for inner in self._formulas.instances(self._formulas.binders(node.items[1], context), context):
                self._effect(node.items[2], inner)
        else:
            self.change(node.items[0], str(node.items[1]), node.items[2], context)

    def change(self, target: Node, sign: str, written: Node | Token, context: Context) -> None:
        """`+=` and `-=` add up. Of two assignments that meet in one cell of a table, the later counts."""
        name = target.items[0]
        table = None if name in context.bound else self._formulas.scope.meaning(name)
        if not isinstance(table, Table) or table.is_parameter:
            raise mistake(target, f"`{name}` is not a variable, so it cannot change")
        cells = self._formulas.cells(target, table, context)
        if isinstance(written, Token):
            if sign != ":=":
                raise mistake(written, "`any` goes with `:=`")
            value = self.choose(cells[0][1].name if len(cells) == 1 else name, table.type).term
        else:
            value = self._formulas.term(written, context, table.type)
        if speaks_of_step(value, *[condition for condition, _ in cells]):
            advice = "write `:= any`, and constrain the prime in the guard"
            raise mistake(target, f"an effect reads the state before the step, so it takes no prime; {advice}")
        if sign != ":=":
            values.numbers([Typed(value, table.type)], target)
        elif not table.indices and table.cells[0] in self.updates:
            raise mistake(target, f"`{name}` changes twice; all effects of an action happen at once")
        for condition, cell in cells:
            old = self.updates.get(cell, cell)
            new = value if sign == ":=" else terms.add([old, value]) if sign == "+=" else terms.sub(old, value)
            self.updates[cell] = terms.ite(condition, new, old)


class Rule(NamedTuple):
    """One declaration of an action. `fill` reads its guard and its effects."""

    name: Token
    parameters: Node | None
    fill: Callable[[Draft], None]


def rules(declaration: Node, formulas: Formulas) -> list[Rule]:
    _, name, *rest = declaration.items
    if declaration.kind == "action":
        return [Rule(name, rest[0], lambda draft: draft.body(rest[1]))]
    if declaration.kind == "flow":
        return [Rule(name, rest[0], lambda draft: _flow(draft, *rest[1:]))]
    table = formulas.scope.meaning(name)
    assert isinstance(table, Table)
    return [_edge(table, *edge.items) for edge in rest[0].items]


def _flow(draft: Draft, source: Node | Token, target: Node | Token, amount: Node, body: Node) -> None:
    draft.body(body)
    for end, sign in (source, "-="), (target, "+="):
        if isinstance(end, Node):
            draft.change(end, sign, amount, draft.context.unless(terms.FALSE in draft.guards))


def _edge(machine: Table, label: Token | None, source: Token, target: Token, body: Node) -> Rule:
    def fill(draft: Draft) -> None:
        draft.guards.append(terms.eq(machine.cells[0], terms.num(machine.type.names.index(source))))
        draft.updates[machine.cells[0]] = terms.num(machine.type.names.index(target))
        draft.body(body)

    return Rule(label or source.update(value=f"{source}_to_{target}"), None, fill)


def add_transitions(rule: Rule, formulas: Formulas, *, fair: bool) -> None:
    """Leaves open when each is enabled. Fairness is to each value of a finite argument, so those are spelled out."""
    scope, action = formulas.scope, str(rule.name)
    parameters = formulas.binders(rule.parameters, TOP) if rule.parameters is not None else []
    small = [(name, type) for name, type in parameters if _is_small(type, fair)]
    count = prod(type.size or 1 for _, type in small)
    if len(scope.transitions) + count > MOST_TRANSITIONS:
        raise mistake(rule.name, f"with their arguments spelled out, there are more than {MOST_TRANSITIONS} actions")
    for context in formulas.instances(small, TOP):
        draft = Draft(formulas, action, context)
        context.bound.update(
            {str(name): draft.choose(name, type) for name, type in parameters if name not in context.bound}
        )
        rule.fill(draft)
        scope.actions.setdefault(action, Action([])).transitions.append(len(scope.transitions))
        changes = {cell: value for cell, value in draft.updates.items() if value is not cell}
        guard, arguments = terms.and_(draft.guards), _arguments(parameters, context)
        scope.transitions.append(Transition(action, arguments, tuple(draft.choices), guard, changes, terms.TRUE))


def _is_small(type: Type, fair: bool) -> bool:
    return type.size is not None and (fair or bool(type.names) or type.size <= _LARGEST_SPELLED_OUT)


def _arguments(parameters: Sequence[tuple[Token, Type]], context: Context) -> tuple[Argument, ...]:
    bound = [(str(name), context.bound[name]) for name, _ in parameters]
    return tuple(Argument(name, value.type, value.term) for name, value in bound if isinstance(value, Typed))
