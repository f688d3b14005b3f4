"""Generate the units that check the contract of one function."""

from collections.abc import Callable, Sequence
from typing import Any

from hflz_ocaml.contracts.by_type import can_change, has_functions
from hflz_ocaml.contracts.effects import Effects
from hflz_ocaml.contracts.expansion import Expander, Variables
from hflz_ocaml.contracts.reading import Names, Read, mark, read, without_marks
from hflz_ocaml.contracts.specifications import Clause, Header, Logical
from hflz_ocaml.contracts.terms import Pattern, Term, free_names, without_old
from hflz_ocaml.contracts.tokens import Unreadable
from hflz_ocaml.contracts.wrappers import PLAIN, Shape, Wrapper, is_invalid_argument
from hflz_ocaml.contracts.writing import Writer, written
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Binder, Definition, Expression, Function, Use
from hflz_ocaml.ir.types import INT, Constructor, Type, arrows, constituents, variables
from hflz_ocaml.readers.embedded.interfaces import LibraryModule
from hflz_ocaml.readers.embedded.scopes import Exported, Module, Space

_MOST_PASSES = 30
_Write = Callable[[Sequence[Clause]], str]


class Checks:
    """Of one `function`. In `clauses`, the terms are expanded, and each that cannot be checked has its `problem`."""

    def __init__(
        self, function: Binder, header: Header | None, definitions: Sequence[Logical], names: Names, effects: Effects
    ) -> None:
        self._function, self._names, self._effects = function, names, effects
        self._expander = Expander(definitions, self._defined)
        self._writer = Writer(self._expander, self._reads_state)
        self.clauses: list[Clause] = []
        self._partial: set[Clause] = set()
        self.recursions: dict[Clause, list[str]] = {}
        """For each clause that may not end, the names of the functions and loops that are the reason."""
        self._before: Variables = {function.name: Term("name", PLAIN)}
        self._callbacks: set[str] = set()
        self._types: dict[str, Type] = {}
        """For each variable of the header, the type of the argument or the result that it is part of."""
        self._problem = ""
        try:
            self.shape = self._shape(_completed(header, function, effects.values[function]))
        except Unreadable as problem:
            self._problem, self.shape = str(problem), self._shape(_completed(None, function, effects.values[function]))
        self._wrapper = Wrapper(self.shape, self._writer, self._partial, self.recursions)

    def _shape(self, header: Header) -> Shape:
        params, rest = [], self._function.type
        for (label, pattern), arrow in zip(header.params, arrows(self._function.type), strict=False):
            pattern, self._before = self._expander.bind(pattern, self._before)
            params.append((label, pattern.names[0] if pattern.form == "{}" else self._expander.fresh("x"), pattern))
            self._types.update(dict.fromkeys(pattern.names, arrow.args[0]))
            rest = arrow.args[1]
            if has_functions(arrow.args[0]):
                self._callbacks.update(pattern.names)
        self._writer.before = [each.text for each in self._before.values()]
        result, self._after = self._expander.bind(header.result, self._before)
        self._types.update(dict.fromkeys(result.names, rest))
        return Shape(self._function.at, params, result)

    def _own(self, space: Space, path: str) -> Any:
        *modules, name = path.split(".")
        lookup = self._names.own
        for each in modules:
            module = next(iter(lookup(("module", each))), None)
            if not isinstance(module, Module):
                return module
            lookup = module.all
        return next(iter(lookup((space, name))), None)

    def _binder(self, path: str) -> Binder | None:
        meaning = self._function if path == PLAIN else self._own("value", path)
        while isinstance(meaning, Exported):
            meaning = meaning.value
        return meaning if isinstance(meaning, Binder) else None

    def _defined(self, path: str) -> int | None:
        if binder := self._binder(path):
            return binder.at
        module = next(iter(self._names.own(("module", path.partition(".")[0]))), None)
        return -1 if self._own("value", path) is not None or not isinstance(module, LibraryModule | None) else None

    def _reads_state(self, name: str) -> bool:
        """Whether it is a function that does."""
        if name in self._expander.recursions:
            used = [self._expander.recursions[each] for each in self._expander.recursions_in([Term("name", name)])]
            binders = filter(None, [self._binder(each) for function in used for each in free_names(function)])
            return any(self._effects.reads_state(Use(0, each)) for each in binders)
        binder = self._binder(name)
        return bool(binder and has_functions(binder.type) and self._effects.reads_state(Use(0, binder)))

    def add(self, clause: Clause) -> None:
        try:
            if problem := clause.problem or self._problem:
                raise Unreadable(problem)
            clause = self._tried(self._expanded(clause))
        except Unreadable as problem:
            clause = clause._replace(problem=str(problem))
        self.clauses.append(clause)

    def _expanded(self, clause: Clause) -> Clause:
        pattern, known = self._expander.bind(clause.pattern, self._after if clause.kind == "ensures" else self._before)
        term = self._expander.term(clause.term, known)
        if not self._callbacks.isdisjoint(free_names(term)):
            raise Unreadable("it mentions an argument that is a function, which need not be pure")
        return clause._replace(
            term=without_old(term) if clause.kind in ("requires", "checks") else term, pattern=pattern
        )

    def _tried(self, clause: Clause) -> Clause:
        """Raises `Unreadable` unless the clause can be checked."""
        *recursions, unit = self._read(self._wrapper.entry, [clause]).units
        self._check_instance(unit, any_type=False)
        code = core.nest(recursions, _without_call(unit, self._function, len(self.shape.params)))
        given = [self._types[name] for name in free_names(clause.term) if name in self._types]
        if not self._effects.is_pure(code, given):
            raise Unreadable("it calls a function that may change something or take input")
        if self._effects.may_raise(code):
            self._partial.add(clause)
        if names := [*self._expander.written_recursions(clause.term), *self._effects.recursions(code)]:
            self.recursions[clause] = names
        return clause

    def _text(self, write: _Write, clauses: Sequence[Clause]) -> tuple[list[str], str]:
        """The `let rec`s that the function needs, and the function."""
        needed = self._expander.recursions_in([each.term for each in clauses if not each.problem])
        functions = [(name, self._writer.text(self._expander.recursions[name])) for name in needed]
        return [f"let rec {name} = {text}" for name, text in functions], write(clauses)

    def _read(self, write: _Write, clauses: Sequence[Clause]) -> Read:
        """The text may depend on types, which are found by reading it. Those that are fully known come first."""
        writer = self._writer
        for _ in range(_MOST_PASSES):
            writer.probes.clear()
            recursions, function = self._text(write, clauses)
            text = " ".join([mark(clauses[0].at if clauses else self.shape.at), *recursions, f"let f = {function}"])
            found = read(text, self._names, {PLAIN: self._function}, len(writer.probes))
            if not writer.probes:
                return found
            given = set(variables([found.units[-1].binders[0].type]))
            pairs = list(zip(writer.probes, found.probed, strict=True))
            known = [pair for pair in pairs if given.issuperset(variables([pair[1]]))]
            writer.types.update(known or [pair for pair in pairs if pair[1].resolved().name] or pairs)
        raise Unreadable("its types are too deeply nested")

    def _check_instance(self, unit: Definition, any_type: bool) -> None:
        """An entry is called with integers for its type variables."""
        use = next(part for part in traversal.walk(unit.bindings[0][1]) if _is_use(part, self._function))
        assert isinstance(use, Use)
        types = [each.resolved() for each in use.instance.values()]
        if any_type and len({each for each in types if not each.name}) < len(types):
            raise Unreadable("it is less polymorphic than the function, so its callers cannot be checked")
        if any(each.name and each is not INT for each in types):
            raise Unreadable("it is less polymorphic than the function")

    def units(self, is_guard: bool, clauses: Sequence[Clause], any_type: bool = False) -> tuple[list[Definition], str]:
        """Those of the recursive definitions and then that of the entry or guard; and all as one OCaml expression.

        With `any_type`, it has to be as polymorphic as the function.
        """
        write = self._wrapper.guard if is_guard else self._wrapper.entry
        units = self._read(write, clauses).units
        self._check_instance(units[-1], any_type)
        ((_, function),), binder = units[-1].bindings, units[-1].binders[0]
        assert isinstance(function, Function) and isinstance(function.body, core.If)
        function.body = function.body.otherwise
        binder.at, binder.name = self._function.at, self._function.name
        for unit in units[:-1]:
            unit.binders[0].internal = False  # It need not end.
        recursions, text = self._text(write, clauses)
        return units, without_marks(" in ".join([*recursions, text]))

    def allowed(self) -> list[Constructor]:
        """A `raises` that cannot be read allows what it names all the same."""
        names = [each.exception for each in self.clauses if each.exception]
        names += ["Stdlib.Invalid_argument" for each in self.clauses if each.kind == "checks"]
        found = [self._exception(name) for name in names]
        return list(dict.fromkeys([each for each in found if isinstance(each, Constructor)]))

    def _exception(self, path: str) -> Any:
        if not is_invalid_argument(path) and (own := self._own("constructor", path)):
            return own
        *modules, name = path.split(".")
        lookup = self._names.library
        for each in modules:
            lookup = next(iter(lookup(("module", each))), Module(())).all
        return next(iter(lookup(("constructor", name))), None)

    def depends_on_context(self) -> bool:
        """Whether a call inside the program may differ from all those that the entry makes."""
        own = [name for each in self.clauses for name in free_names(each.term)]
        own += [name for function in self._expander.recursions.values() for name in free_names(function)]
        binders = [self._function, *filter(None, map(self._binder, own))]
        params = [arrow.args[0] for arrow in arrows(self._function.type)]
        is_opaque = any(has_functions(each) or _is_abstract(each) for each in params)
        return is_opaque or any(self._effects.reads_state(Use(0, each)) for each in binders)


def _is_use(node: Expression, binder: Binder) -> bool:
    return isinstance(node, Use) and node.binder is binder


def _is_abstract(type: Type) -> bool:
    return can_change(type) and any(part.declaration and part.declaration.hidden for part in constituents([type]))


def _without_call(unit: Definition, function: Binder, arity: int) -> Expression:
    """The clauses alone. The call that they are about has the place of the function."""

    def strip(node: Expression) -> Expression:
        head = node.function if isinstance(node, core.Apply) and arity else node
        if isinstance(node, core.Unmet) or (_is_use(head, function) and head.at == function.at):
            return core.Tuple(node.at, ())
        traversal.replace_children(node, strip)
        return node

    return strip(unit.bindings[0][1])


def _completed(header: Header | None, function: Binder, value: Expression) -> Header:
    """With the labels of the function's type. Without a header, the parameters have the names of the definition."""
    labels = [arrow.label for arrow in arrows(function.type)]
    if header is None:
        own = [core.plain_variable(each) for each in (core.curried(value)[0] if isinstance(value, Function) else ())]
        names = [each.name if each and not each.internal else "" for each in own] + [""] * len(labels)
        names = [label[1:] or name for label, name in zip(labels, names, strict=False)]
        patterns = [Pattern("{}", (name,)) if name else Pattern("_") for name in names]
        return Header(function.name, list(zip(labels, patterns, strict=True)))
    if header.name != function.name:
        raise Unreadable(f"its header names `{header.name}`, but it follows `{function.name}`")
    if len(header.params) > len(labels) or (labels and not header.params):
        raise Unreadable(f"its header has {len(header.params)} parameters, and `{function.name}` has {len(labels)}")
    for (label, pattern), real in zip(header.params, labels, strict=False):
        if label not in ("", real):
            raise Unreadable(f"its header has `{label[0]}{written(pattern)}` where the function has `{real or '_'}`")
    return header._replace(params=[(real, each) for (_, each), real in zip(header.params, labels, strict=False)])
