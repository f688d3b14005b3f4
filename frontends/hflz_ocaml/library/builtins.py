"""The library functions that expand to the core language at once, and so cost an easy program no reading."""

from collections.abc import Callable, Sequence
from functools import partial
from sys import float_info
from typing import TYPE_CHECKING

from hflz_ocaml.ir.core import (
    Apply,
    Binder,
    Case,
    Compared,
    Components,
    Constant,
    Construct,
    Expression,
    Get,
    If,
    LibraryFunction,
    Match,
    Named,
    Pattern,
    Primitive,
    Set,
    Tuple,
    Use,
    Wildcard,
    at_field,
    let,
    temporary,
)
from hflz_ocaml.ir.predefined import CELL, FORMAT_RECORD
from hflz_ocaml.ir.primitives import BITWISE, IDENTITIES, MAX_INT, MIN_INT, ORDERINGS, PRIMITIVES, TOTAL
from hflz_ocaml.ir.types import BOOL, FLOAT, INT, STRING, UNIT, Type

if TYPE_CHECKING:
    from hflz_ocaml.library.format_calls import Model

_Expansion = Callable[[int, Sequence[Expression]], Expression]
_Builtin = tuple[int, _Expansion]
"""An arity, and what a call with that many arguments at some place stands for."""


class _ShortCircuit(LibraryFunction):
    """`( && )` or `( || )` as a value."""

    name: str


def _primitive(name: str) -> _Builtin:
    return len(PRIMITIVES[name].types) - 1, lambda at, args: Primitive(at, name, args)


def _constant(value: float) -> _Builtin:
    return 0, lambda at, args: Constant(at, value)


def _discarding(types: Sequence[Type], result: Callable[[int], Expression] = lambda at: Tuple(at, ())) -> _Builtin:
    return len(types), lambda at, args: Match(at, Tuple(at, _annotated(args, types)), [Case(Wildcard(at), result(at))])


def _annotated(args: Sequence[Expression], types: Sequence[Type]) -> Sequence[Expression]:
    for arg, type in zip(args, types, strict=True):
        arg.declared += (type,)
    return args


def _sharing(arity: int, body: Callable[..., Expression], operands: type[Tuple] = Tuple) -> _Builtin:
    """Evaluate the arguments once. `body` gets the place, and for each argument a maker of uses."""

    def maker(binder: Binder) -> Callable[[], Expression]:
        return lambda: Use(binder.at, binder)

    def expand(at: int, args: Sequence[Expression]) -> Expression:
        names = [temporary(arg.at) for arg in args]
        pattern = Components(at, [Named(name) for name in names])
        return Match(at, operands(at, args), [Case(pattern, body(at, *map(maker, names)))])

    return arity, expand


def _selecting(test: str) -> _Builtin:
    return _sharing(2, lambda at, a, b: If(at, Primitive(at, test, [a(), b()]), a(), b()))


def _projection(position: int) -> _Builtin:
    def expand(at: int, args: Sequence[Expression]) -> Expression:
        name = temporary(at)
        items: list[Pattern] = [Named(name) if i == position else Wildcard(at) for i in range(2)]
        return Match(at, args[0], [Case(Components(args[0].at, items), Use(at, name))])

    return 1, expand


def _format_field(name: str) -> _Builtin:
    return 1, lambda at, args: at_field(Get(at, args[0]), FORMAT_RECORD, FORMAT_RECORD.positions[name])


def _negated(at: int, operand: Expression) -> Expression:
    return Primitive(at, "-", [Constant(at, 0), operand])


def _absolute(at: int, x: Callable[[], Expression]) -> Expression:
    return If(at, Primitive(at, "<=", [Constant(at, 0), x()]), x(), _negated(at, x()))


def _compare(at: int, a: Callable[[], Expression], b: Callable[[], Expression]) -> Expression:
    otherwise = If(at, Primitive(at, "compares_equal", [a(), b()]), Constant(at, 0), Constant(at, 1))
    return If(at, Primitive(at, "compares_less", [a(), b()]), Constant(at, -1), otherwise)


def _short_circuit(decisive: bool) -> _Builtin:
    def expand(at: int, args: Sequence[Expression]) -> Expression:
        left, right = args
        right.declared += (BOOL,)
        return If(at, left, Constant(at, True), right) if decisive else If(at, left, right, Constant(at, False))

    return 2, expand


def _random_int(at: int, args: Sequence[Expression]) -> Expression:
    bound = args[0]
    if isinstance(bound, Constant) and type(bound.value) is int and bound.value == 0:
        return Primitive(at, "Random.int 0")
    return Primitive(at, "Random.int", args)


_SHORT_CIRCUITS = {"&&": False, "&": False, "||": True, "or": True}
_OVERFLOWING = ("+", "-", "*", "/", "lsl", "~-", "succ", "pred", "abs")
_AS_THEY_ARE = "+ - * / mod ^ failwith invalid_arg raise exit"
_AS_IN_FLOAT = "sqrt exp expm1 log log10 log1p ceil floor sin cos tan asin acos atan atan2 hypot sinh cosh tanh"
_ON_FLOATS = {
    **{name: name for name in [*_AS_IN_FLOAT.split(), "asinh", "acosh", "atanh", "ldexp"]},
    "+.": "add",
    "-.": "sub",
    "*.": "mul",
    "/.": "div",
    "**": "pow",
    "~-.": "neg",
    "abs_float": "abs",
    "mod_float": "rem",
    "copysign": "copy_sign",
    "int_of_float": "to_int",
    "truncate": "to_int",
}
_CONSTANTS = {
    "max_int": MAX_INT,
    "min_int": MIN_INT,
    "nan": float("nan"),
    "infinity": float("inf"),
    "neg_infinity": float("-inf"),
    "max_float": float_info.max,
    "min_float": float_info.min,
    "epsilon_float": float_info.epsilon,
}

_BUILTINS: dict[str, _Builtin] = {
    **{
        name: _primitive(name)
        for name in [*_AS_THEY_ARE.split(), *BITWISE, *ORDERINGS, *IDENTITIES]
        if name not in TOTAL
    },
    **{name: _primitive(f"float_{operation}") for name, operation in _ON_FLOATS.items()},
    **{name: _constant(value) for name, value in _CONSTANTS.items()},
    **{f"Primitive.{name}": _primitive(name) for name in PRIMITIVES},
    **{name: _short_circuit(decisive) for name, decisive in _SHORT_CIRCUITS.items()},
    "not": (1, lambda at, args: If(at, args[0], Constant(at, False), Constant(at, True))),
    "~-": (1, lambda at, args: _negated(at, args[0])),
    "~+": (1, lambda at, args: Primitive(at, "+", [args[0], Constant(at, 0)])),
    "succ": (1, lambda at, args: Primitive(at, "+", [args[0], Constant(at, 1)])),
    "pred": (1, lambda at, args: Primitive(at, "-", [args[0], Constant(at, 1)])),
    "abs": _sharing(1, _absolute),
    "min": _selecting("<="),
    "max": _selecting(">="),
    "compare": _sharing(2, _compare, Compared),
    "fst": _projection(0),
    "snd": _projection(1),
    "ignore": (1, lambda at, args: Match(at, args[0], [Case(Wildcard(at), Tuple(at, ()))])),
    "|>": (2, lambda at, args: Apply(at, args[1], [args[0]])),
    "@@": (2, lambda at, args: Apply(at, args[0], [args[1]])),
    "read_int": _discarding([UNIT], lambda at: Primitive(at, "read_int ()")),
    "Random.int": (1, _random_int),
    "Random.bool": _discarding([UNIT], lambda at: Primitive(at, "Random.bool ()")),
    **dict.fromkeys(["print_newline", "prerr_newline"], _discarding([UNIT])),
    **dict.fromkeys(["print_int", "prerr_int"], _discarding([INT])),
    **dict.fromkeys(["print_string", "print_endline", "prerr_string", "prerr_endline"], _discarding([STRING])),
    "Primitive.same": (1, lambda at, args: args[0]),
    "~+.": (1, lambda at, args: _annotated(args, [FLOAT])[0]),
    "Primitive.make_format": (4, lambda at, args: Construct(at, args, FORMAT_RECORD)),
    **{f"Primitive.{each.name}": _format_field(each.name) for each in FORMAT_RECORD.fields},
    "ref": (1, lambda at, args: Construct(at, args, CELL)),
    "!": (1, lambda at, args: at_field(Get(at, args[0]), CELL, 0)),
    ":=": (2, lambda at, args: at_field(Set(at, args[0], args[1]), CELL, 0)),
}

FORMATTERS = (
    *[f"Printf.{name}" for name in ("printf", "eprintf", "fprintf", "sprintf", "ksprintf")],
    *[f"Format.{name}" for name in ("printf", "eprintf", "fprintf", "sprintf", "asprintf")],
    "Scanf.scanf",
)
"""These also have a model, for the calls that `format_calls.py` does not expand."""

NAMES = (*_BUILTINS, *FORMATTERS)


def call(at: int, name: str, args: Sequence[Expression], checked: bool, model: "Model | None" = None) -> Expression:
    """A function of `NAMES` with any number of arguments. If `checked`, its arithmetic must not overflow."""
    args = list(args)
    if not (builtin := _formatter(name, args, model) if model and name in FORMATTERS else _BUILTINS.get(name)):
        assert model
        return apply(at, model(name.rpartition(".")[2], at), args, ())
    arity, expand = builtin
    missing = [temporary(at) for _ in range(arity)] if len(args) < arity else []
    head = expand(at, [Use(at, each) for each in missing] or args[:arity])
    if checked and name in _OVERFLOWING:
        head = Primitive(at, "fits", [head])
    if not missing:
        args = args[arity:]
    elif name in _SHORT_CIRCUITS:
        head = _ShortCircuit(at, [Named(each) for each in missing], head)
        head.name = name
    else:
        head = LibraryFunction(at, [Named(each) for each in missing], head)
    return Apply(at, head, args) if args else head


def apply(at: int, function: Expression, args: Sequence[Expression], labels: Sequence[str]) -> Expression:
    """A call of something other than a builtin. An annotation around `( && )` does not make it strict."""
    if isinstance(function, _ShortCircuit) and len(args) > 1 and not any(labels):
        return let(Wildcard(at), function, call(at, function.name, args, checked=False))
    return Apply(at, function, args, labels) if args else function


def _formatter(name: str, args: list[Expression], model: "Model") -> _Builtin | None:
    from hflz_ocaml.library.format_calls import expansion

    if not (found := expansion(name, args, model)):
        return None
    types, body = found
    if body is None:
        return _discarding(types)
    arity, expand = _sharing(len(types), body)

    def as_call(at: int, args: Sequence[Expression]) -> Expression:
        """This shows which functions of the program it is given to call."""
        names = [temporary(at) for _ in args]
        function = LibraryFunction(
            at, [Named(each) for each in names], body(at, *[partial(Use, at, each) for each in names])
        )
        return Apply(at, function, args)

    calls = name in ("Scanf.scanf", "Format.fprintf", "Printf.ksprintf")
    return arity, lambda at, args: (as_call if calls else expand)(at, _annotated(args, types))
