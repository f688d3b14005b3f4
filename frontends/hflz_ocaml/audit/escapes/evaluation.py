"""Evaluate the core language on abstract values."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import compress
from typing import Any, TypeGuard

from hflz_ocaml.audit.escapes.flow import Throw
from hflz_ocaml.audit.escapes.hooks import RUN_HOOKS, may_set_hooks
from hflz_ocaml.audit.escapes.operations import Operations
from hflz_ocaml.audit.escapes.ranges import inlined
from hflz_ocaml.audit.escapes.revisions import Revisions
from hflz_ocaml.audit.escapes.shapes import hides_functions
from hflz_ocaml.audit.escapes.values import ARRAY, PLAIN, Atom, Block, Job, Value, head_of, joined
from hflz_ocaml.audit.escapes.whole_files import whole_read
from hflz_ocaml.audit.verdicts.sites import (
    LIBRARY_STATE,
    SEALED_VALUES,
    STANDARD_HOOKS,
    Cause,
    can_fail,
    exception_name,
    is_refutable,
    reraises,
)
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Case, Definition, Expression, Pattern, Primitive
from hflz_ocaml.ir.predefined import EXCEPTIONS, MATCH_FAILURE
from hflz_ocaml.ir.types import Constructor, Declaration
from hflz_ocaml.ir.units import Reading

_AT_EXIT = "at_exit"
_MATCH = Cause("a match")


class Evaluator(Operations):
    def __init__(self, allowance: int, reading: Reading, functors: Sequence[str]) -> None:
        super().__init__(allowance, reading)
        self._revisions = Revisions(self, functors)
        self._once: dict[str, Job] = {}
        """The state of the standard library, by name."""
        self.at_risk: Collection[Declaration] = ()
        """Code that looks into one of these types assumes that opaque code has left it alone."""
        self._library_state, self._may_have_hooks = reading.library_state, may_set_hooks(reading)
        self._can_fail: dict[object, bool] = {}
        self._reraises: dict[Primitive, Case] = {}

    def finish(self) -> None:
        super().finish()
        while jobs := self._revisions.revise():
            self.wake(jobs)
            super().finish()

    def evaluate(self, node: Expression) -> Value:
        return _RULES[type(node)](self, node)

    def look_up(self, binder: core.Binder) -> Value:
        if binder in self._library_state:
            self.note(LIBRARY_STATE)
        return super().look_up(binder)

    def run_body(self, function: core.Function, args: Sequence[Value]) -> Value:
        for param, value in zip(function.params, args, strict=True):
            self._bind(self.job, param, value)
        return self.evaluate(function.body)

    def define(self, scope: Job, definition: Definition) -> None:
        if definition.recursive:
            for binder in definition.binders:
                self.assign(scope, binder, PLAIN)
        for pattern, expression in definition.bindings:
            value = self.evaluate(expression)
            if not definition.recursive:
                self.ranges.define(pattern, expression)
            elif not isinstance(expression, core.Function) and scope is self.job:
                for binder in definition.binders:
                    scope.watchers.setdefault(binder, {})[scope] = None
            self._bind(scope, pattern, value)
            if type(pattern) is not core.Wildcard and self._may_fail(pattern, is_refutable):
                self.fail(pattern.at, MATCH_FAILURE, _MATCH)

    def _may_fail(self, node: Any, test: Callable[[Any], bool]) -> bool:
        if node not in self._can_fail:
            self._can_fail[node] = test(node)
        return self._can_fail[node]

    def _bind(self, scope: Job, pattern: Pattern, value: Value) -> None:
        while isinstance(pattern, core.Named):
            self.assign(scope, pattern.binder, value)
            pattern = pattern.inner
        if isinstance(pattern, core.Wildcard):
            return
        self.look_at(value)
        if isinstance(pattern, core.Constant | core.Interval):
            return
        if isinstance(pattern, core.Constructed):
            self.rely_on(pattern.constructor.declaration)
        for position, item in enumerate(pattern.items):
            if type(item) is not core.Wildcard:
                self._bind(scope, item, value and self._part_for(pattern, position, value))

    def _part_for(self, pattern: Pattern, position: int, value: Value) -> Value:
        if isinstance(pattern, core.Constructed):
            return self._field(value, pattern.constructor, position)
        if isinstance(pattern, core.Components):
            return self.project(value, ("*", len(pattern.items)), position)
        return self.project(value, ARRAY, 0) if isinstance(pattern, core.Cells) else value

    def rely_on(self, declaration: Declaration | None) -> None:
        if declaration in self.at_risk:
            self.note(SEALED_VALUES)

    def _field(self, value: Value, constructor: Constructor, position: int) -> Value:
        self.look_at(value)
        self.rely_on(constructor.declaration)
        if not value or self.shapes.plain_fields(constructor)[position]:
            return PLAIN
        return self.project(value, head_of(constructor), position, constructor)

    def _use(self, node: core.Use) -> Value:
        value = self.job.variables.get(node.binder)
        return self.look_up(node.binder) if value is None else value

    def _tuple(self, node: core.Tuple) -> Value:
        return self.record(node, [self.evaluate(item) for item in node.items])

    def _construct(self, node: core.Construct) -> Value:
        constructor, base = node.constructor, self.evaluate(node.base) if node.base else PLAIN
        fields = [
            self.evaluate(item) if item else self._field(base, constructor, position)
            for position, item in enumerate(node.items)
        ]
        if any(fields) and self.has_ill_typed:
            self.look_at(*[value for value, own in zip(fields, constructor.fields, strict=True) if own.type.name])
            self.look_into(joined([*compress(fields, self.shapes.plain_fields(constructor))]))
        if constructor.local and isinstance(identity := node.items[0], core.Use):
            self._revisions.identities[constructor].add(identity.binder)
        if (
            any(fields)
            or hides_functions(constructor.declaration)
            or (constructor.is_mutable and self._may_be_filled(node))
        ):
            return self.block(node, head_of(constructor), fields, constructor)
        return frozenset([self.exception(constructor)]) if constructor.declaration is EXCEPTIONS else PLAIN

    def _may_be_filled(self, node: core.Construct) -> bool:
        """Whether an assignment may give it a field that is not plain."""
        triples = zip(node.constructor.fields, self.shapes.plain_fields(node.constructor), node.items, strict=True)
        return any(
            field.mutable and not plain and not (item and self.is_scalar(item)) for field, plain, item in triples
        )

    def _get(self, node: core.Get) -> Value:
        return self._field(self.evaluate(node.record), node.constructor, node.position)

    def _set(self, node: core.Set) -> Value:
        record, value = self.evaluate(node.record), self.evaluate(node.value)
        self.look_at(record)
        self.store(record, head_of(node.constructor), node.position, value, node.constructor)
        return PLAIN

    def _primitive(self, node: Primitive) -> Value:
        if node in self._reraises:
            self.raised |= self.job.made[self._reraises[node]]
            return PLAIN
        if node.name == "once":
            if (name := core.first_literal(node)) not in self._once:
                self._once[name] = Job(partial(self.evaluate, node.args[1]), self.top)
            value = self.demand(self._once[name])
            self.write(self.at_exit, value if name == _AT_EXIT else PLAIN)
            return value
        if self._may_have_hooks and node.name in RUN_HOOKS and not isinstance(node, core.Unmet):
            self.note(STANDARD_HOOKS)
        return self.operate(node, [self.evaluate(arg) for arg in node.args])

    def _application(self, node: core.Apply) -> Value:
        args = [self.evaluate(arg) for arg in node.args]
        if function := inlined(node):
            for param, arg in zip(function.params, node.args, strict=True):
                self.ranges.define(param, arg)
            return self.run_body(function, args)
        if isinstance(node.function, core.Opaque):
            return self.opaque(node.function, args)
        return self.call(node, self.evaluate(node.function), args)

    def _if(self, node: core.If) -> Value:
        self.look_at(self.evaluate(node.condition))
        if (choice := self.ranges.decides(node.condition)) is not None:
            return self.evaluate(node.then if choice else node.otherwise)
        return joined([self.evaluate(node.then), self.evaluate(node.otherwise)])

    def _let(self, node: Expression) -> Value:
        while isinstance(node, core.Let):
            if (at := whole_read(node)) is not None:
                self.whole_reads.add(at)
            self.define(self.job, node.definition)
            node = node.body
        return self.evaluate(node)

    def _match(self, node: core.Match) -> Value:
        if node.handlers:
            before, self.raised = self.raised, 0
            value = self.evaluate(node.subject)
            caught, self.raised = self.raised, before
            result = self._handle(node, caught)
        else:
            value, result = self.evaluate(node.subject), PLAIN
        self.ranges.define(node.cases[0].pattern, node.subject)
        cases = self._cases_of_force(node.subject, node.cases) if _is_lazy_state(node.subject) else node.cases
        result = joined([result, *[self._case(case, value) for case in cases]])
        if not node.is_total and self._may_fail(node, can_fail):
            self.fail(node.at, MATCH_FAILURE, _MATCH)
        return result

    def _cases_of_force(self, state: core.Get, cases: Sequence[Case]) -> Sequence[Case]:
        """Without the one that raises `Lazy.Undefined`, unless the value may be forced while it is computed."""
        named = {case.pattern.constructor.name: case for case in cases if isinstance(case.pattern, core.Constructed)}
        if "Failed" not in named:
            return cases
        self._revisions.leaves_running |= any(
            isinstance(each, core.Set) for each in traversal.walk(named["Failed"].body)
        )
        suspensions = frozenset(self.atoms(self.evaluate(state.record), head_of(state.constructor)))
        if self._revisions.may_be_running(named["Running"], suspensions):
            return cases
        return [case for case in cases if case is not named["Running"]]

    def _case(self, case: Case, value: Value) -> Value:
        self._bind(self.job, case.pattern, value)
        if case.guard:
            self.look_at(self.evaluate(case.guard))
        return PLAIN if case.guard and self.ranges.decides(case.guard) is False else self.evaluate(case.body)

    def _handle(self, node: core.Match, caught: int) -> Value:
        if caught and node.handlers[0] not in self._can_fail:
            self._can_fail[node.handlers[0]] = False
            self._reraises.update(reraises(node))
        result = PLAIN
        for case in node.handlers:
            taken = [throw for throw in self.throws.among(caught) if _may_match(case.pattern, throw[1])]
            if taken:
                self.job.made[case] = sum([self.throws[each] for each in taken])
                result |= self._run_handler(case, taken)
            if not case.guard or self._only_tests_instance(case):
                caught -= sum([self.throws[each] for each in taken if self._must_match(case.pattern, each[1])])
        self.raised |= caught
        return result

    def _run_handler(self, case: Case, taken: Sequence[Throw]) -> Value:
        exceptions = frozenset([exception for _, exception in taken])
        if (wrapper := _wrapper(case)) and not any(site for site, _ in taken):
            # What is no site, such as a failure of `close_in`, does not become one by being wrapped.
            self._bind(self.job, case.pattern, exceptions)
            for each in self.evaluate(wrapper):
                self.throw(None, each)
            return PLAIN
        return self._case(case, exceptions)

    def _only_tests_instance(self, case: Case) -> bool:
        """Whether its guard is only the test of a local exception's identity, which the reader has added."""
        pattern, guard = case.pattern, case.guard
        while isinstance(pattern, core.Named):
            pattern = pattern.inner
        if not (isinstance(pattern, core.Constructed) and pattern.constructor.local and isinstance(guard, Primitive)):
            return False
        # The reader's tests come before any other part of a guard, so a lone primitive is the only one.
        self._revisions.identities[pattern.constructor].add(traversal.mentions(guard)[1])
        return True

    def _must_match(self, pattern: Pattern, exception: Atom) -> bool:
        if isinstance(pattern, core.Named):
            return self._must_match(pattern.inner, exception)
        if isinstance(pattern, core.Alternatives):
            return any(self._must_match(item, exception) for item in pattern.items)
        if not isinstance(pattern, core.Constructed):
            return True
        if not isinstance(exception, Block) or exception.constructor is not pattern.constructor:
            return False
        return not any(map(is_refutable, pattern.items)) and self._revisions.is_one_exception(pattern.constructor)


def _is_lazy_state(node: Expression) -> TypeGuard[core.Get]:
    """Whether it reads the state of a lazy value, in the library's model."""
    if not isinstance(node, core.Get):
        return False
    declaration = node.constructor.declaration
    return declaration.prefix == "Lazy." and declaration.is_stand_in


def _wrapper(case: Case) -> core.Construct | None:
    """The `Finally_raised` that this handler raises, if it is that of `Fun.protect`."""
    body = case.body
    if isinstance(body, Primitive) and body.name == "raise" and body.library:
        made = body.args[0]
        if isinstance(made, core.Construct) and exception_name(made.constructor) == "Fun.Finally_raised":
            return made
    return None


def _may_match(pattern: Pattern, exception: Atom) -> bool:
    if isinstance(pattern, core.Named):
        return _may_match(pattern.inner, exception)
    if isinstance(pattern, core.Alternatives):
        return any(_may_match(item, exception) for item in pattern.items)
    if isinstance(pattern, core.Constructed) and isinstance(exception, Block) and (own := exception.constructor):
        return own.name == pattern.constructor.name or own.is_supplied or pattern.constructor.is_supplied
    return True


class _Rules(dict[type, Callable[[Evaluator, Any], Value]]):
    def __missing__(self, kind: type) -> Callable[[Evaluator, Any], Value]:
        self[kind] = self[kind.__mro__[1]]
        return self[kind]


_RULES = _Rules(
    {
        core.Constant: lambda evaluator, node: PLAIN,
        core.Argument: lambda evaluator, node: evaluator.shapes.of(node.shape),
        core.Sealed: lambda evaluator, node: evaluator.evaluate(node.value),
        core.Use: Evaluator._use,
        core.Tuple: Evaluator._tuple,
        core.Construct: Evaluator._construct,
        core.Get: Evaluator._get,
        core.Set: Evaluator._set,
        core.Primitive: Evaluator._primitive,
        core.Function: Evaluator.closure,
        core.Apply: Evaluator._application,
        core.If: Evaluator._if,
        core.Let: Evaluator._let,
        core.Match: Evaluator._match,
    }
)
