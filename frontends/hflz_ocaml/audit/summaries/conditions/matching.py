"""Evaluate patterns, the cases of a `match`, and handlers on symbolic values."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from hflz_chc.terms import FALSE, TRUE, Term, and_, eq, not_, num, or_
from hflz_ocaml.audit.summaries.conditions.machine import Setting
from hflz_ocaml.audit.summaries.conditions.maps import Maps
from hflz_ocaml.audit.summaries.conditions.privacy import may_refine_types
from hflz_ocaml.audit.summaries.conditions.states import Ends, Outcome, Raise, State
from hflz_ocaml.audit.summaries.conditions.survey import Survey
from hflz_ocaml.audit.summaries.conditions.symbols import within
from hflz_ocaml.audit.summaries.conditions.values import CELLS, Block, Environment, Object, Text, Value, component
from hflz_ocaml.audit.verdicts.sites import can_fail, is_refutable, reraises
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Case, Match, Pattern, Primitive
from hflz_ocaml.ir.predefined import MATCH_FAILURE

_can_fail, _is_refutable, _reraises = cache(can_fail), cache(is_refutable), cache(reraises)


class Matching(Maps):
    """`caught` has, for each `raise` that passes an exception on, those that its handler may have taken."""

    def __init__(self, survey: Survey, setting: Setting) -> None:
        super().__init__(survey, setting)
        self.caught: dict[Primitive, Sequence[Raise]] = {}

    def bind(self, pattern: Pattern, value: Value, env: Environment) -> None:
        """A mismatch is a failure."""
        if isinstance(pattern, core.Named) and isinstance(pattern.inner, core.Wildcard):
            env[pattern.binder] = value
        elif not isinstance(pattern, core.Wildcard):
            condition = self._test(pattern, value, env)
            if _is_refutable(pattern):
                self.check(condition, pattern.at, MATCH_FAILURE)
            else:
                self.assume(condition)

    def _test(self, pattern: Pattern, value: Value, env: Environment) -> Term:
        """Binds its variables, which mean something only where the result holds."""
        views = self.views
        match pattern:
            case core.Wildcard():
                return TRUE
            case core.Named():
                env[pattern.binder] = value
                return self._test(pattern.inner, value, env)
            case core.Constant():
                return self._is_constant(pattern.value, value)
            case core.Interval():
                return within(self.number(value), (pattern.low, pattern.high))
            case core.Components():
                items = enumerate(pattern.items)
                return and_([self._test(item, views.field(value, component(i)), env) for i, item in items])
            case core.Alternatives():
                return self._alternatives(pattern, value, env)
            case core.Cells():
                fits = eq(views.length(value), num(len(pattern.items)))
                return self._parts(fits, pattern.items, lambda i: self.cell(self.read(value, CELLS), num(i)), env)
        constructor, slots = pattern.constructor, self.survey.slots_of(pattern.constructor)
        if may_refine_types(constructor):
            views.trusts_uses = False
        for leaf in views.leaves(value) if constructor.declaration.is_open else ():
            made_with = leaf.constructor if isinstance(leaf, Block | Object) else None
            if made_with and made_with is not constructor and (made_with.is_supplied or constructor.is_supplied):
                self.lose(leaf)  # The two may be one exception, and then the unknown fields are its own.
        return self._parts(views.has(value, constructor), pattern.items, lambda i: self.read(value, slots[i]), env)

    def _parts(self, head: Term, items: Sequence[Pattern], part: Callable[[int], Value], env: Environment) -> Term:
        """The parts are read on a path on which they exist."""
        wanted = [(i, item) for i, item in enumerate(items) if not isinstance(item, core.Wildcard)]
        if head is FALSE or not wanted:
            return head
        state = self.state
        self.state = State(state.path.then(head), state.heap, state.opened)
        tests = [self._test(item, part(i), env) for i, item in wanted]
        self.state = state
        return and_([head, *tests])

    def _is_constant(self, constant: int | float | bytes, value: Value) -> Term:
        if isinstance(constant, bool):
            return self.views.truth(value) if constant else not_(self.views.truth(value))
        if isinstance(constant, bytes):
            return self.equal_texts(Text(num(len(constant)), constant), value)
        return self.symbols.flag() if isinstance(constant, float) else eq(self.number(value), self.numeral(constant))

    def _alternatives(self, pattern: core.Alternatives, value: Value, env: Environment) -> Term:
        conditions: list[Term] = []
        bound: Environment = {}
        for item in reversed(pattern.items):
            own: Environment = {}
            if (condition := self._test(item, value, own)) is not FALSE:
                bound = {name: self.views.merged(condition, each, bound.get(name, each)) for name, each in own.items()}
                conditions.append(condition)
        env.update(bound)
        return or_(conditions[::-1])

    def match(self, node: Match, env: Environment) -> Value:
        if not node.handlers:
            return self._cases(node, self.evaluate(node.subject, env), env)
        outer, self.raised = self.raised, []
        self.handlers, self.tries = self.handlers + 1, self.tries + 1
        try:
            returned = self.attempt(self.state, TRUE, partial(self.evaluate, node.subject, env))
        finally:
            raised, self.raised = self.raised, outer
            self.handlers, self.tries = self.handlers - 1, self.tries - 1
        outcomes = [
            each
            for state, value in returned
            for each in self.attempt(state, TRUE, partial(self._cases, node, value, env))
        ]
        caught: list[Raise] = []
        for each in raised:
            (caught if any(self._may_take(case.pattern, each.value) for case in node.handlers) else outer).append(each)
        if caught:
            outcomes += self.attempt(self.state, TRUE, partial(self._handle, node, caught, env))
        return self.join(outcomes)

    def _may_take(self, pattern: Pattern, exception: Value) -> bool:
        return not isinstance(pattern, core.Constructed) or self.views.has(exception, pattern.constructor) is not FALSE

    def _cases(self, node: Match, value: Value, env: Environment) -> Value:
        outcomes, rest = self._choose(node.cases, value, env)
        if rest and _can_fail(node):
            self.attempt(rest, TRUE, partial(self._mismatch, node.at))
        return self.join(outcomes)

    def _mismatch(self, at: int) -> Value:
        self.check(FALSE, at, MATCH_FAILURE)
        raise Ends

    def _handle(self, node: Match, caught: Sequence[Raise], env: Environment) -> Value:
        exception, before = self.join([Outcome(each.state, each.value) for each in caught]), self.caught
        self.caught = {**before, **dict.fromkeys(_reraises(node), caught)}
        try:
            outcomes, rest = self._choose(node.handlers, exception, env)
        finally:
            self.caught = before
        if rest:
            self.pass_on(rest, caught)
        return self.join(outcomes)

    def pass_on(self, state: State, caught: Sequence[Raise]) -> None:
        for each in caught:
            path = state.path if len(caught) == 1 else state.path.then(each.state.path.term)
            self.raised.append(each._replace(state=state._replace(path=path)))

    def _choose(self, cases: Sequence[Case], value: Value, env: Environment) -> tuple[list[Outcome], State | None]:
        """Also gives the state in which no case is taken."""
        outcomes: list[Outcome] = []
        for case in cases:
            state = self.state
            if (condition := state.path.decided(self._test(case.pattern, value, env))) is FALSE:
                continue
            if case.guard:
                guard = partial(self.evaluate, case.guard, env)
                tested = self.attempt(state, TRUE, partial(self.branch, condition, guard, lambda: FALSE))
                if not tested:
                    return outcomes, None
                state = tested[0].state
                if (condition := state.path.decided(self.views.truth(tested[0].value))) is FALSE:
                    continue
            outcomes += self.attempt(state, condition, partial(self.evaluate, case.body, env))
            if condition is TRUE:
                return outcomes, None
            self.state = State(state.path.then(not_(condition)), state.heap, state.opened)
        return outcomes, self.state
