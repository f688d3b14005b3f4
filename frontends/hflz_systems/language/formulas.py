"""Connectives, quantifiers and temporal operators. A formula without the last of these is a plain term."""

from collections.abc import Sequence
from contextlib import suppress

from hflz.syntax.lalr import Token
from hflz.temporal import properties as p
from hflz.temporal.models.model import STEP, taken
from hflz.temporal.models.quantifiers import exists
from hflz.temporal.models.types import BOOLEAN
from hflz.temporal.operators import fixpoint, infixed, prefixed, refuse_ambiguity, refuse_mixture
from hflz.temporal.past import PREFIXES, Past
from hflz.temporal.properties import Property
from hflz.temporal.syntax import Node, mistake
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import Term
from hflz_systems.language import data, values
from hflz_systems.language.compounds import Case, Compounds
from hflz_systems.language.expressions import Context, Result
from hflz_systems.language.scope import MOST_CELLS, Scope, Typed

_LONGEST_LABEL = 100
_MOST_FOR_THE_SOLVER = 16
_ENCLOSES = "a quantifier over numbers can enclose temporal operators only as a spec's first `forall`"


class TooEarly(Exception):
    """Whether an action is enabled is not known until the assumptions on steps have been read."""


class Formulas(Compounds):
    """`labels` has the text of each temporal subformula, for messages."""

    def __init__(self, scope: Scope, text: str) -> None:
        super().__init__(scope)
        self.text, self.past = text, Past()
        self.labels: dict[Property, str] = {}
        self.guards_read = 0
        """How often a formula has depended on which actions are enabled."""

    def formula(self, node: Node, context: Context) -> Property:
        result = self.result(node, context.expecting(BOOLEAN))
        if not isinstance(result, Property):
            return p.atom(values.converted(data.scalar(result, node, BOOLEAN), BOOLEAN, node))
        refuse_mixture(node, result)
        if not context.in_definition and not context.bound and node.end - node.start <= _LONGEST_LABEL:
            self.labels.setdefault(result, self.quote(node))
        return result

    def settle(self, mark: int, case: Case, where: Node) -> None:
        """One bit of the past cannot serve all values of a variable."""
        if not self.past.mentioned.isdisjoint(case.variables):
            raise mistake(where, _ENCLOSES)
        super().settle(mark, case, where)

    def quote(self, node: Node) -> str:
        lines = self.text[node.start : node.end].splitlines()
        return " ".join(word for line in lines for word in line.partition("#")[0].split())

    def matching(self, reference: Node, context: Context) -> list[tuple[int, Term]]:
        """The transitions that `action` or `action(arguments)` may be, each with the condition under which it is."""
        name, *written = reference.items
        numbers = self.scope.action(name).transitions
        expected = self.scope.action(name).parameters.values()
        if written and len(written) != len(expected):
            raise mistake(reference, f"`{name}` takes {len(expected)} arguments, not {len(written)}")
        limits = list[Term]()
        given = [
            cell
            for each, type in zip(written, expected, strict=False)
            for cell in self.cells.stored(self.datum(each, context.expecting(type)), type, each, limits)
        ]
        actual = [[each.term for each in self.scope.transitions[number].arguments[: len(given)]] for number in numbers]
        conditions = [terms.and_([*limits, terms.all_equal(given, each)]) for each in actual]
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
        if self.scope.is_family:
            numbers = [each for each in variables if self.scope.types[each] not in self.scope.open]
            about = [x for x in terms.conjuncts(body) if not set(numbers).isdisjoint(terms.free_variables(x))]
            if not any(each.op in ("select", "call", *terms.QUANTIFIERS) for each in terms.subterms(about)):
                with suppress(Undecided):
                    body, variables = exists(numbers, body), [each for each in variables if each not in numbers]
            own = {each: self.scope.fresh(each.name, self.scope.types[each]) for each in variables}
            return terms.quantifier("exists", own.values(), terms.substitute(body, own))
        # One that is an index is compared with each of its values anyway, and the solver is slow on that.
        parts = set(terms.subterms([body])) if variables else set()
        for each in [each for each in variables if (self.scope.types[each].size or 0) <= MOST_CELLS]:
            constants = self.scope.types[each].constants()
            if len(constants) > _MOST_FOR_THE_SOLVER and all(terms.eq(each, x) in parts for x in constants[:-1]):
                body = terms.or_([terms.substitute(body, {each: value}) for value in constants])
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
        if enabled and self.scope.may_have_fewer_steps:
            raise mistake(node, "an assumption may disable actions at some sizes")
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
            mark = self.hazards.mark
            operands.append(self.formula(each, context))
            if self.hazards.mark > mark:
                before = operands[:-1] if op == "and" else map(p.negate, operands[:-1])
                self.hazards.narrow(mark, _now(p.junction("and", before)), context.depth)
        return _result(p.junction(str(op), operands))

    _disjunction = _conjunction

    def _infix(self, node: Node, context: Context) -> Result:
        refuse_ambiguity(node)
        first, word, second = node.items
        context = context if word in ("implies", "iff") else context.later
        left, mark = self.formula(first, context), self.hazards.mark
        right = self.formula(second, context.later if word == "leadsto" else context)
        if word in ("implies", "leadsto"):
            self.hazards.narrow(mark, _now(left), context.depth)
        if word == "since":
            return _result(self._remembering(node).since(left, right, node))
        if word == "iff" and left.op == right.op == "atom":
            return Typed(terms.eq(left.data, right.data), BOOLEAN)
        return _result(infixed(word, left, right))

    def _prefix(self, node: Node, context: Context) -> Result:
        word = node.items[0]
        body = self.formula(node.items[1], context if word == "not" else context.later)
        return _result(self._remembering(node).prefixed(word, body, node) if word in PREFIXES else prefixed(word, body))

    def _remembering(self, node: Node) -> Past:
        if self.scope.stage == "states":
            raise mistake(node, "only specs and assumptions can speak of the past")
        return self.past

    def _cell(self, node: Node, context: Context) -> Result:
        name, inner = node.items[0], node.items[-1]
        if name in ("A", "E") and len(node.items) == 2 and inner.kind == "infix" and inner.items[1] in _WAITING:
            left, right = self.formula(inner.items[0], context.later), self.formula(inner.items[2], context.later)
            return p.make("all" if name == "A" else "some", infixed(inner.items[1], left, right))
        return Compounds._cell(self, node, context)

    def _modality(self, node: Node, context: Context) -> Result:
        self._needs_actions(node, enabled=True)
        box = node.items[0] != "<"
        filter, body = node.items[0 if box else 1], self.formula(node.items[-1], context.later)
        steps = terms.lt(STEP, terms.num(len(self.scope.transitions) - 1))
        if filter is not None:
            excluding, references = filter.items
            named = self.fired([pair for each in references.items for pair in self.matching(each, context)])
            steps = terms.and_([steps, terms.not_(named)]) if excluding else named
        return p.make("box" if box else "diamond", body, data=steps)

    def _fixpoint(self, node: Node, context: Context) -> Result:
        word, written, inner = node.items
        name = self.scope.names.fresh(str(written))
        body = self.formula(inner, context.later.binding(written, p.make("name", data=name)))
        return _result(fixpoint(word, written, name, body))

    def _quantifier(self, node: Node, context: Context) -> Result:
        word, heads, inner = node.items
        is_universal, before = word == "forall", self.past.uses
        groups: dict[tuple[tuple[Term, ...], Term], list[Property]] = {}
        for case in self.cases(heads, context):
            mark = self.hazards.mark
            groups.setdefault((case.variables, case.condition), []).append(self.formula(inner, case.context))
            self.settle(mark, case, node)
        found = []
        for (variables, condition), bodies in groups.items():
            body = p.junction("and" if is_universal else "or", bodies)
            if not variables:
                found.append(
                    p.either(p.atom(terms.not_(condition)), body) if is_universal else p.both(p.atom(condition), body)
                )
                continue
            if body.op != "atom" or self.past.uses > before:
                raise mistake(node, _ENCLOSES)
            wanted = terms.not_(body.data) if is_universal else body.data
            some = self.eliminated(variables, terms.and_([condition, wanted]), node)
            found.append(p.atom(terms.not_(some) if is_universal else some))
        return _result(p.junction("and" if is_universal else "or", found))


def _now(formula: Property) -> Term:
    """What it says of this step."""
    return terms.and_([each.data for each in p.conjuncts(formula) if each.op == "atom"])


_WAITING = ("until", "unless")


def _result(formula: Property) -> Result:
    return Typed(formula.data, BOOLEAN) if formula.op == "atom" else formula
