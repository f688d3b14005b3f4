"""Match the patterns of parameters and of `let` when OCaml does, where they can fail or read something mutable.

Before OCaml 5.2, `f` in `let f (Some x) y = ...` matches its first argument at once. Since then it waits for `y`:

    fun a -> let go () = match a with Some x -> fun y -> ... in if since 5.2 then fun y -> go () y else go ()

Types tell which patterns matter, so this follows inference.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from hflz_ocaml.ir.core import (
    Apply,
    Binder,
    Case,
    Cells,
    Components,
    Constant,
    Constructed,
    Definition,
    Expression,
    Function,
    If,
    Interval,
    Let,
    Match,
    Named,
    Opaque,
    Pattern,
    Sealed,
    Staged,
    Tuple,
    Unpacking,
    Use,
    Wildcard,
    bind,
    plain_variable,
    subpatterns,
    temporary,
)
from hflz_ocaml.ir.platforms import since
from hflz_ocaml.ir.purity import works

SYNTACTIC_ARITY = 502
"""From this version on, a function does nothing until it has all the parameters that are written together."""


def time_patterns(nodes: Sequence[Expression]) -> bool:
    """`nodes` are all those of a typed program. Returns whether it has changed."""
    staged = [node for node in nodes if isinstance(node, Staged) and (not node.pattern or _is_active(node.pattern))]
    complete = _always_complete(nodes) if staged else set()
    delayed = [function for function in staged if function not in complete]
    for function in delayed:
        _delay(function)
    lets = [node.definition for node in nodes if isinstance(node, Let) and isinstance(node.definition, Unpacking)]
    return any([*map(_unpack, lets), *delayed])


def _is_active(pattern: Pattern) -> bool:
    """Whether it may fail, or reads something mutable."""
    for part in subpatterns(pattern):
        if isinstance(part, Constant | Interval | Cells):
            return True
        if isinstance(part, Constructed):
            read = zip(part.constructor.fields, part.items, strict=True)
            if len(part.constructor.declaration.constructors) != 1:
                return True
            if any(field.mutable and not isinstance(item, Wildcard) for field, item in read):
                return True
    return False


def _always_complete(nodes: Sequence[Expression]) -> set[Staged]:
    """Those that get the arguments that they may wait for in every call. Then all versions agree."""
    uses = Counter([node.binder for node in nodes if isinstance(node, Use)])
    calls: dict[Binder, list[int]] = {}
    for call in [node for node in nodes if isinstance(node, Apply)]:
        head = call.function
        while isinstance(head, Sealed):
            head = head.value
        if isinstance(head, Use):
            calls.setdefault(head.binder, []).append(len(call.args))
    complete = set()
    for pattern, value in [binding for node in nodes if isinstance(node, Let) for binding in node.definition.bindings]:
        if (binder := plain_variable(pattern)) and len(counts := calls.get(binder, [])) == uses[binder]:
            complete.update([each for each, needed in _stages(value) if all(count >= needed for count in counts)])
    return complete


def _stages(value: Expression) -> Iterator[tuple[Staged, int]]:
    """Each with the number of arguments, from the first, that it may wait for."""
    taken = 0
    while isinstance(value, Function):
        taken += len(value.params)
        function, value = value, value.body
        if isinstance(function, Staged):
            yield function, taken + function.waits
            while isinstance(value, Match):
                value = value.cases[0].body


def _delay(function: Staged) -> None:
    at, go = function.at, temporary(function.at, "go")
    params = [temporary(at) for _ in range(function.waits)]
    call = Apply(at, Use(at, go), [Tuple(at, ()), *[Use(at, each) for each in params]])
    late, early = Function(at, [Named(each) for each in params], call), Apply(at, Use(at, go), [Tuple(at, ())])
    choice = If(at, since(at, SYNTACTIC_ARITY), *((late, early) if function.pattern else (early, late)))
    function.body = bind(go, Function(at, [Components(at, ())], function.body), choice)


def _unpack(definition: Definition) -> bool:
    """`let (a, Some b) = (x, y)` becomes `let (a, b) = match y with Some b -> match x with a -> (a, b)`."""
    ((pattern, value),) = definition.bindings
    if not _is_active(pattern):
        return False
    holder, last = None, value
    while isinstance(last, Let):
        holder, last = last, last.body
    if not isinstance(last, Tuple):
        if any(guarded or _is_early(pattern, tail) for tail, guarded in _tuples(last, False)):
            what = "a `let` that can fail or reads mutable data, of a tuple under a branch,"
            definition.bindings = [(pattern, Opaque(pattern.at, what))]
            return True
        return False
    if not _is_early(pattern, last):
        return False
    at, inner = pattern.at, {binder: temporary(binder.at, binder.name) for binder in definition.binders}
    names: list[Pattern] = [Named(each) for each in inner]
    uses: list[Expression] = [Use(at, each) for each in inner.values()]
    outer, result = (names[0], uses[0]) if len(inner) == 1 else (Components(at, names), Tuple(at, uses))
    for part in subpatterns(pattern):
        if isinstance(part, Named):
            part.binder = inner[part.binder]
    for part, component in _components(pattern, last):
        result = Match(at, component, [Case(part, result)])
    if holder:
        holder.body, result = result, value
    definition.bindings = [(outer, result)]
    return True


def _components(pattern: Pattern, value: Expression) -> list[tuple[Pattern, Expression]]:
    """From left to right."""
    if not (isinstance(pattern, Components) and isinstance(value, Tuple) and value.items):
        return [(pattern, value)]
    return [pair for items in zip(pattern.items, value.items, strict=True) for pair in _components(*items)]


def _is_early(pattern: Pattern, value: Tuple) -> bool:
    """Whether a pattern that matters is matched before a component on its left does any work."""
    pairs = _components(pattern, value)
    first = next((index for index, (_, component) in enumerate(pairs) if works(component)), len(pairs))
    return any(_is_active(part) for part, _ in pairs[first + 1 :])


def _tuples(value: Expression, guarded: bool) -> Iterator[tuple[Tuple, bool]]:
    """Those that are written where the value is returned, and whether a handler would see their match fail."""
    match value:
        case Tuple():
            yield value, guarded
        case Let():
            yield from _tuples(value.body, guarded)
        case If():
            yield from _tuples(value.then, guarded)
            yield from _tuples(value.otherwise, guarded)
        case Match():
            for case in *value.cases, *value.handlers:
                yield from _tuples(case.body, guarded or bool(value.handlers))
            if value.handlers:
                yield from _tuples(value.subject, True)
