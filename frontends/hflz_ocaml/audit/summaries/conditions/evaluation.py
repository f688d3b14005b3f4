"""Evaluate the core language on symbolic values, which gives the verification conditions of a piece of code."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from hflz_chc.terms import FALSE, TRUE, Term, boolean, num
from hflz_ocaml.audit.summaries.conditions.counters import direction
from hflz_ocaml.audit.summaries.conditions.machine import Setting
from hflz_ocaml.audit.summaries.conditions.states import Ends, Outcome
from hflz_ocaml.audit.summaries.conditions.sums import Sums
from hflz_ocaml.audit.summaries.conditions.survey import Survey
from hflz_ocaml.audit.summaries.conditions.values import (
    NEVER,
    UNIT,
    Block,
    Closure,
    Environment,
    Object,
    Slot,
    Text,
    Unknown,
    Value,
)
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Binder, Definition, Expression, Function, Primitive
from hflz_ocaml.ir.maps import ON_MAPS

_BEFORE_THE_CALL = -10_000_000


class Evaluator(Sums):
    """A top-level definition is evaluated when it is first used, at a time before the call, and in any state."""

    def __init__(self, survey: Survey, setting: Setting) -> None:
        super().__init__(survey, setting)
        self._globals: dict[Binder, tuple[Term, Value]] = {}
        self._modules: dict[object, Unknown] = {}
        self._once: dict[str, Value] = {}
        self._early_clock = _BEFORE_THE_CALL
        self._probes: dict[core.Apply, list[tuple[Function, int]]] = {}
        for function, (node, held) in sorted(setting.probes, key=lambda each: (each[0].at, each[1].held)):
            self._probes.setdefault(node, []).append((function, held))

    def evaluate(self, node: Expression, env: Environment) -> Value:
        self.steps += 1
        return _RULES[type(node)](self, node, env)

    def _all(self, nodes: Sequence[Expression], env: Environment) -> list[Value]:
        return [self.evaluate(node, env) for node in reversed(nodes)][::-1]

    def _constant(self, node: core.Constant, env: Environment) -> Value:
        if isinstance(node.value, bool):
            return boolean(node.value)
        if isinstance(node.value, bytes):
            return Text(num(len(node.value)), None if self.survey.may_change_literals else node.value)
        return self.floats.constant(node.value) if isinstance(node.value, float) else self.numeral(node.value)

    def _use(self, node: core.Use, env: Environment) -> Value:
        value = env.get(node.binder)
        return self.top_level(node.binder) if value is None else value

    def top_level(self, binder: Binder) -> Value:
        if (slot := self.survey.shared.get(binder)) and slot in self.setting.owned:
            return self.read(self._module(slot), slot)
        if binder not in self._globals:
            self.initialise(self.survey.unit_of[binder])
        condition, value = self._globals[binder]
        self.assume(condition)
        return value

    def _module(self, slot: Slot) -> Unknown:
        if slot.constructor not in self._modules:
            module = self.symbols.part(f"module {len(self._modules)}", _BEFORE_THE_CALL, None)
            self._modules[slot.constructor], module.is_in_scope = module, True
        return self._modules[slot.constructor]

    def initialise(self, unit: Definition) -> None:
        env: Environment = {}
        if all(isinstance(value, Function) and core.plain_variable(name) for name, value in unit.bindings):
            self._define(unit, env)
            for closure in env.values():
                assert isinstance(closure, Closure)
                closure.exists = TRUE
            self._globals.update({name: (TRUE, env[name]) for name in unit.binders})
            return
        unread = len(self.top_log.unread)
        outcomes = self.early(partial(self._define, unit, env))
        condition = outcomes[0].state.path.term if outcomes else FALSE
        if len(self.top_log.unread) > unread:
            condition, env = TRUE, {name: self.symbols.unknown() for name in unit.binders}
        self._globals.update({name: (condition, env.get(name, UNIT)) for name in unit.binders})

    def early(self, action: Callable[[], Value]) -> list[Outcome]:
        """Run it before the call. Anything may have happened since to the objects that it makes."""
        saved = (
            self.state,
            self.log,
            self.raised,
            self.handlers,
            self.changes,
            self.objects,
            self.losses,
            self.loop_start,
        )
        clock, tries, self.tries = self.symbols.clock, self.tries, 0
        self.symbols.clock = min(clock, self._early_clock) if clock >= 0 else clock
        self.log, self.raised, self.handlers, self.loop_start = self.top_log, [], 0, -NEVER
        self.changes, self.objects, self.losses = [], [], []
        try:
            outcomes = self.attempt(self.start(), TRUE, action)
            for each in list(self.objects):
                self.lose(UNIT if each.owner else each)
            self.leave([*outcomes, *self.raised])
            for each in self.objects:
                each.is_global = True
            return outcomes
        finally:
            (
                self.state,
                self.log,
                self.raised,
                self.handlers,
                self.changes,
                self.objects,
                self.losses,
                self.loop_start,
            ) = saved
            self.tries = tries
            if clock >= 0:
                self._early_clock, self.symbols.clock = self.symbols.clock, clock

    def _define(self, definition: Definition, env: Environment) -> Value:
        if not definition.recursive:
            for pattern, expression in definition.bindings:
                self.bind(pattern, self.evaluate(expression, env), env)
            return UNIT
        functions = [value for _, value in definition.bindings if isinstance(value, Function)]
        if len(functions) < len(definition.bindings):
            # These values hold objects that are lost only after this point.
            env.update(
                {name: self.symbols.part(str(self.symbols.tick()), NEVER - 1, None) for name in definition.binders}
            )
            self.lose(Block(None, [self.evaluate(value, env) for _, value in definition.bindings]))
            return UNIT
        free = [name for each in functions for name in self.survey.callees.free(each)]
        captured = {name: env[name] for name in free if name in env and name not in definition.binders}
        for name, function in zip(definition.binders, functions, strict=True):
            closure = env[name] = Closure(function, captured)
            closure.group = definition
        return UNIT

    def _function(self, node: Function, env: Environment) -> Value:
        closure = Closure(node, {name: env[name] for name in self.survey.callees.free(node) if name in env})
        closure.exists = self.state.path.term
        return closure

    def _let(self, node: Expression, env: Environment) -> Value:
        while isinstance(node, core.Let):
            self._define(node.definition, env)
            if not self.setting.wraps and (sign := direction(node)):
                cell = env[node.definition.binders[0]]
                assert isinstance(cell, Object)
                cell.direction = sign
            node = node.body
        return self.evaluate(node, env)

    def _if(self, node: core.If, env: Environment) -> Value:
        condition = self.views.truth(self.evaluate(node.condition, env))
        return self.branch(
            condition, partial(self.evaluate, node.then, env), partial(self.evaluate, node.otherwise, env)
        )

    def _tuple(self, node: core.Tuple, env: Environment) -> Value:
        return Block(None, self._all(node.items, env)) if node.items else UNIT

    def _construct(self, node: core.Construct, env: Environment) -> Value:
        constructor, slots = node.constructor, self.survey.slots_of(node.constructor)
        base = self.evaluate(node.base, env) if node.base else UNIT
        pairs = reversed(list(zip(node.items, slots, strict=True)))
        fields = [self.evaluate(item, env) if item else self.read(base, slot) for item, slot in pairs][::-1]
        for slot, field in zip(slots, fields, strict=True) if self.setting.refined else ():
            self.refine(slot, field)
        has_state = constructor.is_mutable or constructor in self.setting.stateful
        value = self.allocate(constructor, fields, slots) if has_state else Block(constructor, fields)
        self.made(value, constructor)
        return value

    def _get(self, node: core.Get, env: Environment) -> Value:
        if isinstance(node.record, core.Use) and (constant := self.survey.settings.get(node.record.binder)):
            return self._constant(constant, env)
        return self.read(self.evaluate(node.record, env), self.survey.slots_of(node.constructor)[node.position])

    def _set(self, node: core.Set, env: Environment) -> Value:
        record, value = self._all([node.record, node.value], env)
        self.write(record, self.survey.slots_of(node.constructor)[node.position], value)
        self.note_assignment(node, value)
        return UNIT

    def _primitive(self, node: Primitive, env: Environment) -> Value:
        if node in self.caught:
            self.pass_on(self.state, self.caught[node])
            raise Ends
        if node.name == "opaque":
            return self.opaque(node, ())
        if node.name == "once":
            return self._shared(node)
        args = self._all(node.args, env)
        self.epoch += "Random.State." in node.library  # The model's generators do not change.
        return self.on_map(node, args) if node.name in ON_MAPS else self.operate(node, args)

    def _shared(self, node: Primitive) -> Value:
        if (name := core.first_literal(node)) not in self._once:
            outcomes = self.early(partial(self.evaluate, node.args[1], {}))
            self._once[name] = outcomes[0].value if outcomes else UNIT
        return self._once[name]

    def _application(self, node: core.Apply, env: Environment) -> Value:
        args = self._all(node.args, env)
        if isinstance(node.function, core.Opaque):
            return self.opaque(node.function, args)
        callee = self.evaluate(node.function, env)
        for function, held in self._probes.get(node, ()):
            self.lose(Block(None, args), follows=False)  # The closure may have captured any of them.
            self._probe(function, [*[self.symbols.unknown() for _ in range(held)], *args])
        path = node.function.origin
        return self.call_library(path, callee, args) if path else self.apply(callee, args)

    def _probe(self, function: Function, args: Sequence[Value]) -> None:
        """What would fail if the call went to some closure of this function."""
        free = [name for name in self.survey.callees.free(function) if name not in self.survey.unit_of]
        closure = Closure(function, {name: self.symbols.unknown() for name in free})
        before, start = (self.state, self.raised, self._probes), len(self.log.reached)
        self.raised, self._probes = [], {}
        try:
            self.attempt(self.state, self.symbols.flag(), partial(self.enter, closure, args[: self.arity(closure)], {}))
        finally:
            self.state, self.raised, self._probes = before
        self.log.probed += self.log.reached[start:]


_Rule = Callable[[Evaluator, Any, Environment], Value]


class _Rules(dict[type, _Rule]):
    def __missing__(self, kind: type) -> _Rule:
        self[kind] = self[kind.__mro__[1]]
        return self[kind]


_RULES = _Rules(
    {
        core.Constant: Evaluator._constant,
        core.Use: Evaluator._use,
        core.Tuple: Evaluator._tuple,
        core.Construct: Evaluator._construct,
        core.Get: Evaluator._get,
        core.Set: Evaluator._set,
        core.Primitive: Evaluator._primitive,
        core.Argument: lambda self, node, env: self.symbols.unknown(node.shape),
        core.Sealed: lambda self, node, env: self.evaluate(node.value, env),
        core.Function: Evaluator._function,
        core.Apply: Evaluator._application,
        core.If: Evaluator._if,
        core.Match: Evaluator.match,
        core.Let: Evaluator._let,
    }
)
