"""Following a route to a mutable value of the top level, and writing it as OCaml."""

from collections.abc import Callable, Sequence

from hflz_ocaml.ir import core
from hflz_ocaml.ir.predefined import CONS, EXCEPTIONS, NONE, REF
from hflz_ocaml.ir.types import BOOL, CHAR, INT, STRING, Constructor, Type
from hflz_ocaml.lowering.sharing import Call, Part, Route
from hflz_ocaml.running.values import (
    CHARS,
    FIRST_ARGUMENT,
    UNIT,
    Closure,
    Frame,
    OutOfFuel,
    Raised,
    Routine,
    Value,
    string,
)

_EXIT = Constructor("Exit", EXCEPTIONS)
_PLAIN = {INT: (0, "0"), BOOL: (False, "false"), CHAR: (CHARS[97], "'a'"), STRING: (string(b""), '""')}


def _plain(arrow: Type) -> tuple[Value, str]:
    return ((NONE,), "None") if arrow.label.startswith("?") else _PLAIN.get(arrow.args[0].resolved(), (UNIT, "()"))


def follow(route: Route, value: Value, apply: Callable[[Value, list[Value]], Value]) -> Value:
    """`value` is that of the route's variable. Raises `OutOfFuel` if the route leads nowhere."""
    for step in route.steps:
        if isinstance(step, Call):
            value = _call(step, value, apply)
        elif step.position + 1 < len(value) and (not step.constructor or step.constructor.shared is value[0]):
            value = value[step.position + 1]
        else:
            raise OutOfFuel
    return value


def _call(call: Call, function: Value, apply: Callable[[Value, list[Value]], Value]) -> Value:
    args, found = [_plain(arrow)[0] for arrow in call.arrows], []

    def keep(frame: Frame) -> Value:
        found.append(frame[FIRST_ARGUMENT + call.taken])
        raise Raised(0, (_EXIT,))

    if call.callback is not None:
        routine = Routine(core.Function(0, (), core.Tuple(0, ())), None, call.taken + 1, 1)
        routine.body = keep
        args[call.callback] = Closure([[], routine], routine.arity, [])
    try:
        result = apply(function, args)
        found += [result] if call.callback is None else []
    except Raised:
        pass
    if not found:
        raise OutOfFuel
    return found[-1]


def text(route: Route) -> str:
    return written(route.name, route.steps)


def written(start: str, steps: Sequence[Part | Call]) -> str:
    """An expression that needs no parentheses."""
    for step in steps:
        start = _call_text(step, start) if isinstance(step, Call) else _part_text(step, start)
    return start


def _call_text(call: Call, function: str) -> str:
    args = [_plain(arrow)[1] for arrow in call.arrows]
    if call.callback is not None:
        args[call.callback] = f"(fun {'_ ' * call.taken}x -> found' := Some x; raise Exit)"
    labelled = [f"{arrow.label}:{arg}" if arrow.label else arg for arrow, arg in zip(call.arrows, args, strict=True)]
    applied = f"({function} {' '.join(labelled)})"
    if call.callback is None:
        return applied
    return f"(let found' = ref None in (try ignore {applied} with _ -> ()); Option.get !found')"


def _part_text(part: Part, whole: str) -> str:
    constructor, declaration = part.constructor, part.within.declaration
    if part.within.name == "array" and not declaration:
        return f"{whole}.(0)"
    if declaration is REF:
        return f"(!({whole}))"
    if constructor and not constructor.name:
        return f"{whole}.{constructor.prefix}{constructor.fields[part.position].name}"
    size = len(constructor.fields if constructor else part.within.args)
    items = ["x" if i == part.position else "_" for i in range(size)]
    if constructor is None:
        return f"(let {', '.join(items)} = {whole} in x)"
    pattern = (
        " :: ".join(items) if constructor is CONS else f"{constructor.prefix}{constructor.name} ({', '.join(items)})"
    )
    return f"(match {whole} with {pattern} -> x | _ -> assert false)"
