"""The verification conditions of one piece of code: what it assumes, what it requires, and when it fails."""

from collections.abc import Container, Mapping, Sequence
from functools import cache, partial

from hflz_chc.support.graphs import breadth_first
from hflz_chc.terms import TRUE, Term, and_, implies, not_, or_
from hflz_ocaml.audit.summaries.conditions.abstracts import points, result_of
from hflz_ocaml.audit.summaries.conditions.arithmetic import ZERO
from hflz_ocaml.audit.summaries.conditions.claims import Claim, Feature, Meanings, chain_of, features_of, formula
from hflz_ocaml.audit.summaries.conditions.evaluation import Evaluator
from hflz_ocaml.audit.summaries.conditions.machine import Setting
from hflz_ocaml.audit.summaries.conditions.states import Places, Point
from hflz_ocaml.audit.summaries.conditions.survey import Survey
from hflz_ocaml.audit.summaries.conditions.symbols import within
from hflz_ocaml.audit.summaries.conditions.values import Closure, Object, Unknown, Value, parts_of
from hflz_ocaml.audit.verdicts.sites import OPAQUE, Site
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Definition
from hflz_ocaml.ir.numbers import FIXED
from hflz_ocaml.ir.predefined import PACKAGE, UNKNOWN
from hflz_ocaml.ir.types import Type, arrows, constituents, is_mutable, variables
from hflz_ocaml.ir.units import Export

Invariants = Mapping[str, Sequence[Claim]]
"""By predicate. One that is missing is true."""

_ORDINARY = (-(1 << 30), 1 << 30)


class Problem:
    """Of a client's call of an export, or of a unit and any calls of its functions.

    `failures` has the conditions under which a call ends at some sites. For a unit, a failure counts where it arises.
    """

    def __init__(self, survey: Survey, setting: Setting, code: Export | Definition) -> None:
        self.machine = machine = Evaluator(survey, setting)
        self.args: list[Unknown] = []
        self.returns: list[Term] = []
        self.failures: list[tuple[Term, Container[Site]]] = []
        self.indirect: Container[Site] | None = None
        """That of the export's exposure."""
        if isinstance(code, Export):
            self._call(code)
        elif setting.returning:
            self._summarise(code, setting.returning)
        else:
            machine.attempt(machine.state, TRUE, partial(self._use, code))
        machine.settle_doubts()
        self.log = log = machine.log
        self.failures += log.fatal if isinstance(code, Export) else []
        self._handed = list(log.handed) if isinstance(code, Export) else []
        if setting.is_fresh:
            # `follow` covers only the states in which a client runs a closure. There a failure counts where it arises.
            made = Places(machine.loose.places | machine.unseen, survey.bits)
            self.failures += [(path, made) for path in machine.unknown_calls]
        if setting.is_fresh and self._handed:
            self._handed = [(TRUE, Places(machine.unseen, survey.bits)), *[(path, (x,)) for path, x in log.reached]]
        unread = log.unread + ([] if isinstance(code, Export) else machine.top_log.unread)
        self.failures += [(path, Places(-1, survey.bits)) for path in unread]
        log.extend(machine.top_log)
        arising = log.probed if setting.probes else log.reached
        self.failures += [] if isinstance(code, Export) else [(path, (site,)) for path, site in arising]
        self.meanings = Meanings(machine)

    def _call(self, export: Export) -> None:
        machine, types = self.machine, arrows(export.type)
        self.args = [machine.symbols.unknown(each.args[0], is_given=True) for each in types]
        for arg in self.args:
            arg.is_in_scope = True
        for arg, step in zip(self.args, types, strict=True) if machine.setting.abstract else ():
            machine.log.assumed += points(machine, arg, step.args[0], TRUE, is_assumed=True)

        def call() -> Value:
            value, has_run = machine.top_level(export.binder), False
            for arg in self.args:
                if has_run:
                    # A client may keep the partial application, do anything else, and call it many times.
                    machine.lose(value, follows=False)
                    machine.let_client_run()
                callee, value = value, machine.apply(value, [arg], is_forced=True)
                has_run = not isinstance(callee, Closure) or len(callee.args) + 1 == machine.arity(callee)
            return value

        outcomes = machine.attempt(machine.state, TRUE, call)
        raised = list(machine.raised)
        machine.leave([*outcomes, *raised])
        for state, value in outcomes if machine.setting.establishes and machine.setting.abstract else ():
            machine.log.required += points(machine, value, result_of(export), state.path.term, is_assumed=False)
        self.returns = [each.state.path.term for each in outcomes]
        self.failures = [(each.state.path.term, each.sites) for each in raised]
        throws_code = any(
            isinstance(part, Closure) for part in breadth_first([each.value for each in raised], parts_of)
        )
        if throws_code or _hands_out_code(export.type, any(_may_hold_code(each.value) for each in outcomes)):
            survey, machine.runs_unknown_values = machine.survey, True
            machine.log.handed.append((TRUE, Places(machine.unknown_places, survey.bits)))

    def _summarise(self, unit: Definition, function: core.Function) -> None:
        machine, name = self.machine, unit.binders[[value for _, value in unit.bindings].index(function)]
        params = arrows(name.type, len(machine.survey.callees.shape(function)[0]))
        args = [machine.symbols.unknown(each.args[0]) for each in params]
        for state, result in machine.attempt(
            machine.state, TRUE, lambda: machine.apply(machine.top_level(name), args, True)
        ):
            machine.log.required.append(machine.returned(function, state, args, result))

    def _use(self, unit: Definition) -> Value:
        machine = self.machine
        machine.entries = [value for _, value in unit.bindings if value in machine.survey.top_functions]
        machine.initialise(unit)
        for name in unit.binders if machine.setting.followed else ():
            if isinstance(value := machine.top_level(name), Closure):
                machine.follow(value, [each.args[0] for each in arrows(name.type)])
            machine.lose(value)
        return ZERO

    def failing(self, site: Site) -> Term:
        if site.exception == OPAQUE and self.machine.runs_unknown_values:
            return TRUE  # Opaque code may have made one of them, and then the site need not be where that happened.
        any_there = Site(site.at, "")
        handed = self._handed if self.indirect is None or site in self.indirect else []
        return or_([path for path, sites in self.failures + handed if site in sites or any_there in sites])

    def exceeding(self, site: Site) -> Term:
        """When a size there is beyond the limits of the machine, which proofs assume away."""
        return or_([path for path, at in self.log.limits if at == site.at and site.exception == "Invalid_argument"])

    def assuming_ordinary(self) -> Term:
        """That the client's integers, and the lengths of all that the call does not show made, are at most 2^30."""
        return and_([self.meanings.is_ordinary, self.ordinary_bounds()])

    def ordinary_bounds(self) -> Term:
        """What the feature `ordinary` says of the values that have been looked at so far."""
        found = []
        for thing in self.machine.symbols.things.values():
            if isinstance(thing, Unknown):
                is_int = thing.is_given and thing.type is not None and thing.type.name in ("int", *FIXED)
                views = [thing.parts.get("length"), thing.parts.get("number") if is_int else None]
                found += [within(each, _ORDINARY) for each in views if each is not None and each.op == "var"]
        return implies(self.meanings.is_ordinary, and_(found))

    def violation(self, invariants: Invariants) -> Term:
        """When something that is required does not hold. Ask for it before the `hypotheses`."""
        return or_([not_(each) for point in self.log.required for each in self._claimed(point, invariants, False)])

    def hypotheses(self, invariants: Invariants) -> list[Term]:
        return [each for point in self.log.assumed for each in self._claimed(point, invariants, True)]

    def _claimed(self, point: Point, invariants: Invariants, is_assumed: bool) -> list[Term]:
        groups: dict[Feature | None, list[Claim]] = {}
        for claim in invariants.get(point.predicate, ()):
            groups.setdefault(chain_of(features_of([claim])), []).append(claim)
        return [
            implies(point.guard, implies(guard, formula(claims, values)))
            for claims in groups.values()
            for guard, values in self.meanings.instances(point, features_of(claims), is_assumed)
        ]

    def with_facts(self, formulas: Sequence[Term], seen: set[Term]) -> list[Term]:
        return [*formulas, *self.machine.symbols.facts_for(formulas, seen)]


def _may_hold_code(value: Value) -> bool:
    """A variable in the type of a field, such as that of a `ref`, may stand for anything."""
    seen = list(breadth_first([value], parts_of))
    unknown = [each.type for each in seen if isinstance(each, Unknown) and not each.is_integer]
    return any(isinstance(each, Closure | Object) for each in seen) or any(
        not each or variables([each]) or _has_code([each]) for each in unknown
    )


def _hands_out_code(type: Type, result_may: bool) -> bool:
    """Whether a client may get a function from it, as a result, in a callback or through state."""
    spine = arrows(type)
    got, given = ([spine[-1].args[1] if spine else type] if result_may else []), [each.args[0] for each in spine]
    for part in constituents(given, into_functions=False, into_hidden=False):
        if part.name == "->":
            got += [each.args[0] for each in arrows(part)]
            got += [] if not _has_code([arrows(part)[-1].args[1]]) else [part]
        elif is_mutable(part):
            got.append(part)
        elif part.declaration and part.declaration.at is None and part.declaration.hidden:
            got += part.args
    return _has_code(got)


def _has_code(types: Sequence[Type]) -> bool:
    parts = constituents(types, into_hidden=False)
    # The one unknown argument of an open row is that of a tag which no exported value has.
    has_open_row = any(part.declaration and "`Unlisted" in part.declaration.by_name for part in parts)
    is_unknown = (
        UNKNOWN in types or sum([part.args.count(UNKNOWN) for part in parts]) > has_open_row or not has_open_row
    )
    for part in parts:
        declaration = part.declaration
        if part.name in ("->", PACKAGE) or (part is UNKNOWN and is_unknown) or (declaration and declaration.is_open):
            return True
        if declaration and declaration.at is None and declaration.is_sealed and declaration.representation is None:
            fields = [field.type for each in declaration.constructors for field in each.fields]
            if any(each.name == "->" for each in constituents(fields)):  # Such as a lazy value or a stream.
                return True
    return False


@cache
def functions_in(*units: Definition) -> frozenset[core.Function]:
    nodes = [node for unit in units for _, value in unit.bindings for node in traversal.walk(value)]
    return frozenset([node for node in nodes if isinstance(node, core.Function)])
