"""Calls. A known function is inlined, unless it is too large. What any other does is bounded by the text."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import zip_longest

from hflz_chc.evidence import Undecided
from hflz_chc.terms import TRUE, Term
from hflz_ocaml.audit.summaries.conditions import bigarrays
from hflz_ocaml.audit.summaries.conditions.heaps import Effects
from hflz_ocaml.audit.summaries.conditions.machine import Setting
from hflz_ocaml.audit.summaries.conditions.matching import Matching
from hflz_ocaml.audit.summaries.conditions.privacy import holds_no_code, is_plain_data
from hflz_ocaml.audit.summaries.conditions.states import Ends, Places, Point, State
from hflz_ocaml.audit.summaries.conditions.survey import Summary, Survey, hides_own_code, is_lawful
from hflz_ocaml.audit.summaries.conditions.values import (
    Block,
    Choice,
    Closure,
    Environment,
    Object,
    Unknown,
    Value,
    parts_of,
)
from hflz_ocaml.audit.verdicts.sites import OPAQUE, Site, assumption, is_inert
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Function, Primitive
from hflz_ocaml.ir.types import Type, arrows

LEVELS = ((300, 4_000), (1_500, 12_000), (8_000, 40_000), (100_000, 150_000))
"""The size of the largest function that is inlined, and the number of steps after which none is."""
RESULT = "result"
"""The predicate `result F` relates the arguments `a0`, ... of any call of a top-level function to its result `r`."""

_MOST_NESTED_CALLS = 150
FAVOUR = 8
"""How much larger it may be if it has sites, or is given a closure or something that is owned."""


class Calls(Matching):
    """`loose` is the summary of the closures that have been lost."""

    def __init__(self, survey: Survey, setting: Setting) -> None:
        super().__init__(survey, setting)
        self.steps, self.loose = 0, Summary()
        self.largest, self.most_steps = LEVELS[setting.level]
        self.entries: Collection[object] = ()
        """The functions whose calls with any arguments are evaluated in any case."""
        self.unseen = 0
        """The places of the functions that were not inlined, and so of the closures that those have made."""
        self.unknown_calls: list[Term] = []
        self._depth = 0
        self._loose: set[Function] = set()
        self._following: set[Closure] = set()

    def recur(self, closure: Closure, args: Sequence[Value]) -> Value:
        raise NotImplementedError

    def arity(self, closure: Closure) -> int:
        return len(self.survey.callees.shape(closure.function)[0])

    def apply(self, callee: Value, args: Sequence[Value], is_forced: bool = False) -> Value:
        if isinstance(callee, Choice):
            self.views.trusts_uses &= callee.condition not in self.views.aliases
            then, otherwise = partial(self.apply, callee.then, args), partial(self.apply, callee.otherwise, args)
            return self.branch(callee.condition, then, otherwise)
        if not isinstance(callee, Closure):
            return self._call_unknown(callee, args)
        args, count = [*callee.args, *args], self.arity(callee)
        if len(args) < count:
            waiting = callee.with_args(args)
            waiting.exists = self.state.path.term
            return waiting
        if not is_forced and not self._is_inlined(callee, args):
            result = self._skip(callee, args[:count])
        else:
            result = self.recur(callee, args[:count]) if callee.group else self.enter(callee, args[:count], {})
        return self.apply(result, args[count:]) if len(args) > count else result

    def enter(self, closure: Closure, args: Sequence[Value], siblings: Environment) -> Value:
        if self._depth > _MOST_NESTED_CALLS or self.steps > 3 * self.most_steps:
            raise Undecided("the function is too large")
        env, (params, body) = {**closure.captured, **siblings}, self.survey.callees.shape(closure.function)
        for param, arg in zip(params, args, strict=True):
            self.bind(param, arg, env)
        self._depth += 1
        try:
            return self.evaluate(body, env)
        finally:
            self._depth -= 1

    def _is_inlined(self, closure: Closure, args: Sequence[Value]) -> bool:
        if closure.calls is not None or closure.function not in self.survey.top_functions:
            return True
        summary = self.survey.summary(closure.function)
        if self._matters(summary) or closure.function in self.setting.followed:
            return True
        is_needed = any(
            isinstance(each, Closure) or (isinstance(each, Unknown | Object) and each.owner) for each in args
        )
        is_favoured = is_needed or (summary.places and not (self.setting.establishes and self.setting.followed))
        return self.steps < self.most_steps and summary.size <= self.largest * (FAVOUR if is_favoured else 1)

    def _matters(self, summary: Summary) -> bool:
        """To the invariants that are being established."""
        return (
            self.setting.establishes
            and not self.setting.followed
            and not summary.touches.isdisjoint(self.setting.guarded)
        )

    def _skip(self, closure: Closure, args: Sequence[Value]) -> Value:
        self.lose(Block(None, args))
        summary = self.survey.summary(closure.function)
        self.unseen |= summary.places
        if summary.is_indirect or self.survey.callees.calls_parameter(closure.function):
            summary = summary.join(self._any_stored())
        elif summary.is_foreign:
            self._hand_over()
        self._run_unseen(summary)
        type = _result_type(self.survey.type_of(closure.function), len(args))
        if not type or not is_plain_data(type):
            self.disowned.update(summary.opens & self.setting.owned)  # The result may be another way to these.
        result = self.symbols.unknown(type)
        if closure.function in self.setting.summarised:
            self.assume(self.symbols.flag())  # It may not return at all.
            self.log.assumed.append(self.returned(closure.function, self.state, args, result))
        return result

    def returned(self, function: Function, state: State, args: Sequence[Value], result: Value) -> Point:
        values = {f"a{position}": arg for position, arg in enumerate(args)}
        return Point(f"{RESULT} {self.survey.name_of(function)}", state.path.term, {**values, "r": result}, {})

    def _run_unseen(self, summary: Summary) -> None:
        stateful, self.runs_unknown_values = self.setting.stateful, True
        if self.setting.establishes and summary.is_foreign:
            self.let_client_run()
        elif summary.is_foreign or summary.writes:
            disturbed = {slot.constructor for slot in (*summary.writes, *(summary.opens if summary.writes else ()))}
            disturbed |= set(stateful) if not summary.opens.isdisjoint(self.setting.owned) and summary.writes else set()
            effects = Effects(summary.is_foreign)
            effects.wide = {(slot, region) for slot in summary.writes for region in (None, *summary.opens)}
            closed = [each for each in stateful if each not in disturbed] if summary.is_foreign else []
            self.close(closed)
            self.forget(effects, closed)
            self.spoil([each for each in stateful if each in disturbed])
        self.epoch += 1
        if self.handlers:
            self.log.fatal.append((self.state.path.term, Places(summary.places, self.survey.bits, fatal=True)))
        if summary.places or summary.can_fail or self.handlers:
            self.may_raise(Places(summary.places, self.survey.bits))

    def _call_unknown(self, callee: Value, args: Sequence[Value]) -> Value:
        self.lose(Block(None, args))
        type = callee.type if isinstance(callee, Unknown) else None
        if isinstance(callee, Unknown) and callee.is_given and type and len(arrows(type)) >= len(args):
            self._call_back()
            return self.symbols.unknown(_result_type(type, len(args)), is_given=True)
        self.run_stored()
        return self.symbols.unknown(_result_type(type, len(args)))

    def run_stored(self) -> None:
        self._run_unseen(self._any_stored())

    def _any_stored(self) -> Summary:
        """Of an unknown function that is called here. See `Problem` for the failures in a call that is fresh."""
        self.unknown_calls.append(self.state.path.term)
        places = 0 if self.setting.is_fresh else self.unknown_places
        return self.survey.stored.join(self.loose)._replace(places=places, can_fail=True)

    @property
    def unknown_places(self) -> int:
        return self.survey.stored.places & self.setting.stored | self.loose.places

    def _call_back(self) -> None:
        self.let_client_run()
        if self.handlers:
            self.may_raise(())

    def _hand_over(self) -> None:
        """Unknown code gets values that may hold any stored function, whose failures count for the caller."""
        places = Places(self.unknown_places, self.survey.bits)
        self.log.handed.append((self.state.path.term, places))

    def opaque(self, node: Primitive, args: Sequence[Value]) -> Value:
        member = node.member if isinstance(node, core.Supplied) else None
        if member and (is_lawful(node) or not args):
            return self.symbols.unknown(_result_type(member.type, len(args)), is_given=True)
        if (dimension := bigarrays.measure(self, node, args)) is not None:
            return dimension
        if core.first_literal(node) == core.SIZE_OF_BLOCK and isinstance(args[0], Unknown):
            return self.views.attribute(args[0], "size")
        if ends := bigarrays.element_range(node):
            return self.symbols.fresh(ends)
        if is_inert(node):
            self.lose(Block(None, args))
            self.epoch += bigarrays.writes(node)
            if isinstance(node, core.Cast) and not self.is_data(args[0]):
                self._hand_over()
            result = self.symbols.unknown()
            result.is_data = not isinstance(node, core.Cast)
            return result
        if isinstance(node, core.Opaque) and hides_own_code(node):
            if self.setting.establishes:
                raise Undecided("some code was not read")
            self.log.unread.append(self.state.path.term)
            raise Ends
        if not (isinstance(node, core.Opaque) and assumption(node)):
            self.fail(Site(node.at, OPAQUE))
        promise = bigarrays.promise(self, node, args)
        self.lose(Block(None, args))
        signature = node.signature if isinstance(node, core.ForeignCode) else None
        declared = [each.args[0] for each in arrows(signature, len(args))] if signature else []
        if not all(self.is_data(arg) or (type and holds_no_code(type)) for arg, type in zip_longest(args, declared)):
            self._hand_over()
        self._call_back()
        returned = _result_type(signature, len(args))
        returned = returned if returned and holds_no_code(returned) else None
        result = self.symbols.unknown(_result_type(member.type, len(args)) if member else returned, bool(member))
        self.assume(promise(result))
        return result

    def lose_closure(self, closure: Closure) -> None:
        if closure in self._following:
            return
        summary = self.summary_of(closure)
        if closure.function not in self._loose:
            self._loose.add(closure.function)
            self.loose = self.loose.join(summary)
        is_top = closure.function in self.entries and closure.calls is None and not closure.args
        is_followed = self._matters(summary) or (closure.function in self.setting.followed and not is_top)
        if summary.places & self.setting.late:
            is_followed |= self.steps < self.most_steps
            self.unseen |= 0 if is_followed else summary.places
        for part in [*closure.captured.values(), *closure.args]:
            self._loosen(part, set())
            self.lose(part, follows=not is_followed)
        if is_followed:
            self.follow(closure)

    def _loosen(self, value: Value, seen: set[Value]) -> None:
        """The closures in it may be called from an unknown one."""
        if isinstance(value, Closure) and value.function not in self._loose:
            self._loose.add(value.function)
            self.loose = self.loose.join(self.summary_of(value))
        if not isinstance(value, Term) and value not in seen:
            seen.add(value)
            for part in parts_of(value):
                self._loosen(part, seen)

    def follow(self, closure: Closure, types: Collection[Type] = ()) -> None:
        """Evaluate a call that unknown code may make later, with any arguments."""
        before, self.tries = (self.state, self.raised, self.tries), 0
        self.state, self.raised = State(self.state.path.then(closure.exists), self.state.heap, {}), []
        self._following.add(closure)
        self.handlers += 1
        try:
            self.forget(Effects(everything=True), self.setting.stateful, is_boundary=True)
            count = self.arity(closure) - len(closure.args)
            args = [self.symbols.unknown(each) for each in [*types, *[None] * count][:count]]
            outcomes = self.attempt(self.state, TRUE, partial(self.apply, closure, args, True))
            self.leave([*outcomes, *self.raised])
        finally:
            self._following.discard(closure)
            self.handlers -= 1
            self.state, self.raised, self.tries = before


def _result_type(type: Type | None, count: int) -> Type | None:
    found = arrows(type, count) if type else []
    return None if len(found) < count else found[-1].args[1] if found else type
