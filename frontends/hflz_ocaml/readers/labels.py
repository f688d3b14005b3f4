"""Labelled and optional arguments: which parameter each one is for, and the same call with plain arguments."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hflz_ocaml.ir.core import (
    Apply,
    Binder,
    Components,
    Construct,
    Expression,
    Function,
    If,
    LibraryFunction,
    Named,
    ProgramError,
    Tuple,
    Use,
    bind,
    temporary,
)
from hflz_ocaml.ir.platforms import since
from hflz_ocaml.ir.predefined import NONE, OPTION, SOME
from hflz_ocaml.ir.purity import works
from hflz_ocaml.ir.types import Type, arrows, function_type, show, unify

_LEFTWARDS = 502
"""From this version on, a call that leaves gaps evaluates all its arguments at once, and the last ones first."""


class Slot(NamedTuple):
    """A parameter. Without an `argument` it is left for a later call."""

    label: str
    type: Type
    argument: Expression | None


def _is_optional(label: str) -> bool:
    return label.startswith("?")


def assign(call: Apply, whole: Type, fresh: Callable[[], Type]) -> tuple[list[Slot], Type]:
    """The parameters up to the last one that gets an argument, and the type of the rest."""
    waiting = list(zip(call.labels or [""] * len(call.args), call.args, strict=True))[::-1]
    in_order = not any(call.labels) and _takes_exactly(whole, len(waiting))
    slots, rest = list[Slot](), whole
    while waiting:
        label, argument = waiting[-1]
        if not rest.resolved().name:
            unify(rest, function_type([OPTION.of(fresh()) if _is_optional(label) else fresh()], fresh(), [label]))
        if (arrow := rest.resolved()).name != "->":
            problem = "it is applied to too many arguments" if slots else "it is not a function"
            if label:
                raise ProgramError(argument.at, f"a function of type {show(whole)[0]} takes no argument {label}")
            raise ProgramError(call.function.at, f"this expression has type {show(whole)[0]}; {problem}")
        name = "" if in_order and not _is_optional(arrow.label) else arrow.label[1:]
        position = next((i for i in reversed(range(len(waiting))) if waiting[i][0][1:] == name), None)
        given: Expression | None = None
        if position is not None:
            label, given = waiting.pop(position)
            if _is_optional(arrow.label) and not _is_optional(label):
                given = Construct(given.at, [given], SOME)
        elif _is_optional(arrow.label) and any(not label for label, _ in waiting):
            given = Construct(call.at, (), NONE)
        slots.append(Slot(arrow.label, arrow.args[0], given))
        rest = arrow.args[1]
    return slots, rest


def _takes_exactly(function: Type, count: int) -> bool:
    """A call that is certainly complete may leave out all labels."""
    taken = arrows(function, 4 * count + 16)
    required = [arrow for arrow in taken if not _is_optional(arrow.label)]
    return len(required) == count and bool(taken[-1].args[1].resolved().name)


def make_plain(call: Apply, args: Sequence[Expression | None], labels: Sequence[str]) -> None:
    call.labels, call.args = (), [arg for arg in args if arg]
    if len(call.args) < len(args):
        result = temporary(call.at)
        call.args = [_partial(call.at, call.function, args, labels)]
        call.function = LibraryFunction(call.at, [Named(result)], Use(call.at, result))


def _partial(at: int, function: Expression, args: Sequence[Expression | None], labels: Sequence[str]) -> Expression:
    """A call with gaps. Where the versions differ, each evaluates the same suspended operands in its own way."""
    gap = args.index(None)
    working = [index for index, arg in enumerate(args) if arg and works(arg)]
    calls = not all(map(_is_optional, labels[:gap]))
    early, late = [index for index in working if index < gap], [index for index in working if index > gap]
    if (calls or not early) and len(late) + (calls or works(function)) < 2:
        return _closure(at, function, args, labels, leftwards=False)
    head, thunks = temporary(at), [temporary(at) if arg else None for arg in args]

    def forced(thunk: Binder) -> Expression:
        return Apply(at, Use(at, thunk), [Tuple(at, ())])

    ways = [
        _closure(at, forced(head), [forced(each) if each else None for each in thunks], labels, way)
        for way in (True, False)
    ]
    result: Expression = If(at, since(at, _LEFTWARDS), *ways)
    for thunk, value in zip([head, *thunks], [function, *args], strict=True):
        if thunk and value:
            result = bind(thunk, Function(at, [Components(at, ())], value), result)
    return result


def _closure(
    at: int, function: Expression, args: Sequence[Expression | None], labels: Sequence[str], leftwards: bool
) -> Expression:
    """As OCaml does it: apply what precedes the first gap, evaluate the rest, and wait for the gap.

    Optional arguments alone are not applied yet. Unless the order is `leftwards`, they are not evaluated yet either.
    """
    gap = next((i for i, arg in enumerate(args) if not arg), len(args))
    leading = [arg for arg in args[:gap] if arg]
    if gap == len(args):
        return Apply(at, function, leading)
    if not all(map(_is_optional, labels[:gap])):
        return _closure(at, Apply(at, function, leading), args[gap:], labels[gap:], leftwards)
    head, missing = temporary(at), temporary(at)
    values: list[tuple[Binder, Expression]] = [(head, function)]
    names = list(args)
    names[gap] = Use(at, missing)
    for index in [*reversed(range(gap)), *range(gap, len(args))] if leftwards else range(len(args)):
        if (arg := args[index]) and (leftwards or index > gap or not works(arg)):
            values.append((temporary(at), arg))
            names[index] = Use(at, values[-1][0])
    result: Expression = Function(at, [Named(missing)], _closure(at, Use(at, head), names, labels, leftwards))
    for binder, value in values if leftwards else reversed(values):
        result = bind(binder, value, result)
    return result


def without_optionals(function: Expression, type: Type) -> tuple[Expression, Type]:
    """The function with `None` for its leading optional parameters, and its type then."""
    at, absent = function.at, list[Expression]()
    while _is_optional((type := type.resolved()).label):
        absent.append(Construct(at, (), NONE))
        type = type.args[1]
    if not absent:
        return function, type
    head, param = temporary(at), temporary(at)
    return bind(head, function, Function(at, [Named(param)], Apply(at, Use(at, head), [*absent, Use(at, param)]))), type
