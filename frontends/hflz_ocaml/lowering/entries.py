"""Choose the entry points, and build the core expression that calls one of them with arbitrary arguments."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

from hflz_chc.support.source import InputError, Source
from hflz_ocaml.ir.contracts import Contract
from hflz_ocaml.ir.core import (
    Apply,
    Argument,
    Binder,
    Case,
    Constant,
    Constructed,
    Definition,
    Expression,
    Function,
    Match,
    Named,
    Pattern,
    Primitive,
    ProgramError,
    Tuple,
    Use,
    Wildcard,
    binders,
    curried,
    let,
    plain_variable,
    temporary,
)
from hflz_ocaml.ir.predefined import EXCEPTIONS, PACKAGE
from hflz_ocaml.ir.primitives import BOOL_ARGUMENT, ENTRY, INT_ARGUMENT
from hflz_ocaml.ir.types import (
    BOOL,
    INT,
    UNIT,
    Type,
    arrows,
    constituents,
    is_mutable,
    show,
    spelled,
    unify,
    variables,
)
from hflz_ocaml.ir.units import Export
from hflz_ocaml.lowering import sharing
from hflz_ocaml.lowering.callers import Callback, Plan, Planner, Writer, ground, is_plain_data
from hflz_ocaml.lowering.linking import Linked
from hflz_ocaml.lowering.sharing import Instance, Route, applied
from hflz_ocaml.lowering.usage import Usage

_MOST_INSTANCES = 16


class Entry:
    """An entry point at one `type`. Its `label` is its name, unless a later definition hides that.

    `head` is the OCaml text that names it. `key` tells it from the same function at another type.
    """

    def __init__(self, name: str, export: Export, label: str, type: Type | None = None) -> None:
        self.name, self.export, self.label, self.is_hidden = name, export, label, name != label
        self.binder, self.head = export.binder, _written(name, export.binder)
        self.type = type or export.type
        self.key = f"{label} : {show(type)[0]}" if type else label

    @cached_property
    def params(self) -> list[tuple[str, Type]]:
        """Labels and ground types."""
        return [(arrow.label, arrow.args[0].resolved()) for arrow in arrows(ground(self.type))]


class Entries:
    """`chosen` are the entry points, and `uncovered` names the functions that no run reaches.

    The definitions must have their types. Weak type variables get theirs here, if an argument can share a value.
    """

    def __init__(self, source: Source, linked: Linked, requested: str | None, wanted: bool = True) -> None:
        self._reading, self._originals = linked.reading, linked.originals
        self.usage = Usage(self._reading.units, self._originals)
        self._paths = {each.binder: path for path, each in reversed(list(self._reading.exports.items()))}
        last = {each.function: each for each in self._reading.contracts if each.texts.parameters}
        self.contracts = {each.entry: each for each in last.values()}
        """Those of functions, by their entries."""
        candidates = self._candidates(source, requested) if wanted else []
        if wanted and requested is None:
            candidates += self._with_contracts(candidates)
        self._settle_weak_types(candidates)
        self.chosen = [each for entry in candidates for each in self._instances(entry)]
        self.plans: dict[Entry, Sequence[Plan]] = {}
        """For the arguments of each entry point that takes more than plain data."""
        self.callbacks: list[Callback] = []
        self.builds_abstract_values = False
        unreached = self.usage.unreached([entry.binder for entry in candidates])
        self.uncovered = [self._paths.get(binder, binder.name) for binder in unreached]

    @property
    def main(self) -> Export | None:
        found = self._reading.exports.get("main")
        return found if found and arrows(found.type) else None

    @property
    def has_run_main(self) -> bool:
        """Whether the top level calls a `main` that takes only `()`."""
        if not (main := self.main) or [spelled(arrow.args[0]) for arrow in arrows(main.type)] != [spelled(UNIT)]:
            return False
        return self.usage.is_called(main.binder)

    def holding_code(self) -> list[str]:
        """The results of entry points, and the data that nothing mentions, in which a caller finds code to run."""
        results = [each for each in self.chosen if _holds_code(arrows(each.type)[-1].args[1])]
        data = [
            path
            for path, each in self._reading.exports.items()
            if not arrows(each.type) and _holds_code(each.type) and not self.usage.is_mentioned(each.binder)
        ]
        return list(dict.fromkeys([*[f"the result of {each.label}" for each in results], *data]))

    def end_of(self, entry: Entry) -> int:
        """The place from which the name of a hidden entry point means it."""
        return self._reading.ends[entry.binder]

    def _candidates(self, source: Source, requested: str | None) -> list[Entry]:
        exports = self._reading.exports
        if requested is not None:
            qualified = [path for path in self._reading.entry_points or () if path.endswith(f".{requested}")]
            if requested not in exports and len(qualified) > 1:
                raise InputError(f"`{requested}` may mean {', '.join(qualified)}", source.name)
            requested = requested if requested in exports else next(iter(qualified), requested)
            if (export := exports.get(requested)) is None:
                raise InputError(f"the entry point `{requested}` is not defined at the top level", source.name)
            if not arrows(export.type):
                raise ProgramError(export.binder.at, f"the entry point `{requested}` is not a function")
            return [Entry(requested, export, requested)]
        if main := self.main:
            return [] if self.has_run_main else [Entry("main", main, "main")]
        if (offered := self._reading.entry_points) is not None:
            named = {(exports[path].binder, spelled(exports[path].type)): path for path in reversed(offered)}
            chosen = set(named.values())
            return [
                Entry(path, exports[path], path) for path in offered if path in chosen and arrows(exports[path].type)
            ]
        entries, counts = [], Counter[str]()
        for binder in self.usage.unmentioned():
            if (path := self._paths.get(binder)) and arrows(exports[path].type):
                entries.append(Entry(path, exports[path], path))
            elif binder in self._reading.ends:
                counts[binder.name] += 1
                export = Export(binder, self._originals[binder].type, self._originals[binder].generics)
                entries.append(Entry(binder.name, export, f"{binder.name} (hidden #{counts[binder.name]})"))
        return entries

    def _with_contracts(self, others: Sequence[Entry]) -> Iterator[Entry]:
        taken = {each.binder for each in others}
        for number, binder in enumerate([each for each in self.contracts if each not in taken], 1):
            if path := self._paths.get(binder):
                yield Entry(path, self._reading.exports[path], path)
            else:
                export = Export(binder, self._originals[binder].type, self._originals[binder].generics)
                yield Entry(binder.name, export, f"{binder.name} (hidden, contract #{number})")

    def _contracts_of(self, entry: Entry) -> list[Contract]:
        """From the innermost: that of an interface goes around that of the definition."""
        own = self.contracts.get(entry.binder)
        return [each for each in self._reading.contracts if own and each.function is own.function]

    def last_to_require(self, entry: Entry) -> Contract | None:
        """A call that gets past the `requires` of this contract has met all."""
        return next((each for each in self._contracts_of(entry) if each.requires), None)

    def _applied(self, entry: Entry, args: Sequence[Expression]) -> Expression:
        """An exception that its contract allows is no failure."""
        at = entry.binder.at
        call = let(Wildcard(at), Apply(at, Use(at, entry.binder), args), Tuple(at, ()))
        allowed = [one for each in self._contracts_of(entry) for one in each.allowed]
        caught = [Case(Constructed(at, [Wildcard(at) for _ in each.fields], each), Tuple(at, ())) for each in allowed]
        return Match(at, call, [Case(Wildcard(at), Tuple(at, ()))], caught) if caught else call

    @cached_property
    def _exposed(self) -> dict[Binder, list[Type]]:
        """For each variable that a caller can name, the mutable parts that it may hand out."""
        values = [value for unit in self._reading.units for _, value in unit.bindings]
        if all(isinstance(value, Function) for value in values):
            return {}
        return {binder: parts for binder in self._paths if (parts := sharing.exposed(self._originals[binder].type))}

    @cached_property
    def _shareable(self) -> list[Type]:
        """A polymorphic part is made anew for each caller."""
        parts = [(part, self._originals[binder]) for binder, parts in self._exposed.items() for part in parts]
        return list(
            {
                spelled(part): part for part, binder in parts if set(binder.generics).isdisjoint(variables([part]))
            }.values()
        )

    def _matches(self, entry: Entry, given: Instance) -> Iterator[Instance]:
        """The ways in which a mutable part of an argument can have the type of one of the top level."""
        for own in _mutable_parts([arrow.args[0] for arrow in arrows(entry.type)]):
            for part in self._shareable:
                if (instance := sharing.matching(own, part, given)) is not None:
                    yield instance

    def _settle_weak_types(self, entries: Sequence[Entry]) -> None:
        """A caller fixes a weak type variable by passing the value that has it."""
        wanted: dict[Type, dict[object, Type]] = {}
        for entry in entries:
            for instance in self._matches(entry, {}):
                for variable in instance.keys() - set(entry.export.generics):
                    types, type = wanted.setdefault(variable, {}), applied(instance, variable)
                    if type.name:
                        types[spelled(ground(type))] = ground(type)
                    if len(types) > 1:
                        message = "the arguments of the entry points could give a top-level value of a weak type"
                        raise ProgramError(entry.binder.at, f"{message} several types; annotate that value with one")
        for variable, types in wanted.items():
            unify(variable, next(iter(types.values()), INT))

    def _instances(self, entry: Entry) -> list[Entry]:
        """A polymorphic entry point is called with integers, and at each type at which it can share a value."""
        found, pending = {spelled(ground(entry.type)): entry}, [Instance()] if entry.export.generics else []
        seen = {spelled(entry.type)}
        while pending:
            for instance in self._matches(entry, pending.pop()):
                type = applied(instance, entry.type)
                other = Entry(entry.name, entry.export, entry.label, ground(type))
                if spelled(type) not in seen:
                    seen.add(spelled(type))
                    found.setdefault(spelled(other.type), other)
                    pending.append(instance)
            if len(found) > _MOST_INSTANCES:
                message = f"the entry point `{entry.name}` could take values of the top level at too many types"
                raise ProgramError(entry.binder.at, f"{message}; annotate its parameters")
        return list(found.values())

    @cached_property
    def routes(self) -> list[Route]:
        """To the mutable values of the top level."""
        paths = [(binder, self._paths[binder]) for binder in self._exposed]
        shown = [(binder, _written(path, binder), self._reading.exports[path].type) for binder, path in paths]
        return [route for binder, name, type in shown for route in sharing.routes(name, binder, type)]

    def driver(self) -> Expression:
        """What runs after the top level. It first chooses the position of an entry point."""
        params = _written_parameters(self._reading.units)
        planner = Planner({_written(path, each.binder): each for path, each in self._reading.exports.items()})
        for entry in self.chosen:
            if not all(is_plain_data(type) for _, type in entry.params):
                self.plans[entry] = [planner.plan(type) for _, type in entry.params]
        planner.finish()
        self.callbacks, self.builds_abstract_values = planner.callbacks, planner.builds_abstract_values
        calls = [self._call(entry, params.get(entry.binder, ())) for entry in self.chosen]
        if not calls:
            return Tuple(0, ())
        cases = [Case(Constant(0, i), call) for i, call in enumerate(calls[:-1])] + [Case(Wildcard(0), calls[-1])]
        which = temporary(0, "entry")
        call = let(Named(which), Primitive(0, ENTRY, [Constant(0, len(calls))]), Match(0, Use(0, which), cases))
        at = next(iter(self.plans), self.chosen[0]).binder.at
        return Writer(at, partial(self._data, at)).around(list(planner.makers.values()), call)

    def _call(self, entry: Entry, patterns: Sequence[Pattern]) -> Expression:
        """Choose the arguments from left to right, and make the call. `patterns` lend their names."""
        at = entry.binder.at
        if entry in self.plans:
            written = [Writer(at, partial(self._data, at)).expression(plan) for plan in self.plans[entry]]
            return self._applied(entry, written)
        choices: list[tuple[Binder, Expression]] = []

        def argument(type: Type, names: Iterator[str]) -> Expression:
            type = type.resolved()
            if type.name == "*":
                return Tuple(at, [argument(item, names) for item in type.args])
            choices.append((temporary(at, next(names, "x")), self._data(at, type)))
            return Use(at, choices[-1][0])

        names = [[binder.name for binder in binders(pattern)] for pattern in patterns]
        args = [argument(type, iter(names[i] if i < len(names) else ())) for i, (_, type) in enumerate(entry.params)]
        result = self._applied(entry, args)
        for binder, choice in reversed(choices):
            result = let(Named(binder), choice, result)
        return result

    def _data(self, at: int, type: Type) -> Expression:
        scalar = {INT: INT_ARGUMENT, BOOL: BOOL_ARGUMENT}.get(type)
        return Primitive(at, scalar) if scalar else self._argument(at, type)

    def _argument(self, at: int, type: Type) -> Argument:
        """It comes with the top-level variables that may hand out one of its mutable parts."""
        own = {_kind(part) for part in _mutable_parts([type])}
        exposed = self._exposed.items() if own else ()
        shared = [each for each, parts in exposed if not {*own, EXCEPTIONS}.isdisjoint(map(_kind, parts))]
        return Argument(
            at, type, [Use(each.at, each) for each in shared], [self._originals[each].type for each in shared]
        )


def _holds_code(type: Type) -> bool:
    """Functions, suspensions and first-class modules count, unless an abstract type hides them."""
    parts = constituents([type], into_hidden=False)
    return any(
        part.name in ("->", PACKAGE) or (part.declaration and part.declaration.prefix == "Lazy.") for part in parts
    )


def _kind(type: Type) -> object:
    return type.declaration or type.name


def _mutable_parts(types: Sequence[Type]) -> list[Type]:
    return [part for type in types for part in sharing.exposed(type) if is_mutable(part)]


def _written(path: str, binder: Binder) -> str:
    """An operator needs parentheses."""
    name = binder.name
    return path.rsplit(name, 1)[0] + (name if name.replace("'", "").isidentifier() else f"( {name} )")


def _written_parameters(definitions: Sequence[Definition]) -> Mapping[Binder, Sequence[Pattern]]:
    return {
        binder: curried(value)[0]
        for definition in definitions
        for pattern, value in definition.bindings
        if isinstance(value, Function) and (binder := plain_variable(pattern))
    }
