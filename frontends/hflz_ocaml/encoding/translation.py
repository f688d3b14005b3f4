"""Translate a monomorphic program to a ν-formula that is valid only if no run of the program fails.

    let rec sum n = if n <= 0 then 0 else n + sum (n - 1)
    let main n = assert (sum n >= n)

    ∀n. Main n true
    Sum n k  =ν (n > 0 ∨ k 0) ∧ (n ≤ 0 ∨ Sum (n - 1) (λr. k (n + r)))
    Main n k =ν Sum n (λr. r ≥ n ∧ k)

The program is evaluated symbolically: an expression yields a value, and adds what it does on the way to the current
`Block`. An expression is evaluated to its end before it is met again, so one table can hold the values of all
variables. Every choice is one ∀, in the order of the run, except that of the entry point when there is only one. Every
run of the program is a path of the formula. Unless something is guessed, the converse holds too.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple, assert_never

from hflz.logic.formulas import TRUE, Formula, Variable, app, free_in, lam
from hflz.logic.reduction import substitute
from hflz.logic.system import System, equation
from hflz.logic.types import PredicateType
from hflz_chc import terms
from hflz_ocaml.encoding.builder import Evaluate, closure, variables
from hflz_ocaml.encoding.calls import handlers_by_exception
from hflz_ocaml.encoding.failures import Failures, Handler, Site
from hflz_ocaml.encoding.layout import Layout, Precision
from hflz_ocaml.encoding.matching import Matcher
from hflz_ocaml.encoding.operations import Operations
from hflz_ocaml.encoding.symbolic import Value, as_function, as_term, as_tuple, in_order, leaves
from hflz_ocaml.encoding.variants import Chain, Flat, Tree
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Binder, Case, Expression, Pattern
from hflz_ocaml.ir.coverage import covers, is_exhaustive
from hflz_ocaml.ir.predefined import MATCH_FAILURE, MIXED, TAGS
from hflz_ocaml.ir.types import BOOL, CHAR, INT, STRING, Constructor, Type, is_mutable
from hflz_ocaml.lowering.callers import is_plain_data
from hflz_ocaml.lowering.flows import within
from hflz_ocaml.program import Program

_MOST_COPIED = 60
_MOST_IN_TURN = 24
"""A `match` with more cases becomes a binary search."""


class Lifted(NamedTuple):
    """A named function, and the equation that it became."""

    equation: str
    binder: Binder
    function: core.Function
    captured: Sequence[Variable]


class Translation(NamedTuple):
    system: System
    layout: Layout
    functions: Sequence[Lifted]
    sites: set[Site]
    opaque: set[Site]


def translation(
    program: Program,
    copy: Expression,
    precision: Precision,
    forbidden: Callable[[Site], bool],
    entries: Sequence[int] | None = None,
) -> Translation:
    """The formula says that no run of the monomorphic `copy` fails at a `forbidden` site. Raises `Untranslatable`."""
    layout = Layout(copy, precision, program.overflow)
    translator = _Translator(layout, failures := Failures(layout, forbidden, entries), program.has_bounded_inputs)
    failures.has_events = "mark" in program.operations
    goal = layout.builder.block(lambda: translator.value(copy)).close(TRUE)
    system = System(goal, tuple(layout.builder.equations))
    return Translation(system, layout, translator.functions, failures.sites, failures.opaque)


class _Translator:
    def __init__(self, layout: Layout, failures: Failures, bounded_inputs: bool) -> None:
        self.functions: list[Lifted] = []
        self._layout, self._builder, self._failures = layout, layout.builder, failures
        self._matcher = Matcher(layout)
        self._operations = Operations(layout, self._matcher, failures, bounded_inputs)
        self._values = self._matcher.values
        self._free: dict[core.Function, list[Binder]] = {}

    def value(self, node: Expression, hint: Pattern | None = None) -> Value:
        """`hint` is the pattern that the value is for, and lends its names to new variables."""
        builder, layout = self._builder, self._layout
        match node:
            case core.Use():
                return self._values[node.binder]
            case core.Constant():
                return self._matcher.constant(node.value)
            case core.Primitive():
                return builder.named(self._operations.apply(node, self._operands(node.args), hint))
            case core.Apply():
                args = self._operands(node.args)
                return self._apply(node.at, self.value(node.function), node.function.type, args, hint)
            case core.Tuple():
                return tuple(self._operands(node.items))
            case core.Construct():
                return self._construct(node)
            case core.Get():
                record = as_tuple(self.value(node.record))
                mutable = node.constructor.fields[node.position].mutable
                return layout.region(node.record.type).read(record, node.position) if mutable else record[node.position]
            case core.Set():
                record_value, new = self._operands([node.record, node.value])
                layout.region(node.record.type).write(record_value, node.position, new)
                return ()
            case core.Argument():
                builder.guesses |= not is_plain_data(node.shape)
                return self._argument(node.type)
            case core.Function():
                return self._function(node.params, node.body, node.type)
            case core.If():
                return self._test(node.condition, node, partial(layout.unknown, node.type, hint, "r"))
            case core.Match():
                return self._try(node, hint) if node.handlers else self._select(node, self.value(node.subject), hint)
            case core.Let():
                self._define(node.definition)
                return self.value(node.body, hint)
            case core.Sealed():
                return self.value(node.value, hint)
        assert_never(node)

    def _test(self, condition: Expression, choice: core.If, result: Evaluate) -> Value:
        """A join would forget what `i < n && a.(i) > 0` has read, so a small branch is copied instead."""
        if isinstance(condition, core.If) and _is_worth_splitting(condition, choice, self._layout.precision):
            yes, no = condition.then, condition.otherwise
            first = as_term(self.value(condition.condition))
            return self._builder.branch(
                first, lambda: self._test(yes, choice, result), lambda: self._test(no, choice, result), result
            )
        test = as_term(self.value(condition))
        return self._builder.branch(test, lambda: self.value(choice.then), lambda: self.value(choice.otherwise), result)

    def _operands(self, nodes: Sequence[Expression | None]) -> list[Value]:
        return [self.value(node) for node in reversed(nodes) if node][::-1]

    def _argument(self, type: Type) -> Value:
        layout, parts = self._layout, within([type])
        trees = [part for part in parts if layout.is_variant(part) and isinstance(layout.form(part), Tree)]
        loose = any(layout.regions.capacity(part) > 1 or part.declaration in (MIXED, TAGS) for part in parts)
        with self._builder.choosing(not trees and not loose and (STRING not in parts or layout.precision.uniform)):
            for part in filter(is_mutable, parts):
                layout.region(part).take_arguments()
            return layout.any_value(type)

    def _construct(self, node: core.Construct) -> Value:
        type, constructor = node.type.resolved(), node.constructor
        form = self._layout.form(type) if self._layout.is_variant(type) else None
        if isinstance(form, Chain) and form.tail == len(node.items) - 1 and isinstance(node.items[-1], core.Construct):
            return self._list(form, node)
        fields: Sequence[Value] = self._operands(node.items)
        if form:
            value = form.construct(constructor, fields := as_tuple(self._builder.shared(tuple(fields), "fun")))
            if fields and not isinstance(form, Flat):
                self._matcher.remember(value, constructor, fields, terms.TRUE)
            return value
        stored = {i: [fields[i]] for i, field in enumerate(constructor.fields) if field.mutable}
        address = self._layout.region(type).allocate(stored) if stored else []
        return *[() if i in stored else field for i, field in enumerate(fields)], *address

    def _list(self, form: Chain, node: core.Construct) -> Value:
        """A literal gets one table, and not one for each of its tails."""
        written: list[Sequence[Expression | None]] = []
        rest: Expression | None = node
        while isinstance(rest, core.Construct) and rest.items:
            written.append(rest.items[:-1])
            rest = rest.items[-1]
        (tail,) = self._operands([rest])
        return form.extended([tuple(self._operands(items)) for items in reversed(written)], tail)

    def _function(self, params: Sequence[Pattern], body: Expression, type: Type) -> Formula:
        """One call may take fewer arguments than there are `params`, or more: see `calls.py`."""
        builder, layout, call = self._builder, self._layout, self._layout.call(type)
        args = [layout.unknown(each, params[i] if i < len(params) else None, "x") for i, each in enumerate(call.params)]
        states = builder.unknown_states(call.touched)
        exits = {e: builder.unknown(layout.exit_shape(layout.payload(e), call.written), "h") for e in call.handlers}
        then = as_function(builder.unknown(layout.exit_shape([call.result], call.written), "k"))

        def evaluate() -> Value:
            for param, arg in zip(params, args, strict=False):
                self._matcher.match(param, arg)
            if len(params) > len(args):
                result: Value = self._function(params[len(args) :], body, call.result)
            else:
                result = self._apply(body.at, self.value(body), body.type, args[len(params) :], None)
            return result, builder.states(call.written)

        handlers = {each: Handler(partial(as_function, exit), call.written) for each, exit in exits.items()}
        with self._failures.handled_by(handlers):
            block = builder.block(evaluate, store=states)
        return lam(variables((*args, *states.values(), *exits.values(), then)), block.close(then))

    def _apply(self, at: int, function: Value, type: Type, args: Sequence[Value], hint: Pattern | None) -> Value:
        if not args:
            return function
        builder, call = self._builder, self._layout.call(type)
        now, later = args[: len(call.params)], args[len(call.params) :]
        applied = app(as_function(builder.shared(function, "fun")), leaves(tuple(now)))
        if len(now) < len(call.params):
            return applied
        handlers = [self._failures.passed(exception, call.written, at) for exception in call.handlers]
        applied = app(applied, [*leaves(builder.states(call.touched)), *handlers])
        result, states = (
            self._layout.unknown(call.result, None if later else hint, "r"),
            builder.unknown_states(call.written),
        )
        builder.call(applied, (result, *states.values()))
        builder.current.store.update(states)
        return self._apply(at, result, call.result, later, hint)

    def _define(self, definition: core.Definition) -> None:
        functions = [
            (name, value) for name, value in core.named_values([definition]).items() if isinstance(value, core.Function)
        ]
        if functions:
            self._lift(functions)
            return
        ((pattern, node),) = definition.bindings
        value, total = self.value(node, pattern), covers([pattern])
        if self._layout.precision.cells:  # A loop then captures what was read, and not the whole array as it was.
            value = self._builder.named(value, reads=True)
        outline = terms.TRUE if total else self._matcher.outline(pattern, value)
        if not total:
            condition = self._matcher.match(pattern, value) if outline is None else outline
            self._failures.require(condition, (pattern.at, "pattern"), MATCH_FAILURE)
        if outline is not None:
            self._matcher.match(pattern, value, None)

    def _lift(self, functions: Sequence[tuple[Binder, core.Function]]) -> None:
        """An equation for each function. They all take first the variables that any of them captures."""
        own = {binder for binder, _ in functions}
        used = [each for _, function in functions for each in traversal.free_binders(function, self._free)]
        values = tuple([self._values[each] for each in used if each not in own])
        captured = in_order({each for leaf in leaves(values) for each in free_in(leaf)})
        names = [self._builder.equation_name(binder.name) for binder, _ in functions]
        for name, (binder, function) in zip(names, functions, strict=True):
            type = self._layout.shape(function.type)
            assert isinstance(type, PredicateType)
            self._values[binder] = closure(name, captured, type)
            self.functions.append(Lifted(name, binder, function, captured))
        for name, (_, function) in zip(names, functions, strict=True):
            with self._builder.equation_body(captured):
                definition = self._function(function.params, function.body, function.type)
            self._builder.equations.append(equation(name, True, lam(captured, definition)))

    def _select(self, match: core.Match, subject: Value, hint: Pattern | None) -> Value:
        def unmatched() -> None:
            self._failures.require(terms.FALSE, (match.at, "match"), MATCH_FAILURE)

        subject = self._builder.shared(subject, "fun")
        otherwise = None if is_exhaustive(match) else unmatched
        if len(match.cases) > _MOST_IN_TURN and (found := self._switch(match, subject, otherwise, hint)) is not None:
            return found
        return self._cases(match.cases, 0, subject, otherwise, match.type, hint)

    def _switch(
        self, match: core.Match, subject: Value, unmatched: Callable[[], None] | None, hint: Pattern | None
    ) -> Value | None:
        """`None` if too few of the cases are told apart by a tag or an integer."""
        from hflz_ocaml.encoding.switches import plan

        type, result = match.subject.type.resolved(), partial(self._layout.unknown, match.type, hint, "r")
        form = self._layout.form(type) if self._layout.is_variant(type) else None
        key = form.key(subject) if form else as_term(subject) if type in (INT, CHAR) else None
        if key is None or len((switch := plan(match.cases, form.tags if form else {})).groups) <= _MOST_IN_TURN:
            return None

        def search(low: int, high: int) -> Value:
            if high - low == 1:
                return self._cases(switch.groups[low][1], 0, subject, None, match.type, None)
            middle = (low + high) // 2
            is_below = terms.lt(key, terms.num(switch.groups[middle][0]))
            return self._builder.branch(is_below, partial(search, low, middle), partial(search, middle, high), result)

        listed = switch.has(key, len(form.tags) - 1 if form else None)
        others = partial(self._cases, switch.rest, 0, subject, unmatched, match.type, None)
        return self._builder.branch(listed, partial(search, 0, len(switch.groups)), others, result)

    def _cases(
        self,
        cases: Sequence[Case],
        position: int,
        subject: Value,
        unmatched: Callable[[], None] | None,
        type: Type,
        hint: Pattern | None,
    ) -> Value:
        """Without `unmatched`, the cases are exhaustive."""
        builder, matcher, result = self._builder, self._matcher, partial(self._layout.unknown, type, hint, "r")
        if position == len(cases):
            (unmatched or partial(builder.current.assume, terms.FALSE))()
            return self._layout.unknown(type, None, "r")
        case, is_last = cases[position], position == len(cases) - 1 and unmatched is None
        outline = None if case.guard else terms.TRUE if is_last else matcher.outline(case.pattern, subject)
        taken = matcher.match(case.pattern, subject) if outline is None else outline
        if guard := case.guard:
            decided = partial(self._layout.unknown, BOOL, None, "r")
            taken = as_term(builder.branch(taken, lambda: self.value(guard), lambda: terms.FALSE, decided))

        def body() -> Value:
            if outline is not None:
                matcher.match(case.pattern, subject, None)
            return self.value(case.body)

        return builder.branch(
            taken, body, lambda: self._cases(cases, position + 1, subject, unmatched, type, None), result
        )

    def _try(self, match: core.Match, hint: Pattern | None) -> Value:
        """Each exception that reaches the handlers gets its own copy of them, in which most cases are gone."""
        builder, layout = self._builder, self._layout
        written = [region for region, access in layout.regions.of_subject(match).items() if access.writes]
        exits: dict[Constructor, Formula] = {}
        cases = handlers_by_exception(match)

        def exit(exception: Constructor) -> Formula:
            if exception not in exits:
                shape = layout.exit_shape(layout.payload(exception), written)
                exits[exception] = as_function(builder.unknown(shape, "h"))
            return exits[exception]

        def attempt() -> Value:
            own = {each: Handler(partial(exit, each), written) for each in cases}
            with self._failures.handled_by({**self._failures.handlers, **own}):
                subject = self.value(match.subject)
            return self._select(match, subject, None)

        blocks, params = [builder.block(attempt)], []
        for exception in exits:
            payload = as_tuple(builder.unknown(layout.shapes(layout.payload(exception)), "e"))
            states = builder.unknown_states(written)
            params.append(variables((payload, *states.values())))
            handle = partial(self._handle, match, cases[exception], exception, payload)
            blocks.append(builder.block(handle, store={**builder.current.store, **states}))

        def combine(closed: list[Formula]) -> Formula:
            handlers = [lam(each, body) for each, body in zip(params, closed[1:], strict=True)]
            if builder.lifts:
                lifted = map(builder.lifted, handlers)
                return substitute(closed[0], dict(zip(variables(tuple(exits.values())), lifted, strict=True)))
            return app(lam(variables(tuple(exits.values())), closed[0]), handlers)

        return builder.join(blocks, layout.unknown(match.type, hint, "r"), combine)

    def _handle(
        self, match: core.Match, cases: Sequence[Case], exception: Constructor, payload: Sequence[Value]
    ) -> Value:
        def reraise() -> None:
            self._failures.require(terms.FALSE, (match.at, f"{exception.name} not handled"), exception, lambda: payload)

        value = self._layout.form(match.handlers[0].pattern.type).construct(exception, payload)
        return self._cases(cases, 0, value, reraise, match.type, None)


def _is_worth_splitting(condition: core.If, choice: core.If, precision: Precision) -> bool:
    reads = ("_get", "_searched") if precision.characters else "_get"
    for decided, rest in (condition.then, condition.otherwise), (condition.otherwise, condition.then):
        if isinstance(decided, core.Constant):
            copied = traversal.walk(choice.then if decided.value else choice.otherwise)
            names = [
                part.name for part in islice(traversal.walk(rest), _MOST_COPIED) if isinstance(part, core.Primitive)
            ]
            return any(name.endswith(reads) for name in names) and not any(islice(copied, _MOST_COPIED, None))
    return False
