"""The type checker of the embedded reader: inference with annotations, labels, overloaded names and error messages."""

from collections.abc import Sequence

from hflz_ocaml.ir.core import (
    Apply,
    Constant,
    Construct,
    Constructed,
    Definition,
    Expression,
    Function,
    Get,
    If,
    Let,
    LibraryFunction,
    Pattern,
    Primitive,
    ProgramError,
    Sealed,
    Set,
    Use,
    labels_of,
)
from hflz_ocaml.ir.inference import Inference
from hflz_ocaml.ir.predefined import FORMAT, OPTION
from hflz_ocaml.ir.traversal import replace_children, walk
from hflz_ocaml.ir.types import STRING, Constructor, Mismatch, Type, function_type, show, type_parts, unify
from hflz_ocaml.readers.embedded.overloading import resolve
from hflz_ocaml.readers.labels import assign, make_plain, without_optionals

_EXPRESSION = "this expression has type {} but an expression was expected of type {}"
_PATTERN = "this pattern matches values of type {} but a pattern was expected which matches values of type {}"
_FORMAT = (
    "; a string literal is a format only where one is expected, so if OCaml accepts this file, it needs the compiler"
)


class Checker(Inference):
    """It also sets each `constructor`, puts fields in order, and turns labelled arguments into plain ones."""

    def __init__(self) -> None:
        super().__init__()
        self._formats: dict[Expression, Expression] = {}

    def place_formats(self, definitions: Sequence[Definition]) -> None:
        """Replace the string literals that have turned out to be formats."""
        for definition in definitions if self._formats else ():
            whole = Let(0, definition, Constant(0, 0))
            for node in list(walk(whole)):
                replace_children(node, lambda child: self._formats.get(child, child))

    def _check_plain(self, expression: Expression, expected: Type) -> None:
        is_format = expected.resolved().declaration is FORMAT
        if is_format and isinstance(expression, Constant) and isinstance(expression.value, bytes):
            from hflz_ocaml.library.formats import literal

            expression = self._formats.setdefault(expression, literal(expression.at, expression.value))
        super().check(expression, expected)

    def _expect(self, node: Expression | Pattern, actual: Type, expected: Type, in_pattern: bool = False) -> None:
        try:
            unify(expected, actual)
        except Mismatch as mismatch:
            message = (_PATTERN if in_pattern else _EXPRESSION).format(*show(actual, expected))
            sides = [{part.declaration or part for part in type_parts([each])} for each in (actual, expected)]
            is_about_format = any(FORMAT in one and STRING in other - one for one, other in (sides, sides[::-1]))
            raise ProgramError(node.at, message + str(mismatch) + (_FORMAT if is_about_format else "")) from None

    def _resolve(self, node: Construct | Constructed | Get | Set, known: Type) -> None:
        resolve(node, known)

    def _field_types(self, constructor: Constructor, args: Sequence[Type], only: int | None) -> list[Type]:
        return constructor.field_types(args, None if only is None else [only])

    def _declare(self, definition: Definition, types: Sequence[Type]) -> None:
        """A call may come before a recursive definition, and must know the order of its labels."""
        super()._declare(definition, types)
        for (_, value), type in zip(definition.bindings, types, strict=True):
            if definition.recursive and any(labels := labels_of(value)):
                self._expect(value, function_type([self._fresh() for _ in labels], self._fresh(), labels), type)

    def _pattern(self, pattern: Pattern, expected: Type) -> None:
        for declared in pattern.declared:
            self._expect(pattern, declared, expected, in_pattern=True)
        super()._pattern(pattern, expected)

    def check(self, expression: Expression, expected: Type) -> None:
        if not expression.declared:
            self._check_plain(expression, expected)
            return
        # A fresh variable gives the annotation's `_` the current level.
        own = self._fresh()
        unify(own, expression.declared[0])
        self._check_plain(expression, own)
        for outer in *expression.declared[1:], expected:
            self._expect(expression, own, outer)

    def _parameters(self, function: Function) -> tuple[list[Type], Sequence[str]]:
        types, _ = super()._parameters(function)
        for index, label in enumerate(function.labels):
            types[index] = OPTION.of(types[index]) if label.startswith("?") else types[index]
        return types, function.labels

    def _apply(self, call: Apply, expected: Type) -> None:
        slots, rest = assign(call, self.infer(call.function), self._fresh)
        args = [self._given(slot.argument, slot.type) if slot.argument else None for slot in slots]
        omitted = [slot for slot in slots if not slot.argument]
        make_plain(call, args, [slot.label for slot in slots])
        self._expect(call, function_type([s.type for s in omitted], rest, [s.label for s in omitted]), expected)

    def _given(self, argument: Expression, expected: Type) -> Expression:
        """Where a plain function is expected, one with optional parameters loses them."""
        wanted = expected.resolved()
        if wanted.name != "->" or wanted.label or not _has_own_type(argument):
            self.check(argument, expected)
            return argument
        plain, actual = without_optionals(argument, self.infer(argument))
        self._expect(argument, actual, expected)
        return plain


def _has_own_type(expression: Expression) -> bool:
    while isinstance(expression, Let | If):
        expression = expression.body if isinstance(expression, Let) else expression.otherwise
    if isinstance(expression, LibraryFunction):
        return any(label.startswith("?") for label in expression.labels)
    return isinstance(expression, Use | Sealed | Apply | Get | Primitive)
