"""The meaning of the primitives on numbers, texts and arrays. One that has none here gives an unknown value."""

from collections.abc import Callable, Sequence

from hflz_chc.terms import (
    BOOL,
    FALSE,
    TRUE,
    Term,
    add,
    and_,
    between,
    boolean,
    eq,
    free_variables,
    ge,
    gt,
    ite,
    le,
    linear,
    lt,
    not_,
    num,
    or_,
    sub,
)
from hflz_ocaml.audit.summaries.conditions.arithmetic import ZERO, is_index
from hflz_ocaml.audit.summaries.conditions.floats import ON_FLOATS, Floats
from hflz_ocaml.audit.summaries.conditions.machine import Machine, Setting
from hflz_ocaml.audit.summaries.conditions.orders import Orders
from hflz_ocaml.audit.summaries.conditions.privacy import holds_no_code
from hflz_ocaml.audit.summaries.conditions.states import Ends
from hflz_ocaml.audit.summaries.conditions.survey import Survey, runs_at_exit
from hflz_ocaml.audit.summaries.conditions.symbols import within
from hflz_ocaml.audit.summaries.conditions.values import CELLS, UNIT, Bag, Block, Choice, Object, Text, Unknown, Value
from hflz_ocaml.audit.verdicts.sites import BROKEN, UNDEFINED, Site, answer, exception_name
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.numbers import FIXED, Fixed, limits
from hflz_ocaml.ir.predefined import CELL, INVALID_ARGUMENT
from hflz_ocaml.ir.primitives import BITWISE, IDENTITIES, MAX_ARRAY_LENGTH, ORDERINGS, PRIMITIVES, RANDOM_LIMIT
from hflz_ocaml.ir.types import UNIT as UNIT_TYPE

_Args = Sequence[Value]
_CHARACTERS, _DIGITS = (0, 255), (1, 20)
_LOGICAL = {"logand": "land", "logor": "lor", "logxor": "lxor"}
_TESTS: dict[str, Callable[[Term, Term], Term]] = {
    **dict.fromkeys(["=", "==", "compares_equal"], eq),
    **dict.fromkeys(["<", "compares_less"], lt),
    "<=": le,
    ">": gt,
    ">=": ge,
}
_OPPOSITES = {"<>": "=", "!=": "=="}
_LAST_OPERAND = "fits unchanged_during assuming string_settled string_searched char_unchecked"
_LAST_OPERAND += " uchar_unchecked uchar_code"
_LENGTHS = ("string_length", "bytes_length", "list_length", "map_size", "map_cardinal")
_SIZED_BY = {
    **dict.fromkeys(["bytes_create", "bytes_make", "string_make_unchecked"], 0),
    **dict.fromkeys(["bytes_sub_string", "string_sub_unchecked"], 2),
    "string_shorten": 1,
}
"""The primitives that make a text, with the position of its length among their operands."""


class Operations(Machine):
    def __init__(self, survey: Survey, setting: Setting) -> None:
        super().__init__(survey, setting)
        self._orders = Orders(survey, self.symbols, self.views)
        self.floats = Floats(self.symbols, self.views, self.arithmetic)
        self._doubts: list[tuple[Term, Unknown, Value]] = []
        self._identities: list[Term] = []
        self.same_types: list[tuple[Value, Value]] = []

    def operate(self, node: Primitive, args: _Args) -> Value:
        name = node.name
        if name in _OPERATIONS:
            return _OPERATIONS[name](self, node, args)
        if (constant := answer(node)) is not None:
            return boolean(constant)
        kind, _, operation = name.partition("_")
        self.views.has_boxes |= kind in FIXED
        if kind in FIXED and operation not in ("parse", "of_float"):
            return self._on_fixed(node, operation, FIXED[kind].bits, [self.number(arg) for arg in args])
        return self._unknown_result(node, args)

    def _unknown_result(self, node: Primitive, args: _Args) -> Value:
        operation = PRIMITIVES[node.name]
        if operation.raises:
            self.check(self.symbols.flag(), node.at, operation.raises)
        if node.name in ("tie", "exactly", "ask"):
            self.lose(Block(None, args))
            self.let_client_run()
        return UNIT if operation.types[-1] is UNIT_TYPE else self.symbols.unknown(operation.types[-1])

    def number(self, value: Value) -> Term:
        """Of a value that is used as an integer."""
        if isinstance(value, Unknown) and self.views.trusts_uses:
            value.is_integer = True
        return self.views.integer(value)

    def numeral(self, constant: int) -> Term:
        self.views.has_boxes |= isinstance(constant, Fixed)
        return num(int(constant))

    # Integers

    def _arithmetic(self, node: Primitive, args: _Args) -> Value:
        left, right, is_exact = self.number(args[0]), self.number(args[1]), isinstance(node, core.Step)
        arithmetic = self.arithmetic
        match node.name:
            case "+" | "-":
                result = add([left, right]) if node.name == "+" else sub(left, right)
                return result if is_exact else arithmetic.rounded(result)
            case "*":
                return arithmetic.product(left, right) if is_exact else arithmetic.multiplied(left, right)
            case "/" | "mod":
                self._guard(not_(eq(right, ZERO)), node)
                return arithmetic.divided(left, right) if node.name == "/" else arithmetic.remainder(left, right)
            case "lsl":
                return arithmetic.shifted_left(left, right)
            case "lsr" | "asr":
                return arithmetic.shifted_right(left, right, node.name == "asr")
        return arithmetic.bitwise(node.name, left, right)

    def _guard(self, condition: Term, node: Primitive) -> None:
        operation = PRIMITIVES[node.name]
        assert operation.raises
        message = [Text(num(len(operation.message)), operation.message)] if operation.message else []
        self.check(condition, node.at, operation.raises, message)

    def _on_fixed(self, node: Primitive, name: str, bits: int, operands: Sequence[Term]) -> Value:
        arithmetic, left, right = self.arithmetic, operands[0], operands[-1]
        if name in _LOGICAL:
            result = arithmetic.bitwise(_LOGICAL[name], left, right)
            self.assume(within(result, limits(bits)))
            return result
        if name.endswith(("div", "rem")):
            self._guard(not_(eq(right, ZERO)), node)
        exact: dict[str, Callable[[], Term]] = {
            "of_integer": lambda: left,
            "add": lambda: add(operands),
            "sub": lambda: sub(left, right),
            "mul": lambda: arithmetic.product(left, right),
            "div": lambda: arithmetic.quotient(left, right),
            "rem": lambda: arithmetic.remainder(left, right),
            "shift_left": lambda: arithmetic.shifted_left(left, right, bits),
            "shift_right": lambda: arithmetic.shifted_right(left, right, True, bits),
            "shift_right_logical": lambda: arithmetic.shifted_right(left, right, False, bits),
        }
        return arithmetic.fitted(exact.get(name, self.symbols.fresh)(), bits)

    def _unboxed(self, node: Primitive, args: _Args) -> Value:
        self.views.has_boxes = True
        return self.arithmetic.fitted(self.number(args[0]))

    def _code(self, node: Primitive, args: _Args) -> Value:
        code = self.number(args[0])
        for base in linear((1, code))[0]:
            self.know(base, within(code, _CHARACTERS))
        return code

    def _some_int(self, node: Primitive, args: _Args) -> Value:
        self.assume(between(self.number(args[0]), result := self.symbols.fresh(), self.number(args[1])))
        return result

    def _draw(self, node: Primitive, args: _Args) -> Value:
        bound = self.number(args[0])
        if PRIMITIVES[node.name].raises:
            # The least bound that is too large is the greatest length that is not huge.
            self.log.limits.append((and_([eq(bound, num(RANDOM_LIMIT + 1)), self.state.path.term]), node.at))
            self._guard(within(bound, (1, RANDOM_LIMIT + (not self.setting.wraps))), node)
        self.assume(is_index(result := self.symbols.fresh(), bound))
        return result

    def _exceeds(self, node: Primitive, args: _Args) -> Value:
        """A proof for all arguments follows the exception too, which a handler may take or an invariant not survive."""
        is_too_large = gt(self.number(args[0]), self.number(args[1]))
        self.log.limits.append((and_([is_too_large, self.state.path.term]), node.at))
        return is_too_large if self.setting.wraps else FALSE

    # Comparisons

    def _comparison(self, node: Primitive, args: _Args) -> Value:
        result = self._compared(_OPPOSITES.get(node.name, node.name), args[0], args[1])
        if node.name in IDENTITIES and not any(map(_is_immediate, node.args, args)):
            self._identities.append(is_one_box := self.symbols.flag())
            result = and_([result, is_one_box])
        if node.name not in IDENTITIES:
            self.may_meet_functions(node.at, args)
        return not_(result) if node.name in _OPPOSITES else result

    def may_meet_functions(self, at: int, operands: _Args) -> None:
        """The failure of a structural comparison, if that is a site or a handler may take it."""
        is_site = at in self.survey.comparisons
        if (is_site or self.handlers) and not any(self.is_data(each, False) for each in operands):
            # An index that is its first operand has the same place and exception.
            sites, fails = ([Site(at, exception_name(INVALID_ARGUMENT))] if is_site else []), self.symbols.flag()
            self.throw(Block(INVALID_ARGUMENT, [self.symbols.unknown()]), sites, fails)
            self.assume(not_(fails))

    def is_data(self, value: Value, is_own: bool = True) -> bool:
        """Whether it surely holds no function that `is_own`, or else none at all, not even a library's."""
        if isinstance(value, Unknown):
            is_typed = bool(is_own and value.type and self.views.trusts_uses and holds_no_code(value.type))
            return value.is_integer or value.is_data or is_typed
        if isinstance(value, Choice):
            return self.views.is_integer(value) or all(self.is_data(each, is_own) for each in self.views.leaves(value))
        return isinstance(value, Term | Text) or (isinstance(value, Block) and not value.fields)

    def _compared(self, name: str, left: Value, right: Value) -> Term:
        views, test = self.views, _TESTS[name]
        if test is eq and any(isinstance(each, Term) and each.sort is BOOL for each in (left, right)):
            return eq(views.truth(left), views.truth(right))
        if views.is_integer(left) or views.is_integer(right):
            return test(self.number(left), self.number(right))
        if name != "==" and (self.floats.is_float(left) or self.floats.is_float(right)):
            return self.floats.compared(name, left, right)
        for one, other in ((left, right), (right, left)) if test is eq else ():
            if name == "==" and isinstance(one, Object) and _has_identity(one):
                return or_([and_([own, self._is_same(one, leaf)]) for leaf, own in views.leaves(other).items()])
            if isinstance(one, Block) and not one.fields:
                return views.has(other, one.constructor) if one.constructor else TRUE
            if isinstance(one, Text) and name != "==":
                return self.equal_texts(one, other)
            if isinstance(one, Object) and not one.constructor and views.length(one) is ZERO and name != "==":
                return eq(views.length(other), ZERO)
        if name != "==" and views.trusts_uses and (order := self._orders.of(left, right)):
            return order.answer(name)
        for one, other in ((left, right), (right, left)) if test is eq else ():
            if isinstance(one, Block) and one.constructor:
                return and_([views.has(other, one.constructor), self.symbols.flag()])
        if name == "==" and left is right and not isinstance(left, Unknown | Choice):
            return TRUE
        are_integers, otherwise = self.symbols.flag(), self.symbols.flag()
        for one in views.samples(left):
            if isinstance(one, Unknown):
                self._doubts += [(are_integers, one, other) for other in views.samples(right)]
        return ite(are_integers, test(views.integer(left), views.integer(right)), otherwise)

    def _is_same(self, record: Object, other: Value) -> Term:
        """So no callback raises a local exception that has not got out, since a `ref` is its identity."""
        return self.reader.same(record, other) if isinstance(other, Unknown | Object) else self.symbols.flag()

    def equal_texts(self, one: Text, other: Value) -> Term:
        if isinstance(other, Text) and one.literal is not None and other.literal is not None:
            return boolean(one.literal == other.literal)
        same_length = eq(one.length, self.views.length(other))
        return same_length if one.length is ZERO else and_([same_length, self.symbols.flag()])

    def settle_doubts(self) -> None:
        """Two values that were compared before anything showed their type may have turned out to be integers."""
        pairs = [*self.same_types, *[(one, other) for _, one, other in self._doubts]]
        while self.views.trusts_uses and (new := [pair for pair in pairs if self._is_half_known(*pair)]):
            for each in [each for pair in new for each in pair if isinstance(each, Unknown)]:
                each.is_integer = True
        for flag, one, _ in self._doubts if self.views.trusts_uses else ():
            self.symbols.note(flag, flag if one.is_integer else TRUE)
        for flag in () if self.views.has_boxes else self._identities:
            self.symbols.note(flag, flag)

    def _is_half_known(self, one: Value, other: Value) -> bool:
        pairs = (one, other), (other, one)
        return any(isinstance(a, Unknown) and not a.is_integer and self.views.is_integer(b) for a, b in pairs)

    # Failures

    def _assertion(self, node: Primitive, args: _Args) -> Value:
        self._guard(self.views.truth(args[0]), node)
        return UNIT

    def _failure(self, node: Primitive, args: _Args) -> Value:
        exception = PRIMITIVES[node.name].raises
        assert exception
        self.check(FALSE, node.at, exception, args)
        raise Ends

    def _raise(self, node: Primitive, args: _Args) -> Value:
        for leaf, condition in self.views.leaves(args[0]).items():
            name = exception_name(leaf.constructor) if isinstance(leaf, Block) and leaf.constructor else ""
            self.runs_unknown_values |= not name
            self.throw(leaf, [Site(node.at, name)] if node.name == "raise" else [], condition)
        raise Ends

    def _undefined(self, node: Primitive, args: _Args) -> Value:
        self.fail(Site(node.at, UNDEFINED))
        self.fail(Site(node.at, BROKEN))
        raise Ends

    def _end(self, node: Primitive, args: _Args) -> Value:
        if node.name == "exit":
            self.close(self.setting.stateful, is_boundary=True)
        if runs_at_exit(node):
            self.run_stored()
        raise Ends

    def _assume(self, node: Primitive, args: _Args) -> Value:
        self.assume(self.views.truth(args[0]))
        return UNIT

    # Texts and arrays

    def _index(self, node: Primitive, args: _Args) -> Term:
        index = self.number(args[1])
        if PRIMITIVES[node.name].raises:
            self._guard(is_index(index, self.views.length(args[0])), node)
        return index

    def _character(self, node: Primitive, args: _Args) -> Value:
        text, index = args[0], self._index(node, args)
        literal = text.literal if isinstance(text, Text) else None
        if literal and index.op == "const" and 0 <= index.data < len(literal):
            return num(literal[index.data])
        known = {} if isinstance(text, Term) or text is UNIT or node.name.startswith("bytes") else text.parts
        if (key := ("character", index, self.epoch if self.survey.shares_strings else 0)) not in known:
            known[key] = self.symbols.fresh((min(literal), max(literal)) if literal else _CHARACTERS)
        result: Term = known[key]
        return result

    def _formatted(self, node: Primitive, args: _Args) -> Value:
        is_decimal = isinstance(args[0], Text) and args[0].literal == b"%d"
        return Text(self.symbols.fresh(_DIGITS)) if is_decimal else self._unknown_result(node, args)

    def _set_byte(self, node: Primitive, args: _Args) -> Value:
        self._index(node, args)
        self.epoch += 1
        return UNIT

    def _change_bytes(self, node: Primitive, args: _Args) -> Value:
        self.epoch += 1
        return UNIT

    def _array_length(self, node: Primitive, args: _Args) -> Value:
        length = self.views.length(args[0])
        if length.op == "var":
            self.know(length, le(length, num(MAX_ARRAY_LENGTH)))
        return length

    def _array(self, node: Primitive, args: _Args) -> Value:
        is_literal = node.name == "array_literal"
        size = num(len(args)) if is_literal else self.number(args[0])
        contents = Bag(size, args if is_literal else args[1:])
        contents.listed = is_literal
        made = self.allocate(None, [contents], [CELLS])
        made.parts["length"] = size
        return made

    def _array_get(self, node: Primitive, args: _Args) -> Value:
        index = self._index(node, args)
        return self.cell(self.read(args[0], CELLS), index)

    def _array_set(self, node: Primitive, args: _Args) -> Value:
        index = self._index(node, args)
        contents = Bag(None, args[2:], [self.read(args[0], CELLS)])
        contents.key = index
        self.write(args[0], CELLS, contents)
        self.epoch += 1
        return UNIT

    def cell(self, contents: Value, index: Term) -> Value:
        """The index is in range."""
        exists, value = self.views.element(contents, index)
        for flag in free_variables(exists):
            if flag.name.endswith("/exists"):
                self.know(flag, exists)
        return value


def _has_identity(record: Object) -> bool:
    """The library's own may be laid out in another way: `lazy 1` is the number itself."""
    own = record.constructor
    return bool(own and own.is_mutable and (own is CELL or own.declaration.at is not None))


def _is_immediate(node: core.Expression, value: Value) -> bool:
    """Whether `==` on it is surely `=`."""
    if isinstance(value, Unknown):
        return value.type is not None and value.type.name in ("int", "char")
    if isinstance(node, core.Constant):
        return not isinstance(node.value, Fixed)
    return isinstance(value, Block) and not value.fields


_Operation = Callable[[Operations, Primitive, _Args], Value]
_OPERATIONS: dict[str, _Operation] = {
    **dict.fromkeys(["+", "-", "*", "/", "mod", *BITWISE], Operations._arithmetic),
    **dict.fromkeys([*ORDERINGS, *IDENTITIES], Operations._comparison),
    **dict.fromkeys(_LAST_OPERAND.split(), lambda self, node, args: args[-1]),
    **dict.fromkeys(_LENGTHS, lambda self, node, args: self.views.length(args[0])),
    **dict.fromkeys(_SIZED_BY, lambda self, node, args: Text(self.number(args[_SIZED_BY[node.name]]))),
    **dict.fromkeys(["^", "string_extend"], lambda self, node, args: Text(add(map(self.views.length, args)))),
    **dict.fromkeys(["string_get", "string_get_unchecked", "bytes_get", "bytes_get_unchecked"], Operations._character),
    **dict.fromkeys(["bytes_set", "bytes_set_unchecked"], Operations._set_byte),
    **dict.fromkeys(["bytes_fill", "bytes_blit", "bytes_blit_string"], Operations._change_bytes),
    **dict.fromkeys(["array_literal", "array_make"], Operations._array),
    **dict.fromkeys(["array_get", "array_get_unchecked"], Operations._array_get),
    **dict.fromkeys(["array_set", "array_set_unchecked"], Operations._array_set),
    **dict.fromkeys(["assert false", "failwith", "invalid_arg"], Operations._failure),
    **dict.fromkeys(["raise", "failed"], Operations._raise),
    **dict.fromkeys(["exit", "unreachable"], Operations._end),
    **dict.fromkeys(["Random.int", "draw"], Operations._draw),
    **dict.fromkeys(["string_of_array", "bytes_peek"], lambda self, node, args: Text(self.views.length(args[0]))),
    **dict.fromkeys(ON_FLOATS, lambda self, node, args: self.floats.operate(node.name, args)),
    "read_only": lambda self, node, args: self.symbols.unknown(),  # Each use of `Sys.interactive` has a copy.
    "format": Operations._formatted,
    "int_of_fixed": Operations._unboxed,
    "hash": lambda self, node, args: self.symbols.fresh((0, (1 << 30) - 1)),
    "array_length": Operations._array_length,
    "char_code": Operations._code,
    "some_int": Operations._some_int,
    "exceeds": Operations._exceeds,
    "assert": Operations._assertion,
    "undefined": Operations._undefined,
    "assume": Operations._assume,
}
