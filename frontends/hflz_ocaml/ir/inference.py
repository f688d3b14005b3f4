"""Hindley-Milner inference with OCaml's relaxed value restriction. Expected types flow inwards, to place errors."""

from collections.abc import Sequence
from typing import assert_never

from hflz_ocaml.ir.core import (
    Alternatives,
    Apply,
    Argument,
    Cells,
    Character,
    Components,
    Constant,
    Construct,
    Constructed,
    Definition,
    Expression,
    Function,
    Get,
    If,
    Interval,
    Let,
    Match,
    Named,
    Pattern,
    Primitive,
    ProgramError,
    Sealed,
    Set,
    Tuple,
    Use,
    Wildcard,
    children,
)
from hflz_ocaml.ir.labels import assign, labels_of, make_plain, without_optionals
from hflz_ocaml.ir.overloading import resolve
from hflz_ocaml.ir.predefined import EXN, OPTION
from hflz_ocaml.ir.primitives import PRIMITIVES
from hflz_ocaml.ir.types import (
    BOOL,
    CHAR,
    INT,
    STRING,
    UNIT,
    Constructor,
    Mismatch,
    Type,
    array_of,
    constituents,
    function_type,
    is_mutable,
    show,
    substitute,
    type_parts,
    unify,
    variables,
)

_EXPRESSION = "this expression has type {} but an expression was expected of type {}"
_PATTERN = "this pattern matches values of type {} but a pattern was expected which matches values of type {}"
_CONSTANTS = {int: INT, bool: BOOL, bytes: STRING}


class Inference:
    """Sets the `type` of every node."""

    has_labels = True

    def __init__(self) -> None:
        self._level = 0

    def _fresh(self) -> Type:
        return Type(level=self._level)

    def _instance(self, types: Sequence[Type]) -> list[Type]:
        """The types of a primitive or of an argument, for one use."""
        copies = {variable: self._fresh() for variable in variables(types)}
        return [substitute(type, copies) for type in types]

    def _fields(self, constructor: Constructor, known: Type, only: int | None = None) -> tuple[Type, Sequence[Type]]:
        """A type that the constructor makes, `known` if that can be, and the types of its fields, or of `only` one."""
        type, declaration = known.resolved(), constructor.declaration
        if type.declaration is not declaration:
            type = declaration.of(*[self._fresh() for _ in declaration.params])
        return type, constructor.field_types(type.args, None if only is None else [only])

    def _argument(self, argument: Argument) -> Type:
        return argument.shape

    def define(self, definition: Definition) -> None:
        self._level += 1
        types = [self._fresh() for _ in definition.bindings]
        for (pattern, value), type in zip(definition.bindings, types, strict=True):
            self._pattern(pattern, type)
            if self.has_labels and definition.recursive and any(labels := labels_of(value)):
                # A call may come before the definition, and must know the order of the labels.
                _expect(value.at, function_type([self._fresh() for _ in labels], self._fresh(), labels), type)
        for (_, value), type in zip(definition.bindings, types, strict=True):
            self.check(value, type)
        self._level -= 1
        self._generalise(definition, types)

    def _generalise(self, definition: Definition, types: Sequence[Type]) -> None:
        if not self._inner_variables(types):
            return
        if any(_expansive(value) for _, value in definition.bindings):
            for weak in variables([inner for part in type_parts(types) for inner in _not_covariant(part)]):
                weak.level = min(weak.level, self._level)
        definition.generics = self._inner_variables(types)
        for binder in definition.binders:
            binder.generics = self._inner_variables([binder.type])

    def _inner_variables(self, types: Sequence[Type]) -> list[Type]:
        return [variable for variable in variables(types) if variable.level > self._level]

    def _pattern(self, pattern: Pattern, expected: Type) -> None:
        pattern.type = expected
        for declared in pattern.declared:
            _expect(pattern.at, declared, expected, _PATTERN)
        match pattern:
            case Named():
                self._pattern(pattern.inner, expected)
                _expect(pattern.at, pattern.binder.type, expected, _PATTERN)
            case Constant():
                _expect(pattern.at, _type_of(pattern), expected, _PATTERN)
            case Interval():
                _expect(pattern.at, CHAR, expected, _PATTERN)
            case Constructed():
                resolve(pattern, expected)
                whole, types = self._fields(pattern.constructor, expected)
                _expect(pattern.at, whole, expected, _PATTERN)
                for item, item_type in zip(pattern.items, types, strict=True):
                    self._pattern(item, item_type)
            case Cells():
                element = self._fresh()
                _expect(pattern.at, array_of(element), expected, _PATTERN)
                for item in pattern.items:
                    self._pattern(item, element)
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
                _expect(at, _type_of(expression), expected)
            case Primitive():
                *operands, result = self._instance(PRIMITIVES[expression.name].types)
                count = len(expression.args) if expression.name == "array_literal" else 1
                self._check_all(expression.args, operands * count)
                _expect(at, result, expected)
            case Construct():
                self._construct(expression, expected)
            case Get() | Set():
                record = self.infer(expression.record)
                resolve(expression, record)
                whole, (field,) = self._fields(expression.constructor, record, expression.position)
                _expect(expression.record.at, record, whole)
                if isinstance(expression, Set):
                    self.check(expression.value, field)
                _expect(at, UNIT if isinstance(expression, Set) else field, expected)
            case Argument():
                self._check_all(expression.variables, [self._fresh() for _ in expression.variables])
                _expect(at, self._argument(expression), expected)
            case Sealed():
                self.check(expression.value, expression.inside)
                _expect(at, expression.outside, expected)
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
                labels = expression.labels if self.has_labels else ()
                for index, label in enumerate(labels):
                    types[index] = OPTION.of(types[index]) if label.startswith("?") else types[index]
                _expect(at, function_type(types, result, labels), expected)
                for param, param_type in zip(expression.params, types, strict=True):
                    self._pattern(param, param_type)
                self.check(expression.body, result)
            case Match():
                subject = self.infer(expression.subject)
                raised = self._instance([EXN] if expression.handlers else []) * len(expression.handlers)
                matched = [*[subject] * len(expression.cases), *raised]
                for case, type in zip([*expression.cases, *expression.handlers], matched, strict=True):
                    self._pattern(case.pattern, type)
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

    def _construct(self, node: Construct, expected: Type) -> None:
        base = self.infer(node.base) if node.base else expected
        resolve(node, expected if expected.resolved().name else base)
        whole, types = self._fields(node.constructor, expected)
        _expect(node.at, whole, expected)
        kept = types
        if node.base:
            old, kept = self._fields(node.constructor, base)
            _expect(node.base.at, base, old)
        for item, type, before in zip(node.items, types, kept, strict=True):
            if item:
                self.check(item, type)
            else:
                _expect(node.at, before, type)

    def _apply(self, call: Apply, expected: Type) -> None:
        slots, rest = assign(call, self.infer(call.function), self._fresh)
        args = [self._given(slot.argument, slot.type) if slot.argument else None for slot in slots]
        omitted = [slot for slot in slots if not slot.argument]
        make_plain(call, args, [slot.label for slot in slots])
        _expect(call.at, function_type([s.type for s in omitted], rest, [s.label for s in omitted]), expected)

    def _given(self, argument: Expression, expected: Type) -> Expression:
        """Where a plain function is expected, one with optional parameters loses them."""
        wanted = expected.resolved()
        if wanted.name != "->" or wanted.label or not _has_own_type(argument):
            self.check(argument, expected)
            return argument
        plain, actual = without_optionals(argument, self.infer(argument))
        _expect(argument.at, actual, expected)
        return plain


def _has_own_type(expression: Expression) -> bool:
    while isinstance(expression, Let | If):
        expression = expression.body if isinstance(expression, Let) else expression.otherwise
    return isinstance(expression, Use | Sealed | Apply | Get | Primitive)


def _type_of(constant: Constant) -> Type:
    return CHAR if isinstance(constant, Character) else _CONSTANTS[type(constant.value)]


def _not_covariant(type: Type) -> Sequence[Type]:
    """The arguments of this type constructor in which it may not be covariant."""
    if type.name == "->":
        return type.args[:1]
    return type.args if type.args and type.name != "*" and _stores_or_takes(type) else ()


def _stores_or_takes(type: Type) -> bool:
    inside = Type(type.name, declaration=type.declaration)
    return any(part.name == "->" or is_mutable(part) for part in constituents([inside]))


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
            case Construct() if expression.constructor.is_mutable:
                return True
            case Primitive() if expression.name in ("array_make", "array_literal") and expression.args:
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
