"""A syntactic pre-analysis: where each function may fail, what it may change, and how large it is."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Mapping
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from hflz_ocaml.audit.summaries.conditions.callees import Callees
from hflz_ocaml.audit.summaries.conditions.privacy import (
    has_state,
    holds_no_code,
    is_read_only,
    may_define_code,
    may_hold_code,
    private_constructors,
    shows_all_code,
)
from hflz_ocaml.audit.summaries.conditions.values import CELLS, Slot
from hflz_ocaml.audit.verdicts.sites import OPAQUE, Exposure, Site, assumption, can_fail, is_inert, is_refutable
from hflz_ocaml.audit.verdicts.subject import Subject
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Binder, Construct, Definition, Expression, Function, Opaque, Primitive
from hflz_ocaml.ir.places import file_of
from hflz_ocaml.ir.predefined import CELL, TAGS
from hflz_ocaml.ir.primitives import PRIMITIVES
from hflz_ocaml.ir.types import Constructor, Declaration, Field, Type, constituents, type_parts, variables
from hflz_ocaml.ir.units import Export

_LARGEST = 1 << 30
_SIZE_OF_TABLE = 100
"""Data or a first-class module of the top level is evaluated once, however often it is used."""


class Summary(NamedTuple):
    """Of some code and all that it mentions. `places` has a bit for each place of a site.

    It `touches` the private constructors whose values it makes or changes, or whose fields with state it `opens`.
    It `is_foreign` if it may run a client's code, and `is_indirect` if it may call a function that was stored.
    It `inherits` if it may get at an older closure other than through its arguments.
    """

    places: int = 0
    size: int = 0
    writes: frozenset[Slot] = frozenset()
    opens: frozenset[Slot] = frozenset()
    touches: frozenset[Constructor] = frozenset()
    inspects: frozenset[Constructor] = frozenset()
    is_foreign: bool = False
    is_indirect: bool = False
    can_fail: bool = False
    inherits: bool = False

    def join(self, other: "Summary") -> "Summary":
        return Summary(
            self.places | other.places,
            min(self.size + other.size, _LARGEST),
            self.writes | other.writes,
            self.opens | other.opens,
            self.touches | other.touches,
            self.inspects | other.inspects,
            self.is_foreign or other.is_foreign,
            self.is_indirect or other.is_indirect,
            self.can_fail or other.can_fail,
            self.inherits or other.inherits,
        )


def hides_own_code(node: Opaque) -> bool:
    return not isinstance(node, core.ForeignCode | core.Supplied) and not node.library and not assumption(node)


def _can_fail(node: Expression) -> bool:
    if isinstance(node, Primitive):
        return node.name in ("raise", "failed", "undefined", "exit") or PRIMITIVES[node.name].raises is not None
    if isinstance(node, core.Let):
        return any(is_refutable(pattern) for pattern, _ in node.definition.bindings)
    return isinstance(node, core.Match) and can_fail(node)


def runs_at_exit(node: Expression) -> bool:
    return isinstance(node, Primitive) and node.name == "exit" and not isinstance(node, core.Unmet)


def is_lawful(node: Expression) -> bool:
    """An ordering, equality or hash of a functor's argument only returns."""
    return isinstance(node, core.Supplied) and bool(node.member.law)


class Survey:
    def __init__(self, subject: Subject, exposures: Mapping[str, Exposure]) -> None:
        self.reading = reading = subject.reading
        self.callees = Callees(reading)
        self.sites = {site for each in exposures.values() for site in each.sites}
        self.comparisons = {site.at for each in exposures.values() for site, why in each.sites.items() if why.compares}
        self.bits = {at: 1 << position for position, at in enumerate(sorted({site.at for site in self.sites}))}
        self.sites_at: dict[int, list[Site]] = {}
        for site in sorted(self.sites):
            self.sites_at.setdefault(site.at, []).append(site)
        self.unit_of = {binder: unit for unit in reading.units for binder in unit.binders}
        self.names: dict[Constructor, str] = {}
        self.constructors: dict[str, Constructor] = {}
        self.slots: dict[str, Slot] = {CELLS.name: CELLS}
        self._slots: dict[Constructor, list[Slot]] = {}
        self.private = dict.fromkeys(private_constructors(reading))
        self.ownable = {
            slot
            for each in self.private
            for slot, field in zip(self.slots_of(each), each.fields, strict=True)
            if has_state(field.type) and not is_read_only(each.declaration)
        }
        self.units_at: dict[int, dict[Definition, None]] = defaultdict(dict)
        self.hidden: list[tuple[Definition | None, Opaque]] = [(None, code) for code in reading.unread.values()]
        self.callers: dict[Definition, dict[Definition, None]] = defaultdict(dict)
        self.storing: set[Definition] = set()
        self.touches: dict[Definition, frozenset[Constructor]] = {}
        """In the unit's own text."""
        self._opaque: dict[int, list[Primitive]] = defaultdict(list)
        self._summaries: dict[Function | Definition, Summary] = {}
        self._direct: dict[Definition, frozenset[Constructor]] = {}
        self._exported = {each.binder for each in reading.exports.values()}
        self._interface = self._exported - {each.binder for each in reading.exports.values() if _is_narrowed(each)}
        """The variables that other units can use only as a client can."""
        self.shared: dict[Binder, Slot] = {}
        """The state of the top level, as the fields of one record for each file."""
        self.initialisers: dict[Constructor, Definition] = {}
        self._modules: dict[int, Construct] = {}
        self.shares_strings = self.may_change_literals = False
        """Whether a write to bytes may change a string, after `unsafe_to_string`, or after `unsafe_of_string` any."""
        functors = {id(each): each for export in reading.exports.values() for each in export.applications}
        parameters = [own for each in functors.values() for own in each.parameters if own]
        self.supplied = {declaration for each in parameters for declaration in each.types.values()}
        """The abstract types of functors' arguments."""
        repeated = {unit for each in functors.values() for unit in each.units()}
        for unit in reading.units:
            self._add(unit)
            if unit not in repeated:
                self._share(unit)
        self._name_the_rest()

    def _name_the_rest(self) -> None:
        """Evidence may name a constructor that only a type mentions, and another process has to understand that."""
        types = [binder.type for binder in self.unit_of] + [each.type for made in self.names for each in made.fields]
        declarations = [each.declaration for each in self.names] + [each.declaration for each in constituents(types)]
        for declaration in filter(None, dict.fromkeys(declarations)):
            for constructor in declaration.constructors:
                self.slots_of(constructor)

    def _share(self, unit: Definition) -> None:
        """What depends on no other such variable may as well have been made together with all those."""
        (pattern, value), summary = unit.bindings[0], self._summaries[unit]
        name = core.plain_variable(pattern)
        if not name or unit.recursive or name in self._exported or not has_state(name.type):
            return
        if summary.is_foreign or summary.is_indirect or any(each in self.initialisers for each in summary.touches):
            return
        if file_of(name.at) not in self._modules:
            declaration = Declaration(f"the module of {name.name}", at=name.at)
            (constructor,) = declaration.define([("", [])])
            self.slots_of(constructor)
            self.private[constructor], self._modules[file_of(name.at)] = None, Construct(name.at, [], constructor)
            self.initialisers[constructor] = Definition([(core.Wildcard(name.at), self._modules[file_of(name.at)])])
        record = self._modules[file_of(name.at)]
        constructor, position = record.constructor, len(record.items)
        record.items, constructor.fields = [*record.items, value], [*constructor.fields, Field(name.type, name.name)]
        slot = Slot(f"{self.names[constructor]}.{name.name}.{position}", constructor, position, False)
        self.shared[name] = self.slots[slot.name] = slot
        self._slots[constructor].append(slot)
        self.ownable.add(slot)

    def slots_of(self, constructor: Constructor) -> list[Slot]:
        if constructor not in self._slots:
            declaration = constructor.declaration
            name = f"{constructor.prefix}{declaration.name}.{constructor.name}".rstrip(".")
            while name in self.constructors:
                name += "'"
            self.names[constructor], self.constructors[name] = name, constructor
            self._slots[constructor] = [
                Slot(f"{name}.{field.name or position}", constructor, position, field.mutable)
                for position, field in enumerate(constructor.fields)
            ]
            self.slots.update({slot.name: slot for slot in self._slots[constructor]})
        return self._slots[constructor]

    def _add(self, unit: Definition) -> None:
        nodes = [node for _, value in unit.bindings for node in traversal.walk(value)]
        own, mentioned = self._scan(nodes, [pattern for pattern, _ in unit.bindings])
        for node in nodes:
            if node.at in self.bits and isinstance(node, Primitive | core.Match):
                self.units_at[node.at][unit] = None
            if isinstance(node, core.Let):
                for at in [pattern.at for pattern, _ in node.definition.bindings if pattern.at in self.bits]:
                    self.units_at[at][unit] = None
            elif isinstance(node, Primitive) and node.name == "bytes_share":
                self.shares_strings = True
                self.may_change_literals |= not node.library.endswith("unsafe_to_string")
            elif isinstance(node, Primitive) and node.name == "opaque":
                self._opaque[node.at].append(node)
                self.hidden += [(unit, node)] if isinstance(node, Opaque) and hides_own_code(node) else []
        if not all(isinstance(value, Function | core.Use) for _, value in unit.bindings):
            own = own._replace(inherits=may_define_code(unit) or own.inherits)
        others = Counter({name: count for name, count in mentioned.items() if self.unit_of[name] is not unit})
        self._summaries[unit], self.touches[unit] = self._with_mentions(own, others), own.touches
        for name in others:
            self.callers[self.unit_of[name]][unit] = None
        if any(node in self.callees.stored for node in nodes):
            self.storing.add(unit)
        inner = [self._direct[self.unit_of[name]] for name in others if name not in self._interface]
        self._direct[unit] = own.touches.union(*inner)

    def _scan(self, nodes: list[Expression], patterns: list[core.Pattern]) -> tuple[Summary, Counter[Binder]]:
        places, is_foreign, mentioned = 0, False, Counter[Binder]()
        inherits = False
        writes, reads, touches = set[Slot](), set[Slot](), set[Constructor]()
        for node in nodes:
            places |= self.bits.get(node.at, 0) if isinstance(node, Primitive | core.Match) else 0
            if isinstance(node, core.Use):
                if node.binder in self.unit_of:
                    mentioned[node.binder] += 1
                    reads.update([self.shared[node.binder]] if node.binder in self.shared else ())
            elif isinstance(node, Primitive):
                writes.update([CELLS] if node.name.startswith("array_set") else ())
                inherits |= node.name in ("once", "exit")
                is_foreign |= node.name == "opaque" and not is_lawful(node) and not is_inert(node)
                mentioned.update(
                    [each for each in node.hidden or () if each in self.unit_of] if isinstance(node, Opaque) else ()
                )
            elif isinstance(node, core.Get | core.Set):
                (reads if isinstance(node, core.Get) else writes).add(self.slots_of(node.constructor)[node.position])
            elif isinstance(node, core.Construct):
                slots = self.slots_of(node.constructor)
                touches.add(node.constructor)
                reads.update([slot for slot, item in zip(slots, node.items, strict=True) if item is None])
        for pattern in [
            *traversal.all_patterns(nodes),
            *[part for each in patterns for part in core.subpatterns(each)],
        ]:
            places |= self.bits[pattern.at] if pattern.at in self.bits and is_refutable(pattern) else 0
            if isinstance(pattern, core.Constructed):
                if pattern.constructor.declaration.is_open:
                    inherits |= any(may_hold_code(field.type) for field in pattern.constructor.fields)
                pairs = zip(self.slots_of(pattern.constructor), pattern.items, strict=True)
                reads.update([slot for slot, item in pairs if not isinstance(item, core.Wildcard)])
        opens = frozenset(reads & self.ownable)
        touches.update([slot.constructor for slot in (*writes, *opens) if slot.constructor])
        inspects = [slot.constructor for slot in reads if slot.constructor and slot.constructor in self.private]
        is_indirect = not self.callees.indirect.isdisjoint(nodes) or any(map(runs_at_exit, nodes))
        private = frozenset([each for each in touches if each in self.private])
        own = Summary(
            places, len(nodes), frozenset(writes), opens, private, frozenset(inspects), is_foreign, is_indirect
        )
        return own._replace(can_fail=any(map(_can_fail, nodes)), inherits=inherits or is_foreign), mentioned

    def _with_mentions(self, summary: Summary, mentioned: Counter[Binder]) -> Summary:
        for name, count in mentioned.items():
            other = self._summaries[self.unit_of[name]]
            is_package = name.name == "module"  # No variable of the user's has the name of a keyword.
            is_table = other.size > _SIZE_OF_TABLE and (is_package or holds_no_code(name.type))
            summary = summary.join(other._replace(size=_SIZE_OF_TABLE if is_table else other.size * count))
        return summary

    def summary(self, code: Function | Definition) -> Summary:
        """That of a local function leaves out the local functions that it mentions."""
        if code not in self._summaries:
            assert isinstance(code, Function)
            unit = self.top_functions.get(code)
            self._summaries[code] = (
                self._summaries[unit] if unit else self._with_mentions(*self._scan([*traversal.walk(code)], []))
            )
        return self._summaries[code]

    @cached_property
    def top_functions(self) -> dict[Function, Definition]:
        return {value: unit for unit in self.reading.units for _, value in unit.bindings if isinstance(value, Function)}

    @cached_property
    def unit_names(self) -> dict[Definition, str]:
        counts, names = Counter[str](), {}
        for unit in self.reading.units:
            counts[name := unit.binders[0].name if unit.binders else "_"] += 1
            names[unit] = f"{name}#{counts[name]}"
        return names

    def name_of(self, function: Function) -> str:
        """Of a top-level one."""
        unit = self.top_functions[function]
        return f"{self.unit_names[unit]}.{[value for _, value in unit.bindings].index(function)}"

    @cached_property
    def functions(self) -> dict[str, Function]:
        return {self.name_of(each): each for each in self.top_functions}

    @cached_property
    def settings(self) -> dict[Binder, core.Constant]:
        """The unexported `ref`s of the top level that start from a constant, and that only `!` uses."""
        found, uses = dict[Binder, core.Constant](), Counter[Binder]()
        for pattern, value in [each for unit in self.reading.units for each in unit.bindings]:
            match core.plain_variable(pattern), value:
                case Binder() as name, Construct(items=[core.Constant() as first]) as made if made.constructor is CELL:
                    found[name] = first
        for unit in {caller for name in found for caller in (self.unit_of[name], *self.callers[self.unit_of[name]])}:
            for node in [node for _, value in unit.bindings for node in traversal.walk(value)]:
                if isinstance(node, core.Use):
                    uses[node.binder] += 1
                elif isinstance(node, core.Get) and isinstance(node.record, core.Use):
                    uses[node.record.binder] -= 1
        named = self._exported.union(*[code.hidden or () for _, code in self.hidden])
        return {name: first for name, first in found.items() if not uses[name] and name not in named}

    def is_fresh(self, export: Export) -> bool:
        """Whether each closure of the program's that a client's call meets is a callback, or is made in that call."""
        return not self._summaries[self.unit_of[export.binder]].inherits and shows_all_code(export.type)

    def is_exported(self, unit: Definition) -> bool:
        return not self._exported.isdisjoint(unit.binders)

    def type_of(self, function: Function) -> Type | None:
        """Of a top-level one."""
        names = [
            core.plain_variable(name) for name, value in self.top_functions[function].bindings if value is function
        ]
        return names[0].type if names[0] else None

    @cached_property
    def stored(self) -> Summary:
        """Of any function that unknown data may hold."""
        found = Summary(is_foreign=True)
        for function in self.callees.stored:
            found = found.join(self.summary(function))
        return found

    def stored_places(self, runs: Container[Function] | None) -> int:
        """Those of the stored functions that may run."""
        return reduce(
            or_, [places for stages, places in self._stored if runs is None or any(map(runs.__contains__, stages))], 0
        )

    @cached_property
    def _stored(self) -> list[tuple[list[Function], int]]:
        """With sites. Each comes with the functions that it returns at once, which count as parts of it."""
        found = []
        for function in [each for each in self.callees.stored if self.summary(each).places]:
            stages = [function]
            while isinstance(body := stages[-1].body, Function):
                stages.append(body)
            found.append((stages, self.summary(function).places))
        return found

    def is_modelled(self, site: Site, is_for_export: bool) -> bool:
        """Of opaque code, only a library function's misuse is, and only for a whole call. See `Problem.failing`."""
        if site.exception == OPAQUE:
            nodes = self._opaque.get(site.at, [])
            are_misuses = all(each.library and type(each) in (Opaque, Primitive) for each in nodes)
            return is_for_export and bool(nodes) and are_misuses
        return site.at in self.units_at

    @cached_property
    def groups(self) -> dict[str, list[Constructor]]:
        """The private constructors whose invariants are proved together: those of one file."""
        found: dict[int, list[Constructor]] = defaultdict(list)
        files = {
            each: file_of(unit.bindings[0][0].at) for unit in self.reading.units[::-1] for each in self._direct[unit]
        }
        for constructor in self.private:
            if constructor in files:
                found[files[constructor]].append(constructor)
        return {self.names[each[0]]: each for file, each in found.items() if not self._is_exposed(file, each)}

    def _is_exposed(self, file: int, group: Iterable[Constructor]) -> bool:
        """To code that was not read."""
        units = self.touching(group)
        files = {file, *[file_of(unit.bindings[0][0].at) for unit in units]}
        inner = {name for unit in units for name in unit.binders} - self._interface
        return any(file_of(code.at) in files or not inner.isdisjoint(code.hidden or ()) for _, code in self.hidden)

    def refinable(self, group: str) -> list[Slot]:
        """The fields that may have an invariant of their own."""
        return [slot for each in self.groups[group] if each.is_mutable for slot in self.slots_of(each)]

    def filling(self, slots: Collection[Slot]) -> set[Definition]:
        """The units whose own text puts something into one of these."""
        makers = {slot.constructor for slot in slots}
        return {
            unit
            for unit in self.touching(filter(None, makers))
            for _, value in unit.bindings
            for node in traversal.walk(value)
            if (isinstance(node, Construct) and node.constructor in makers)
            or (isinstance(node, core.Set) and self.slots_of(node.constructor)[node.position] in slots)
        }

    def touching(self, group: Iterable[Constructor]) -> list[Definition]:
        """Others can affect its values only through exported functions, as a client can."""
        wanted = set(group)
        return [unit for unit in self.reading.units if not wanted.isdisjoint(self._direct[unit])]


def _is_narrowed(export: Export) -> bool:
    """Whether its own type may admit arguments that the exported one does not."""
    own = export.binder.type
    declarations = [part.declaration for part in type_parts([own]) if part.declaration]
    has_tags = any(each is TAGS or any(case.shared is not case for case in each.constructors) for each in declarations)
    return has_tags or len(variables([own])) > len(variables([export.type]))
