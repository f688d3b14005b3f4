"""Actions, flows and the edges of machines, as transitions."""

from collections.abc import Callable, Sequence
from math import inf, prod
from typing import NamedTuple

from hflz.syntax.lalr import Token
from hflz.temporal.models.model import Argument, Transition
from hflz.temporal.models.types import INTEGER, NUMBER, Type
from hflz.temporal.syntax import Node, mistake
from hflz_chc import terms
from hflz_chc.terms import Number, Term
from hflz_systems.language import data
from hflz_systems.language.cells import whole
from hflz_systems.language.effects import Draft
from hflz_systems.language.expressions import TOP, Context, refuse_dependence
from hflz_systems.language.formulas import Formulas
from hflz_systems.language.hazards import Hazard
from hflz_systems.language.scope import MOST_TRANSITIONS, Action, Scope, Table, Typed
from hflz_systems.language.shapes import RecordType, SequenceType, SetType, Shape

_LARGEST_SPELLED_OUT = 16
"""An argument from a larger range stays a choice, which the engines prefer to a transition for each value."""


class Risks(NamedTuple):
    """Of one transition. What it stores in sets fits them if the `limits` hold."""

    limits: Sequence[Term]
    hazards: Sequence[Hazard]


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
            draft.flow(end, sign, amount)


def _edge(machine: Table, label: Token | None, source: Token, target: Token, body: Node) -> Rule:
    assert isinstance(machine.type, Type)
    names = machine.type.names

    def fill(draft: Draft) -> None:
        draft.guards.append(terms.eq(machine.cells[0], terms.num(names.index(source))))
        draft.updates[machine.cells[0]] = terms.num(names.index(target))
        draft.changed.add(machine.cells[0])
        draft.body(body)

    return Rule(label or source.respelled(f"{source}_to_{target}"), None, fill)


def add_transitions(rule: Rule, formulas: Formulas, *, fair: bool) -> list[Risks]:
    """Leaves open when each is enabled. Fairness is to each value of a finite argument, so those are spelled out."""
    scope, action = formulas.scope, str(rule.name)
    parameters, tests = _parameters(rule.parameters, formulas)
    small = [(name, type) for name, type in parameters if _is_small(type, scope.size(type), fair)]
    count = prod(scope.size(type) or 1 for _, type in small)
    if len(scope.transitions) + count > MOST_TRANSITIONS:
        raise mistake(rule.name, f"with their arguments spelled out, there are more than {MOST_TRANSITIONS} actions")
    risks = []
    for context in formulas.instances(small, TOP):
        draft = Draft(formulas, action, context)
        context.bound.update(
            {str(name): draft.choose(name, type, name) for name, type in parameters if name not in context.bound}
        )
        arguments = _arguments(parameters, formulas, draft)
        for each in tests:
            draft.require(each)
        rule.fill(draft)
        known = scope.actions.setdefault(action, Action([], {str(name): type for name, type in parameters}))
        known.transitions.append(len(scope.transitions))
        changes = {cell: value for cell, value in draft.updates.items() if value is not cell}
        guard = terms.and_(draft.guards)
        scope.transitions.append(Transition(action, arguments, tuple(draft.choices), guard, changes, terms.TRUE))
        risks.append(Risks(draft.limits, formulas.hazards.taken()))
    return risks


def _parameters(heads: Node | None, formulas: Formulas) -> tuple[list[tuple[Token, Shape]], list[Node]]:
    """One that is written `x in s` has the type of the elements, and that test as a guard."""
    if heads is None or all(each.kind == "binder" for each in heads.items):
        return formulas.binders(heads, TOP) if heads is not None else [], []
    found: dict[Token, Shape] = {}
    tests, context = [], TOP
    for head in heads.items:
        names, *written = head.items
        if head.kind == "binder":
            refuse_dependence(written[0], found)
        type = (
            formulas.type(written[0], context) if head.kind == "binder" else _element_type(written, formulas, context)
        )
        for name in names.items:
            if name in found:
                raise mistake(name, f"`{name}` is listed twice")
            found[name], context = type, context.binding(name, formulas.cells.unknown(type, f"any.{name}", name)[0])
            if head.kind == "among":
                tests.append(Node("within" if written[1:] else "member", [Node("cell", [name]), *written]))
    formulas.hazards.taken()
    return list(found.items()), tests


def _element_type(written: Sequence[Node], formulas: Formulas, context: Context) -> Shape:
    if written[1:]:
        low, high = (formulas.scope.interval(formulas.term(x, context, INTEGER))[i] for i, x in enumerate(written))
        return _between(low, high)
    value = formulas.collection(written[0], context)
    return _covering([each.element for each in data.entries(value, written[0])], formulas.scope)


def _covering(found: Sequence[data.Datum], scope: Scope) -> Shape:
    """A type that has all of these values. That of the first may be too narrow, as in a union of two sets."""
    if not found:
        return INTEGER
    if records := [each for each in found if isinstance(each, data.Record)]:
        fields = [(name, _covering([x.fields[name] for x in records], scope)) for name in records[0].fields]
        return RecordType(tuple(fields))
    if sets := [each for each in found if isinstance(each, data.Members)]:
        return SetType(_covering([each.element for x in sets for each in x.entries], scope))
    if lists := [each.items for each in found if isinstance(each, data.Items)]:
        return SequenceType(max(map(len, lists)), _covering([each for x in lists for each in x], scope))
    plain = [each for each in found if isinstance(each, Typed)]
    if NUMBER in [each.type for each in plain]:
        return NUMBER
    if all(fact is terms.TRUE for each in plain for fact in scope.fits(each.term, plain[0].type)):
        return plain[0].type
    lows, highs = zip(*[scope.interval(each.term) for each in plain], strict=True)
    return _between(min(lows), max(highs))


def _between(low: Number | float, high: Number | float) -> Type:
    return INTEGER._replace(bounds=(terms.num(int(low)), terms.num(int(high)))) if 0 <= high - low < inf else INTEGER


def _is_small(type: Shape, size: int | None, fair: bool) -> bool:
    return size is not None and (fair or (isinstance(type, Type) and bool(type.names)) or size <= _LARGEST_SPELLED_OUT)


def _arguments(parameters: Sequence[tuple[Token, Shape]], formulas: Formulas, draft: Draft) -> tuple[Argument, ...]:
    """One for each cell."""
    found = []
    for name, shape in parameters:
        value, group = draft.context.bound[name], whole(str(name), shape)
        assert isinstance(value, data.Datum)
        cells = draft.chosen.get(name) or formulas.cells.stored(value, shape, name, [])
        leaves = formulas.cells.leaves(shape, str(name))
        found += [Argument(leaf.name, leaf.type, cell, group) for leaf, cell in zip(leaves, cells, strict=True)]
    return tuple(found)
