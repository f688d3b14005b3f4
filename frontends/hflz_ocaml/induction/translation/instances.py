"""A function at the closures and locations that it is given, as first-order definitions.

    let rec assoc key l = match l with [] -> raise Not_found | (k, v) :: rest -> if k = key then v else assoc key rest

    assoc(key, l)    = if l is nil then 0 else if k = key then v else assoc(key, rest)
    assoc_ok(key, l) = l is not nil and (k = key or assoc_ok(key, rest))

There is a definition for each term of the result, of an exception and of a location that is written, and a test for
each way to end other than by returning. The parameters are the terms in the closure, the arguments and the store.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence

from hflz_chc.terms import BOOL, Function, Names, Sort, Term, call, subterms
from hflz_chc.terms.conjectures import Definition
from hflz_ocaml.induction.translation.datatypes import parts_with_names
from hflz_ocaml.induction.translation.inputs import DRAWS
from hflz_ocaml.induction.translation.outcomes import (
    Branch,
    Ending,
    Exit,
    Kind,
    Outcome,
    avoids,
    branch,
    ended,
    exits,
    goes_on,
    projected,
    rank,
)
from hflz_ocaml.induction.translation.theory import Origin, Theory
from hflz_ocaml.induction.translation.values import (
    Closure,
    Location,
    Shape,
    Store,
    Thrown,
    Value,
    filled,
    flattened,
    shape_of,
    sorts_in,
)
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Binder

_TESTS: dict[Kind, str] = {Ending.DIVERGES: "ends", Ending.FAILS: "ok", Ending.STOPS: "goes_on"}


class Call:
    """A call with all its arguments, and the same with `params` in place of its `terms`: `closure` and `store`.

    Calls with one `key` differ only in their terms and in which `locations` they have. `is_fixed` tells the
    variables of the top level whose values stay as they are.
    """

    def __init__(self, closure: Closure, store: Store, is_fixed: Callable[[Binder, Value], bool]) -> None:
        self.terms: list[Term] = []
        self.params: list[Term] = []
        self.locations: list[Location] = []
        self.closures: list[Closure] = []
        self.store: dict[Location, Value] = {}
        self.given, self._is_fixed, self._names = store, is_fixed, Names()
        self._outline: list[Hashable] = []
        self._captured: dict[tuple[Binder, int], tuple[int, Value]] = {}
        self.closure = self._closure(closure)
        self._value(DRAWS, DRAWS.name)
        self.key = tuple(self._outline)

    def _closure(self, closure: Closure) -> Closure:
        self._outline.append((closure.code.function, len(closure.args)))
        captured = {binder: self._variable(binder, value) for binder, value in closure.captured.items()}
        params = closure.code.function.params
        args = [self._matched(pattern, arg) for pattern, arg in zip(params, closure.args, strict=False)]
        return Closure(closure.code, captured, tuple(args))

    def _matched(self, pattern: core.Pattern, value: Value) -> Value:
        if isinstance(pattern, core.Components) and isinstance(value, tuple):
            self._outline.append(len(value))
            return tuple([self._matched(item, part) for item, part in zip(pattern.items, value, strict=True)])
        binder = core.plain_variable(pattern)
        fields = parts_with_names(pattern.type)
        if fields and fields[0][0] and isinstance(value, tuple) and not any(isinstance(v, Location) for v in value):
            self._outline.append(len(value))
            return tuple([self._value(part, name) for (name, _), part in zip(fields, value, strict=True)])
        return self._value(value, binder.name if binder and (not binder.internal or binder.name != "x") else "")

    def _variable(self, binder: Binder, value: Value) -> Value:
        """Closures that have captured one variable share its parameters."""
        if self._is_fixed(binder, value):
            self._outline.append(("fixed", value))
            return value
        if (key := (binder, id(value))) in self._captured:
            self._outline.append(("again", self._captured[key][0]))
        else:
            self._captured[key] = len(self._outline), self._value(value, binder.name)
        return self._captured[key][1]

    def _value(self, value: Value, name: str) -> Value:
        if isinstance(value, Term):
            self._outline.append(value.sort)
            self.terms.append(value)
            self.params.append(self._names.variable(name or _letter(value.sort), value.sort))
            return self.params[-1]
        if isinstance(value, tuple):
            self._outline.append(len(value))
            return tuple([self._value(part, name) for part in value])
        if isinstance(value, Thrown):
            self._outline.append(value.constructor)
            return Thrown(value.constructor, self._value(value.fields, name))
        if isinstance(value, Closure) and value.is_closed:
            self._outline.append(("fixed", value))
            return value
        if isinstance(value, Closure):
            self.closures.append(value)
            return self._closure(value)
        is_new = value not in self.locations
        if is_new:
            self.locations.append(value)
        self._outline.append(("location", self.locations.index(value)))
        if is_new:
            self.store[value] = self._value(self.given[value], name if value.name == "contents" else value.name)
        return value


class Effects:
    """The `kinds` of its exits other than returning, and the positions of the locations that it has `written`."""

    def __init__(self) -> None:
        self.kinds: dict[Kind, None] = {}
        self.written: dict[int, None] = {}

    def add(self, own: Call, outcome: Outcome) -> bool:
        """Returns whether any is new."""
        before = len(self.kinds) + len(self.written)
        for each in exits(outcome):
            if each.kind not in (Ending.RETURNS, Ending.IGNORED):
                self.kinds[each.kind] = None
            for position, location in enumerate(own.locations if goes_on(each.kind) else ()):
                if each.store[location] != own.store[location]:
                    self.written[position] = None
        return len(self.kinds) + len(self.written) > before


class Instance:
    """`shapes` has that of the result, and of the fields of each exception. `origin` names a term of the result."""

    def __init__(
        self,
        theory: Theory,
        own: Call,
        effects: Effects,
        shapes: Callable[[Kind], Shape],
        origin: Callable[[int], Origin],
    ) -> None:
        self._theory, self._own = theory, own
        self._kinds = [*sorted(effects.kinds, key=rank), Ending.RETURNS]
        name, is_own, *_ = origin(-1)

        def function(origin: Origin, result: Sort) -> Function:
            return theory.function(origin, [each.sort for each in own.params], result)

        def functions(suffix: str, shape: Shape) -> list[Function]:
            return [function(Origin(f"{name}_{suffix}", is_own), sort) for sort in sorts_in(shape)]

        self._shapes = {kind: shapes(kind) for kind in self._kinds if goes_on(kind)}
        self._tests = {
            kind: function(Origin(f"{name}_{suffix}", is_own, is_termination=kind is Ending.DIVERGES), BOOL)
            for kind in self._kinds[:-1]
            for suffix in [_TESTS.get(kind, f"no_{kind.name}")]
        }
        self._values = {kind: functions(kind.name, self._shapes[kind]) for kind in self._tests if goes_on(kind)}
        results = sorts_in(self._shapes[Ending.RETURNS])
        self._values[Ending.RETURNS] = [function(origin(position), sort) for position, sort in enumerate(results)]
        self._contents = {
            position: functions(_name_of(own.store[own.locations[position]]), self._shape_at(position))
            for position in effects.written
        }

    def _shape_at(self, position: int) -> Shape:
        return shape_of(self._own.store[self._own.locations[position]])

    @property
    def functions(self) -> list[Function]:
        groups = *self._values.values(), *self._contents.values()
        return [*self._tests.values(), *[function for group in groups for function in group]]

    def outcome(self, given: Call) -> Outcome:
        def value(shape: Shape, functions: Sequence[Function]) -> Value:
            return filled(shape, iter([call(function, given.terms) for function in functions]))

        store = dict(given.given)
        for position, functions in self._contents.items():
            store[given.locations[position]] = value(self._shape_at(position), functions)

        def exit(kind: Kind) -> Exit:
            if isinstance(kind, Ending) and not goes_on(kind):
                return ended(kind)
            return Exit(kind, value(self._shapes[kind], self._values[kind]), store)

        result: Outcome = exit(Ending.RETURNS)
        for kind, test in reversed(self._tests.items()):
            result = branch(call(test, given.terms), result, exit(kind), is_check=not goes_on(kind))
        return result

    def define(self, body: Outcome, open_functions: Mapping[Function, None]) -> None:
        """`open_functions` are those whose definitions are still being made, so that a call of one is recursive."""
        own, theory = self._own, self._theory

        def guarding(fork: Branch, term: Term) -> bool:
            return _needs_guard(fork, term, open_functions)

        def define(functions: Sequence[Function], parts: Callable[[Exit], Sequence[Term] | None]) -> None:
            found = {each: parts(each) for each in exits(body)}
            for position, function in enumerate(functions):
                chosen = {each: known[position] if known else None for each, known in found.items()}
                term = projected(body, chosen.__getitem__, guarding, theory.datatypes.default(function.result))
                theory.definitions[function] = Definition(function, tuple(own.params), term)

        for kind, test in self._tests.items():
            theory.definitions[test] = Definition(test, tuple(own.params), avoids(body, kind, guarding))
        for kind, functions in self._values.items():
            shape = self._shapes[kind]
            define(functions, lambda each: flattened(each.value, shape) if each.kind is kind else None)  # noqa: B023
        for position, functions in self._contents.items():
            location, shape = own.locations[position], self._shape_at(position)
            define(functions, lambda each: flattened(each.store[location], shape) if goes_on(each.kind) else None)  # noqa: B023


def _letter(sort: Sort) -> str:
    return "l" if "_list" in sort.name else sort.name[0].lower() if sort.group else "x"


def _name_of(contents: Value) -> str:
    while isinstance(contents, tuple) and contents:
        contents = contents[0]
    return contents.name if isinstance(contents, Term) else "state"


def _needs_guard(fork: Branch, term: Term, open_functions: Mapping[Function, None]) -> bool:
    """Either answer is sound. A guard is kept if the term may be undefined or endless without it."""
    parts = subterms([term])
    recursive = [part for part in parts if part.op == "call" and part.function in open_functions]
    asked = [part for part in subterms([fork.condition]) if part.op == "call"]
    if not asked:
        return bool(recursive) or (not fork.is_check and any(part.op in ("field", "div", "mod") for part in parts))
    if fork.is_check or any(each.function in open_functions for each in asked):
        return False
    passed = {part.args for part in subterms([arg for each in recursive for arg in each.args]) if part.op == "call"}
    return any(each.args in passed for each in asked)
