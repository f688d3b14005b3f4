"""Rewrites terms with definitions, lemmas and known facts, and notes each instance that it relies on."""

from collections.abc import Sequence
from typing import NamedTuple

from hflz_chc.induction.proving.library import Library
from hflz_chc.induction.proving.patterns import Binding, match, occurs
from hflz_chc.induction.values import constructors
from hflz_chc.support.polynomials import product
from hflz_chc.terms import (
    BOOL,
    FALSE,
    INT,
    TRUE,
    Term,
    and_,
    call,
    eq,
    field,
    is_,
    ite,
    neg,
    not_,
    or_,
    rebuild,
    substitute_all,
)
from hflz_chc.terms.arithmetic import is_nonlinear

_DEEPEST = 40
"""Unfoldings and rule applications inside each other."""
_LARGEST = 1_000_000
_LARGEST_LIFTED = 25
"""Larger conditionals are left to case splits, since lifting them out multiplies their size."""
_STEP = 0.012


class Step(NamedTuple):
    """An instance: of a definition at a call, of a fact, of the lemma itself, or of a quantifier at a value.

    A `product` pairs two factors with their normal forms, which were multiplied out.
    """

    kind: str
    source: Term | int | None
    values: tuple[tuple[Term, Term], ...] = ()


class Rewriter:
    """`bindings` give variables their values. A call that cannot be unfolded is in `blocked`, with the condition."""

    def __init__(self, library: Library, bindings: Binding | None = None) -> None:
        self.library = library
        self.bindings = dict(bindings or {})
        self.trail: list[Step] = []
        self.blocked: Binding = {}
        self.known: Binding = {}
        self._bounds: dict[Term, int] = {}
        self._cache: Binding = {}
        self._depth = 0
        self._conditions = 0

    def fork(self) -> "Rewriter":
        """With the same knowledge and an empty trail."""
        other = Rewriter(self.library, self.bindings)
        other.known, other._bounds = dict(self.known), dict(self._bounds)
        return other

    def learn(self, term: Term, value: Term) -> None:
        if term.op == "var":
            self.bindings[term] = value
        else:
            self.known[term] = value
        if term.op == "<=" and term.args[0].sort is INT:
            total, bound = term.args
            self._bounds[total] = min(bound.data, self._bounds.get(total, bound.data))
        self._cache = {}

    def normal(self, term: Term) -> Term:
        return self._value(term, None, self._cache)

    def instance(self, term: Term, values: Binding) -> Term:
        """The normal form of `term` with normal `values` for all its variables."""
        return self._value(term, values, {})

    def _value(self, term: Term, values: Binding | None, done: Binding) -> Term:
        op = term.op
        if op == "var":
            if values is not None:
                return values[term]
            return self.normal(self.bindings[term]) if term in self.bindings else term
        if op == "const":
            return term
        if term in done:
            return done[term]
        self.library.effort.spend(_STEP)
        if op == "ite":
            condition = self._value(term.args[0], values, done)
            if condition.op == "const":
                result = self._value(term.args[1 if condition.data else 2], values, done)
            else:
                result = ite(condition, *[self._value(arg, values, done) for arg in term.args[1:]])
        elif op in ("and", "or"):
            args = []
            for arg in term.args:
                args.append(self._value(arg, values, done))
                if args[-1] is (FALSE if op == "and" else TRUE):
                    break
            result = and_(args) if op == "and" else or_(args)
            result = self.known.get(result, result)
        else:
            args = [self._value(arg, values, done) for arg in term.args]
            if op == "*" and is_nonlinear(term):
                self._note_product(substitute_all(term.args, values) if values else term.args, args)
            result = self._reduced(rebuild(term, args))
        done[term] = result
        return result

    def _note_product(self, factors: Sequence[Term], normal: Sequence[Term]) -> None:
        if list(factors) != normal or any(each.op == "+" for each in normal):
            self.trail.append(Step("product", None, tuple(zip(factors, normal, strict=True))))

    def _reduced(self, term: Term) -> Term:
        """The normal form of a term whose arguments are normal."""
        result = self._cache.get(term)
        if result is None:
            if term in self.known:
                result = self.normal(self.known[term])
            elif term.op == "call":
                result = self._call(term)
            elif term.op == "=":
                result = self._equation(term)
            elif term.op == "<=":
                result = self._inequality(term)
            elif term.op in ("is", "field"):
                result = self._inspection(term)
            elif term.op == "*" and is_nonlinear(term):
                result = product(*term.args)
            else:
                result = term
            self._cache[term] = result
        return result

    def _inequality(self, term: Term) -> Term:
        total, bound = term.args
        if self._bounds and total.sort is INT:
            if self._bounds.get(total, bound.data + 1) <= bound.data:
                return TRUE
            if self._bounds.get(neg(total), -bound.data) < -bound.data:
                return FALSE
        return term

    def _inspection(self, term: Term) -> Term:
        inner = term.args[0]
        if term.op == "is" and len(constructors(inner.sort)) == 1:
            return TRUE
        return self._lifted(term, 0) if inner.op == "ite" and inner.size < _LARGEST_LIFTED else term

    def _lifted(self, term: Term, position: int) -> Term:
        condition, *branches = term.args[position].args
        before, after = term.args[:position], term.args[position + 1 :]
        return ite(condition, *[self._reduced(rebuild(term, [*before, each, *after])) for each in branches])

    def _equation(self, term: Term) -> Term:
        left, right = term.args
        if left.sort is INT:
            above = self._bounds.get(left, right.data) < right.data
            return FALSE if above or self._bounds.get(neg(left), -right.data) < -right.data else term
        if not left.sort.group or left.sort.is_opaque:
            return term
        if left.op != "construct":
            left, right = right, left
        if left.op == "construct" and (right.op == "construct" or len(constructors(left.sort)) == 1):
            fields = [self._reduced(field(left.data, position, right)) for position in range(len(left.args))]
            return and_([self._reduced(eq(a, b)) for a, b in zip(left.args, fields, strict=True)])
        numbering = self.library.numberings.get(left.sort)
        is_shape = left.op == "construct" and all(arg.op == "var" for arg in left.args)
        has_call = any(side.op in ("call", "ite") for side in term.args)
        if numbering and has_call and not is_shape and numbering.inverse not in (left.data, right.data):
            self.trail += [Step("fact", numbering.fact, ((numbering.variable, side),)) for side in term.args]
            return self._reduced(eq(*[self._reduced(call(numbering.size, [side])) for side in term.args]))
        if left.op == "construct" and not left.args:
            return self._reduced(is_(left.data, right))
        return term

    def _call(self, term: Term) -> Term:
        if self._depth > _DEEPEST or term.size > _LARGEST:
            return term
        self._depth += 1
        try:
            return self._by_rule(term) or self._by_definition(term) or self._by_cases(term)
        finally:
            self._depth -= 1

    def _by_rule(self, term: Term) -> Term | None:
        for rule in self.library.rules.get(term.data, ()):
            values: Binding = {}
            if match(rule.left, term, rule.variables, values) and self._hold(rule.conditions, values):
                self.trail.append(Step("fact", rule.fact, tuple(values.items())))
                return self.instance(rule.right, values)
        return None

    def _hold(self, conditions: tuple[Term, ...], values: Binding) -> bool:
        if conditions and self._conditions > 3:
            return False
        self._conditions += 1
        try:
            return all(self.instance(each, values) is TRUE for each in conditions)
        finally:
            self._conditions -= 1

    def _by_definition(self, term: Term) -> Term | None:
        library, function = self.library, term.function
        if function not in library.definitions or (function in library.groups and function not in library.gates):
            return None
        _, parameters, body = library.definitions[function]
        values = dict(zip(parameters, term.args, strict=True))
        done: Binding = {}
        if function in library.groups and (obstacle := self._obstacle(term, values, done)):
            self.blocked[term] = obstacle
            return None
        self.trail.append(Step("definition", term))
        return self._value(body, values, done)

    def _obstacle(self, term: Term, values: Binding, done: Binding) -> Term | None:
        """An open condition on which it depends whether the call recurses."""
        if (domain := self._value(self.library.admissions[term.function].domain, values, done)) is not TRUE:
            return domain
        for steering, others in self.library.gates[term.function]:
            obstacle = None
            for each in steering:
                value = self._value(each, values, done)
                if value is FALSE:
                    break
                if value is not TRUE:
                    obstacle = obstacle or value
            else:
                if obstacle and not any(self._value(each, values, done) is FALSE for each in others if each.size < 6):
                    return obstacle
        return None

    def _by_cases(self, term: Term) -> Term:
        """A conditional argument may hide a constructor, or the pattern of a rule."""
        if term.function in self.library.own or (
            term.function in self.library.definitions and term.size < _LARGEST_LIFTED
        ):
            for position, arg in enumerate(term.args):
                if arg.op == "ite" and arg.sort.group:
                    return self._lifted(term, position)
        return term

    def assume(self, fact: Term) -> None:
        """Rewrite with a normal fact from now on, as far as that is sure to make terms simpler."""
        if fact.op == "=" and fact.args[0].sort is not BOOL:
            for left, right in fact.args, fact.args[::-1]:
                is_simple = right.op in ("const", "construct") or right.size == 1
                if left.op in ("call", "field", "select") and is_simple and not occurs(left, right):
                    self.learn(left, right)
                    return
        if fact.op == "not":
            self.learn(fact.args[0], FALSE)
        else:
            self.learn(fact, TRUE)
            if fact.op == "<":
                self.learn(not_(fact), FALSE)
