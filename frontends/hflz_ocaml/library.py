"""The primitives of the core language, and the part of the standard library that is written with them."""

import re
from collections.abc import Callable, Sequence

from hflz_ocaml.core import (
    Apply,
    Binder,
    Case,
    Components,
    Constant,
    Expression,
    Function,
    If,
    Match,
    Named,
    Pattern,
    Primitive,
    ProgramError,
    Tuple,
    Use,
    Wildcard,
    let,
    may_fail,
    patterns,
    unsupported,
)
from hflz_ocaml.types import BOOL, INT, STRING, UNIT, Type

ORDERINGS = ("=", "<>", "<", "<=", ">", ">=")
IDENTITIES = ("==", "!=")
ENTRY, INT_ARGUMENT, BOOL_ARGUMENT = "entry", "int argument", "bool argument"

CHOICES: dict[str, Sequence[Type]] = {
    "read_int ()": [INT],
    "Random.int 0": [INT],
    "Random.int": [INT, INT],
    "Random.bool ()": [BOOL],
    ENTRY: [INT, INT],
    INT_ARGUMENT: [INT],
    BOOL_ARGUMENT: [BOOL],
}
"""The primitives whose result comes from outside. If there is an operand `n`, the result is one of 0 to n-1."""

PRIMITIVES: dict[str, Sequence[Type | None]] = {
    **dict.fromkeys(["+", "-", "*", "/", "mod"], (INT, INT, INT)),
    **dict.fromkeys([*ORDERINGS, *IDENTITIES], (None, None, BOOL)),
    "assert": [BOOL, UNIT],
    "assert false": [None],
    "failwith": [STRING, None],
    "invalid_arg": [STRING, None],
    **CHOICES,
}
"""The types of the operands and then of the result. `None` is `'a`."""

PURE = frozenset(["+", "-", "*", *ORDERINGS, *IDENTITIES])
"""The primitives that neither fail nor choose."""

Expansion = Callable[[int, Sequence[Expression]], Expression]
Builtin = tuple[int, Expansion]
"""An arity, and what a call with that many arguments at some place stands for."""


def fails_or_chooses(expression: Expression) -> bool:
    """Whether this node alone may do so, whatever its parts and callees do."""
    if isinstance(expression, Primitive):
        return expression.name not in PURE
    if isinstance(expression, Match):
        last = expression.cases[-1]
        return last.guard is not None or may_fail(last.pattern)
    return any(may_fail(pattern) for pattern in patterns(expression))


class LibraryFunction(Function):
    """A library function that stands as a value, or lacks arguments."""

    def __init__(self, at: int, name: str, params: Sequence[Pattern], body: Expression) -> None:
        super().__init__(at, params, body)
        self.name = name


def _primitive(name: str) -> Builtin:
    return len(PRIMITIVES[name]) - 1, lambda at, args: Primitive(at, name, args)


def _discarding(types: Sequence[Type], result: Callable[[int], Expression] = lambda at: Tuple(at, ())) -> Builtin:
    def expand(at: int, args: Sequence[Expression]) -> Expression:
        for arg, type in zip(args, types, strict=True):
            arg.declared += (type,)
        return Match(at, Tuple(at, args), [Case(Wildcard(at), result(at))])

    return len(types), expand


def _sharing(arity: int, body: Callable[..., Expression]) -> Builtin:
    """Evaluate the arguments once. `body` gets the place, and for each argument a maker of uses."""

    def maker(binder: Binder) -> Callable[[], Expression]:
        return lambda: Use(binder.at, binder)

    def expand(at: int, args: Sequence[Expression]) -> Expression:
        names = [Binder(arg.at, "x") for arg in args]
        pattern = Components(at, [Named(name) for name in names])
        return Match(at, Tuple(at, args), [Case(pattern, body(at, *map(maker, names)))])

    return arity, expand


def _selecting(test: str) -> Builtin:
    return _sharing(2, lambda at, a, b: If(at, Primitive(at, test, [a(), b()]), a(), b()))


def _projection(position: int) -> Builtin:
    def expand(at: int, args: Sequence[Expression]) -> Expression:
        name = Binder(at, "x")
        items: list[Pattern] = [Named(name) if i == position else Wildcard(at) for i in range(2)]
        return Match(at, args[0], [Case(Components(args[0].at, items), Use(at, name))])

    return 1, expand


def _negated(at: int, operand: Expression) -> Expression:
    return Primitive(at, "-", [Constant(at, 0), operand])


def _absolute(at: int, x: Callable[[], Expression]) -> Expression:
    return If(at, Primitive(at, "<=", [Constant(at, 0), x()]), x(), _negated(at, x()))


def _compare(at: int, a: Callable[[], Expression], b: Callable[[], Expression]) -> Expression:
    otherwise = If(at, Primitive(at, "=", [a(), b()]), Constant(at, 0), Constant(at, 1))
    return If(at, Primitive(at, "<", [a(), b()]), Constant(at, -1), otherwise)


def _short_circuit(decisive: bool) -> Builtin:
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


def _some_string(at: int) -> Expression:
    return Constant(at, '"..."')


_SHORT_CIRCUITS = {"&&": False, "&": False, "||": True, "or": True}

_BUILTINS: dict[str, Builtin] = {
    **{name: _primitive(name) for name in [*PURE, "/", "mod", "failwith", "invalid_arg"]},
    **{name: _short_circuit(decisive) for name, decisive in _SHORT_CIRCUITS.items()},
    "not": (1, lambda at, args: If(at, args[0], Constant(at, False), Constant(at, True))),
    "~-": (1, lambda at, args: _negated(at, args[0])),
    "~+": (1, lambda at, args: Primitive(at, "+", [args[0], Constant(at, 0)])),
    "succ": (1, lambda at, args: Primitive(at, "+", [args[0], Constant(at, 1)])),
    "pred": (1, lambda at, args: Primitive(at, "-", [args[0], Constant(at, 1)])),
    "abs": _sharing(1, _absolute),
    "min": _selecting("<="),
    "max": _selecting(">="),
    "compare": _sharing(2, _compare),
    "fst": _projection(0),
    "snd": _projection(1),
    "ignore": (1, lambda at, args: Match(at, args[0], [Case(Wildcard(at), Tuple(at, ()))])),
    "|>": (2, lambda at, args: Apply(at, args[1], [args[0]])),
    "@@": (2, lambda at, args: Apply(at, args[0], [args[1]])),
    "read_int": _discarding([UNIT], lambda at: Primitive(at, "read_int ()")),
    "Random.int": (1, _random_int),
    "Random.bool": _discarding([UNIT], lambda at: Primitive(at, "Random.bool ()")),
    **dict.fromkeys(["Random.self_init", "print_newline", "prerr_newline"], _discarding([UNIT])),
    **dict.fromkeys(["print_int", "prerr_int"], _discarding([INT])),
    **dict.fromkeys(["print_string", "print_endline", "prerr_string", "prerr_endline"], _discarding([STRING])),
    "string_of_int": _discarding([INT], _some_string),
    "string_of_bool": _discarding([BOOL], _some_string),
    "^": _discarding([STRING, STRING], _some_string),
}

_REST_OF_STDLIB = r"""(?x)
    raise(_notrace)? | exit | at_exit | ref | ! | := | incr | decr | @ | \^\^ | (max|min)_(int|float) | __[A-Z_]+__
  | land | lor | lxor | lnot | lsl | lsr | asr | [-+*/]\. | ~[-+]\. | \*\* | float | truncate | sqrt | exp | expm1
  | log(10|1p|2)? | a?(cos|sin|tan)h? | atan2 | hypot | ceil | floor | copysign | frexp | ldexp | modf | nan
  | (neg_)?infinity | (abs|mod|epsilon|classify)_float | (int|float|bool|char|string|format)_of_[a-z_]+
  | (print|prerr)_(char|bytes|float) | read_(line|float)(_opt)? | read_int_opt | std(in|out|err) | flush(_all)?
  | (open|close|seek|pos)_(in|out)\w* | (really_)?(in|out)put(_\w+)? | (in|out)_channel_length | \w+\..*
"""
_FORMATTERS = ("Printf.printf", "Printf.eprintf")
_CONVERSIONS = {**dict.fromkeys("dixXou", INT), **dict.fromkeys("bB", BOOL), **dict.fromkeys("sS", STRING)}


def require(at: int, name: str) -> None:
    """Raise an error unless `name` is a library function that `call` knows."""
    if name not in _BUILTINS and name not in _FORMATTERS:
        if re.fullmatch(_REST_OF_STDLIB, name):
            raise unsupported(at, f"the library value `{name}`")
        raise ProgramError(at, f"unbound value `{name}`")


def call(at: int, name: str, args: Sequence[Expression]) -> Expression:
    """A library function with any number of arguments."""
    arity, expand = _printf(at, args) if name in _FORMATTERS else _BUILTINS[name]
    if len(args) >= arity:
        head, args = expand(at, args[:arity]), args[arity:]
    else:
        names = [Binder(at, "x") for _ in range(arity)]
        body = expand(at, [Use(at, each) for each in names])
        head = LibraryFunction(at, name, [Named(each) for each in names], body)
    return Apply(at, head, args) if args else head


def apply(at: int, function: Expression, args: Sequence[Expression]) -> Expression:
    """A call of something other than a name. An annotation around `( && )` does not make it strict."""
    if isinstance(function, LibraryFunction) and function.name in _SHORT_CIRCUITS and len(args) > 1:
        return let(Wildcard(at), function, call(at, function.name, args))
    return Apply(at, function, args)


def _printf(at: int, args: Sequence[Expression]) -> Builtin:
    if not args or not isinstance(args[0], Constant) or not isinstance(args[0].value, str):
        raise unsupported(at, "printing with a format that is not a string literal")
    types = [STRING]
    for found in re.finditer(r"%[-+ #0-9]*(.)", args[0].value, re.DOTALL):
        if found[1] in _CONVERSIONS:
            types.append(_CONVERSIONS[found[1]])
        elif found[1] not in "%!":
            raise unsupported(args[0].at, f"the conversion `{found[0]}`")
    return _discarding(types)
