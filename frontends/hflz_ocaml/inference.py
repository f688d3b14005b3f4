"""Hindley-Milner inference with OCaml's relaxed value restriction. Expected types flow inwards, to place errors."""

from collections.abc import Sequence
from typing import assert_never

from hflz_ocaml.core import (
    Alternatives,
    Apply,
    Components,
    Constant,
    Definition,
    Expression,
    Function,
    If,
    Let,
    Match,
    Named,
    Pattern,
    Primitive,
    ProgramError,
    Tuple,
    Use,
    Wildcard,
    children,
)
from hflz_ocaml.library import PRIMITIVES
from hflz_ocaml.types import (
    BOOL,
    INT,
    STRING,
    Mismatch,
    Type,
    function_type,
    show,
    substitute,
    subtypes,
    unify,
    variables,
)

_EXPRESSION = "this expression has type {} but an expression was expected of type {}"
_PATTERN = "this pattern matches values of type {} but a pattern was expected which matches values of type {}"
_CONSTANTS = {int: INT, bool: BOOL, str: STRING}


class Inference:
    """Sets the `type` of every node. Unless `polymorphic`, each variable has one type."""

    def __init__(self, polymorphic: bool) -> None:
        self._polymorphic = polymorphic
        self._level = 0

    def _fresh(self) -> Type:
        return Type(level=self._level)

    def define(self, definition: Definition) -> None:
        self._level += 1
        types = [self._fresh() for _ in definition.bindings]
        for (pattern, _), type in zip(definition.bindings, types, strict=True):
            self._pattern(pattern, type)
        for (_, value), type in zip(definition.bindings, types, strict=True):
            self.check(value, type)
        self._level -= 1
        if self._polymorphic:
            self._generalise(definition, types)

    def _generalise(self, definition: Definition, types: Sequence[Type]) -> None:
        if not self._inner_variables(types):
            return
        if any(_expansive(value) for _, value in definition.bindings):
            for weak in variables([part.args[0] for part in subtypes(types) if part.name == "->"]):
                weak.level = min(weak.level, self._level)
        definition.generics = self._inner_variables(types)
        for binder in definition.binders:
            binder.generics = self._inner_variables([binder.type])

    def _inner_variables(self, types: Sequence[Type]) -> list[Type]:
        return [variable for variable in variables(types) if variable.level > self._level]

    def _pattern(self, pattern: Pattern, expected: Type) -> None:
        for declared in pattern.declared:
            _expect(pattern.at, declared, expected, _PATTERN)
        match pattern:
            case Named():
                self._pattern(pattern.inner, expected)
                _expect(pattern.at, pattern.binder.type, expected, _PATTERN)
            case Constant():
                _expect(pattern.at, _CONSTANTS[type(pattern.value)], expected, _PATTERN)
            case Components():
                types = self._components(pattern.at, len(pattern.items), expected, _PATTERN)
                for item, item_type in zip(pattern.items, types, strict=True):
                    self._pattern(item, item_type)
            case Alternatives():
                for item in pattern.items:
                    self._pattern(item, expected)
            case Wildcard():
                pass
            case _:
                assert_never(pattern)

    def infer(self, expression: Expression) -> Type:
        type = self._fresh()
        self.check(expression, type)
        return type

    def check(self, expression: Expression, expected: Type) -> None:
        if not expression.declared:
            self._check(expression, expected)
            return
        # A fresh variable gives the annotation's `_` the current level.
        own = self._fresh()
        unify(own, expression.declared[0])
        self._check(expression, own)
        for outer in *expression.declared[1:], expected:
            _expect(expression.at, own, outer)

    def _check(self, expression: Expression, expected: Type) -> None:
        at, expression.type = expression.at, expected
        match expression:
            case Use():
                actual = expression.binder.type
                if expression.binder.generics:
                    expression.instance = {generic: self._fresh() for generic in expression.binder.generics}
                    actual = substitute(actual, dict(expression.instance))
                _expect(at, actual, expected)
            case Constant():
                _expect(at, _CONSTANTS[type(expression.value)], expected)
            case Primitive():
                any_type = self._fresh()
                *operands, result = [each or any_type for each in PRIMITIVES[expression.name]]
                self._check_all(expression.args, operands)
                _expect(at, result, expected)
            case Apply():
                self._apply(expression, expected)
            case If():
                self.check(expression.condition, BOOL)
                self.check(expression.then, expected)
                self.check(expression.otherwise, expected)
            case Let():
                self.define(expression.definition)
                self.check(expression.body, expected)
            case Tuple():
                self._check_all(expression.items, self._components(at, len(expression.items), expected, _EXPRESSION))
            case Function():
                types, result = [self._fresh() for _ in expression.params], self._fresh()
                _expect(at, function_type(types, result), expected)
                for param, param_type in zip(expression.params, types, strict=True):
                    self._pattern(param, param_type)
                self.check(expression.body, result)
            case Match():
                subject = self.infer(expression.subject)
                for case in expression.cases:
                    self._pattern(case.pattern, subject)
                    if case.guard:
                        self.check(case.guard, BOOL)
                    self.check(case.body, expected)
            case _:
                assert_never(expression)

    def _components(self, at: int, count: int, expected: Type, message: str) -> Sequence[Type]:
        """Unifying with fresh variables at every level would take quadratic time on nested tuples."""
        known = expected.resolved()
        if known.name != "*" or len(known.args) != count:
            _expect(at, Type("*", [self._fresh() for _ in range(count)]), expected, message)
        return expected.resolved().args

    def _check_all(self, expressions: Sequence[Expression], types: Sequence[Type]) -> None:
        for expression, type in zip(expressions, types, strict=True):
            self.check(expression, type)

    def _apply(self, call: Apply, expected: Type) -> None:
        whole = rest = self.infer(call.function)
        params: list[Type] = []
        for _ in call.args:
            if not rest.resolved().name:
                unify(rest, function_type([self._fresh()], self._fresh()))
            if rest.resolved().name != "->":
                problem = "it is applied to too many arguments" if params else "it is not a function"
                raise ProgramError(call.function.at, f"this expression has type {show(whole)[0]}; {problem}")
            param, rest = rest.resolved().args
            params.append(param)
        self._check_all(call.args, params)
        _expect(call.at, rest, expected)


def _expect(at: int, actual: Type, expected: Type, message: str = _EXPRESSION) -> None:
    try:
        unify(expected, actual)
    except Mismatch as mismatch:
        raise ProgramError(at, message.format(*show(actual, expected)) + str(mismatch)) from None


def _expansive(root: Expression) -> bool:
    """As in OCaml, a condition and the left side of `;` do not count."""
    stack = [root]
    while stack:
        match expression := stack.pop():
            case Apply():
                return True
            case If():
                stack += [expression.then, expression.otherwise]
            case Let() if not expression.definition.binders:
                stack.append(expression.body)
            case Function():
                pass
            case _:
                stack += children(expression)
    return False
