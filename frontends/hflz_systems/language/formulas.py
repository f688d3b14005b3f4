"""Connectives, quantifiers and temporal operators. A formula without the last of these is a plain term."""

from collections.abc import Sequence

from lark import Token

from hflz.temporal import properties as p
from hflz.temporal.models.model import STEP, taken
from hflz.temporal.models.quantifiers import exists
from hflz.temporal.models.types import BOOLEAN, Type
from hflz.temporal.operators import fixpoint, infixed, prefixed, refuse_ambiguity, refuse_mixture
from hflz.temporal.properties import Property
from hflz.temporal.syntax import Node, mistake
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import Term
from hflz_systems.language import values
from hflz_systems.language.expressions import Context, Expressions, Result
from hflz_systems.language.scope import Scope, Typed

_LONGEST_LABEL = 100


class TooEarly(Exception):
    """Whether an action is enabled is not known until the assumptions on steps have been read."""


class Formulas(Expressions):
    """`labels` has the text of each temporal subformula, for messages."""

    def __init__(self, scope: Scope, text: str) -> None:
        super().__init__(scope)
        self.text = text
        self.labels: dict[Property, str] = {}
        self.guards_read = 0
        """How often a formula has depended on which actions are enabled."""

    def formula(self, node: Node, context: Context) -> Property:
        result = self.result(node, context.expecting(BOOLEAN))
        if isinstance(result, Typed):
            return p.atom(values.converted(result, BOOLEAN, node))
        refuse_mixture(node, result)
        if not context.in_definition and not context.bound and node.end - node.start <= _LONGEST_LABEL:
            self.labels.setdefault(result, self.quote(node))
        return result

    def quote(self, node: Node) -> str:
        lines = self.text[node.start : node.end].splitlines()
        return " ".join(word for line in lines for word in line.partition("#")[0].split())

    def matching(self, reference: Node, context: Context) -> list[tuple[int, Term]]:
        """The transitions that `action` or `action(arguments)` may be, each with the condition under which it is."""
        name, *written = reference.items
        numbers = self.scope.action(name).transitions
        expected = self.scope.transitions[numbers[0]].arguments
        if written and len(written) != len(expected):
            raise mistake(reference, f"`{name}` takes {len(expected)} arguments, not {len(written)}")
        given = [self.term(each, context, argument.type) for each, argument in zip(written, expected, strict=False)]
        actual = [[each.term for each in self.scope.transitions[number].arguments[: len(given)]] for number in numbers]
        conditions = [terms.all_equal(given, each) for each in actual]
        return [(number, each) for number, each in zip(numbers, conditions, strict=True) if each is not terms.FALSE]

    def fired(self, matching: Sequence[tuple[int, Term]]) -> Term:
        return terms.or_([terms.and_([taken(number), condition]) for number, condition in matching])

    def enabled(self, matching: Sequence[tuple[int, Term]], where: Node) -> Term:
        cases = []
        for number, condition in matching:
            transition = self.scope.transitions[number]
            choices = [each.term for each in transition.choices]
            if set(choices).isdisjoint(terms.free_variables(condition)):
                cases.append(terms.and_([condition, transition.enabled]))
            else:
                cases.append(self.eliminated(choices, terms.and_([condition, transition.guard]), where))
        return terms.or_(cases)

    def eliminated(self, variables: Sequence[Term], body: Term, where: Node | Token) -> Term:
        try:
            return exists(variables, body)
        except Undecided as error:
            names = ", ".join(f"`{each.name.rpartition('.')[2]}`" for each in variables)
            raise mistake(where, f"cannot tell for which states there is a value of {names}: {error}") from None

    def _needs_actions(self, node: Node, *, enabled: bool) -> None:
        if self.scope.stage == "states":
            raise mistake(node, "only specs and assumptions can speak of actions")
        if enabled and self.scope.stage == "steps":
            raise TooEarly
        self.guards_read += enabled

    def _constant(self, node: Node, context: Context) -> Result:
        if node.items[0] != "deadlock":
            return Typed(terms.boolean(node.items[0] == "true"), BOOLEAN)
        self._needs_actions(node, enabled=True)
        return Typed(self.scope.transitions[-1].enabled, BOOLEAN)

    def _event(self, node: Node, context: Context) -> Result:
        word, reference = node.items
        self._needs_actions(node, enabled=word == "enabled")
        matching = self.matching(reference, context)
        return Typed(self.enabled(matching, node) if word == "enabled" else self.fired(matching), BOOLEAN)

    def _conjunction(self, node: Node, context: Context) -> Result:
        refuse_ambiguity(node)
        op, operands = node.items[1], []
        for each in node.items[::2]:
            operands.append(self.formula(each, context))
            context = context.unless(operands[-1] is (p.FALSE if op == "and" else p.TRUE))
        return _result(p.junction(str(op), operands))

    _disjunction = _conjunction

    def _infix(self, node: Node, context: Context) -> Result:
        refuse_ambiguity(node)
        first, word, second = node.items
        left = self.formula(first, context)
        right = self.formula(second, context.unless(word == "implies" and left is p.FALSE))
        if word == "iff" and left.op == right.op == "atom":
            return Typed(terms.eq(left.data, right.data), BOOLEAN)
        return _result(infixed(word, left, right))

    def _prefix(self, node: Node, context: Context) -> Result:
        return _result(prefixed(node.items[0], self.formula(node.items[1], context)))

    def _cell(self, node: Node, context: Context) -> Result:
        name, inner = node.items[0], node.items[-1]
        if name in ("A", "E") and len(node.items) == 2 and inner.kind == "infix" and inner.items[1] in _WAITING:
            left, right = self.formula(inner.items[0], context), self.formula(inner.items[2], context)
            return p.make("all" if name == "A" else "some", infixed(inner.items[1], left, right))
        return Expressions._cell(self, node, context)

    def _modality(self, node: Node, context: Context) -> Result:
        self._needs_actions(node, enabled=True)
        box = node.items[0] != "<"
        filter, body = node.items[0 if box else 1], self.formula(node.items[-1], context)
        steps = terms.lt(STEP, terms.num(len(self.scope.transitions) - 1))
        if filter is not None:
            excluding, references = filter.items
            named = self.fired([pair for each in references.items for pair in self.matching(each, context)])
            steps = terms.and_([steps, terms.not_(named)]) if excluding else named
        return p.make("box" if box else "diamond", body, data=steps)

    def _fixpoint(self, node: Node, context: Context) -> Result:
        word, written, inner = node.items
        name = self.names.fresh(str(written))
        body = self.formula(inner, context._replace(bound=context.bound | {str(written): p.make("name", data=name)}))
        return _result(fixpoint(word, written, name, body))

    def _quantifier(self, node: Node, context: Context) -> Result:
        word, heads, inner = node.items
        context, numbers, finite = self.opened(self.binders(heads, context), context)
        body = p.junction(
            "and" if word == "forall" else "or", [self.formula(inner, each) for each in self.instances(finite, context)]
        )
        if not numbers:
            return _result(body)
        if body.op != "atom":
            raise mistake(
                node, "a quantifier over numbers can enclose temporal operators only as a spec's first `forall`"
            )
        ranges = [type.admits(term) for term, type in numbers]
        wanted = terms.not_(body.data) if word == "forall" else body.data
        found = self.eliminated([term for term, _ in numbers], terms.and_([*ranges, wanted]), node)
        return Typed(terms.not_(found) if word == "forall" else found, BOOLEAN)

    def opened(
        self, bound: Sequence[tuple[Token, Type]], context: Context
    ) -> tuple[Context, list[Typed], list[tuple[Token, Type]]]:
        """Gives a variable to each name that has no finite type. Returns those variables, and the other names."""
        numbers = {str(name): self.fresh(f"any.{name}", type) for name, type in bound if type.size is None}
        finite = [(name, type) for name, type in bound if name not in numbers]
        return context._replace(bound=context.bound | numbers), list(numbers.values()), finite


_WAITING = ("until", "unless")


def _result(formula: Property) -> Result:
    return Typed(formula.data, BOOLEAN) if formula.op == "atom" else formula
