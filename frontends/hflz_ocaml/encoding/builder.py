"""Writes formulas as a run goes forward: choices, calls, branches that join again, and equations."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress
from operator import is_not
from typing import Any

from hflz.logic.formulas import (
    TRUE,
    Formula,
    Lambda,
    Ref,
    Var,
    Variable,
    app,
    forall,
    guarded,
    lam,
    ref,
    type_of,
    variable,
)
from hflz.logic.system import Equation, equation
from hflz.logic.types import PROP, PredicateType, predicate_type
from hflz_chc import terms
from hflz_chc.terms import Names, Sort, Term
from hflz_ocaml.encoding.blocks import Block, conditional, continuation, is_trivial
from hflz_ocaml.encoding.symbolic import (
    Shape,
    Value,
    as_function,
    as_term,
    as_tuple,
    identifier,
    in_order,
    leaves,
    placeholder,
)
from hflz_ocaml.ir.types import Type

# Values are substituted for variables. Beyond these sizes they get a name instead, lest copies multiply.
_LARGE_TERM = 200
_LARGE_NUMERAL = 1 << 4096
_LARGE_FUNCTION = 12

Evaluate = Callable[[], Value]


def closure(name: str, captured: Sequence[Variable], type: PredicateType) -> Formula:
    return app(ref(name, predicate_type([*map(type_of, captured), *type.params])), captured)


class Builder:
    """`state_shape` gives the shape of a region's state.

    `guesses` is set once the formula allows more runs than the program has. If it `depends_on_platform`, it allows the
    runs of all platforms and mixtures of them.
    """

    def __init__(self, state_shape: Callable[[Type], Shape], lifts: bool = False) -> None:
        self.lifts = lifts
        """Each continuation is then an equation, on which a loop can be specialised however often it is mentioned."""
        self.equations: list[Equation] = []
        self.events: dict[Ref, int] = {}
        """The names that stand for events, with their kinds. They have no equations."""
        self.names = Names()  # Of the variables of the equation in hand.
        self.current = Block({})
        self.guesses = self.depends_on_platform = False
        self._choosing = False
        self._state_shape = state_shape
        self._equation_names = Names()
        self._known: dict[Hashable, Any] = {}
        self._learnt: list[Hashable] = []

    def known(self, key: Hashable) -> Any:
        """What was learnt under this key on the way here, or `None`. A condition that holds is its own key."""
        return self._known.get(key)

    def learn(self, key: Hashable, fact: Any = True) -> None:
        if key not in self._known:
            self._known[key] = fact
            self._learnt.append(key)

    def block(self, evaluate: Evaluate, given: Term = terms.TRUE, store: Mapping[Type, Value] | None = None) -> Block:
        outer, learnt = self.current, len(self._learnt)
        inner = self.current = Block(outer.store if store is None else store)
        for condition in terms.conjuncts(given):
            self.learn(condition)
        inner.result = evaluate()
        while len(self._learnt) > learnt:
            del self._known[self._learnt.pop()]
        self.current = outer
        return inner

    @contextmanager
    def equation_body(self, captured: Sequence[Variable]) -> Iterator[None]:
        outer = self.names, self._known, self._learnt
        self.names, self._known, self._learnt = Names([each.name for each in captured]), {}, []
        yield
        self.names, self._known, self._learnt = outer

    def equation_name(self, name: str) -> str:
        name = identifier(name, "op")
        return self._equation_names.fresh(name[0].upper() + name[1:])

    def state(self, region: Type, block: Block | None = None) -> Value:
        store = (block or self.current).store
        return store[region] if region in store else placeholder(self._state_shape(region))

    def states(self, regions: Sequence[Type], block: Block | None = None) -> Value:
        return tuple([self.state(region, block) for region in regions])

    def unknown(self, shape: Shape, name: str) -> Value:
        """A value whose leaves are new variables."""
        if isinstance(shape, tuple):
            return tuple([self.unknown(part, name) for part in shape])
        return variable(self.names.fresh(name[0].lower() + name[1:]), shape)

    def unknown_states(self, regions: Sequence[Type]) -> dict[Type, Value]:
        return {region: self.unknown(self._state_shape(region), "s") for region in regions}

    def choose(self, chosen: Term, within: Term) -> None:
        self.current.steps.append(lambda rest: forall([chosen], guarded(within, rest)))

    def guess(self, sort: Sort, within: Callable[[Term], Term] = lambda term: terms.TRUE) -> Term:
        """Any value `within` the bounds, where the run has one that the formula does not know."""
        guessed, choosing = self.names.variable("v", sort), self._choosing

        def step(rest: Formula) -> Formula:
            if guessed not in rest.free:
                return rest
            self.guesses |= not choosing
            return forall([guessed], guarded(within(guessed), rest))

        self.current.steps.append(step)
        return guessed

    @contextmanager
    def choosing(self, really: bool) -> Iterator[None]:
        """If `really`, each value that is guessed meanwhile is that of some run."""
        outer, self._choosing = self._choosing, really
        yield
        self._choosing = outer

    def call(self, function: Formula, results: Value) -> None:
        """`function` lacks only its continuation, which binds the variables of `results`."""
        self.current.steps.append(lambda rest: app(function, [self.lifted(continuation(variables(results), rest))]))

    def event(self, kind: int, probes: Sequence[Term]) -> Formula:
        """It lacks only its continuation."""
        self.events[name := ref(f"event {kind}", predicate_type([*[each.sort for each in probes], PROP]))] = kind
        return app(name, probes)

    def lifted(self, then: Formula) -> Formula:
        return as_function(self.shared(then, "then")) if self.lifts and not is_trivial(then) else then

    def branch(self, condition: Term, then: Evaluate, otherwise: Evaluate, result: Evaluate) -> Value:
        """`result` makes the variables for the value, should the branches have to join."""
        if condition.op == "const":
            return then() if condition.data else otherwise()
        yes, no = self.block(then, condition), self.block(otherwise, terms.not_(condition))
        if not yes.steps and not no.steps:
            for region in self._changed([yes, no]):
                self.write(region, self.either(condition, self.state(region, yes), self.state(region, no)))
            return self.named(self.either(condition, yes.result, no.result))
        if not yes.returns:
            return self._escape(condition, yes, no)
        if not no.returns:
            return self._escape(terms.not_(condition), no, yes)
        return self.join([yes, no], result(), lambda closed: conditional(condition, closed[0], closed[1]))

    def read_if(self, condition: Term, read: Evaluate, shape: Shape) -> Value:
        """An element that exists only if the condition holds."""
        return self.branch(condition, read, lambda: placeholder(shape), lambda: self.unknown(shape, "e"))

    def join(self, blocks: Sequence[Block], result: Value, combine: Callable[[list[Formula]], Formula]) -> Value:
        """Go on after whichever of the blocks is run. `combine` says how they are chosen."""
        changed = self._changed([block for block in blocks if block.returns])
        states = self.unknown_states(changed)
        for block in blocks:
            block.result = block.result, self.states(changed, block)
        self.current.store.update(states)
        results, names = (result, tuple(states.values())), self.names

        def step(rest: Formula) -> Formula:
            after = self.lifted(continuation(variables(results), rest))
            name = after if is_trivial(after) or self.lifts else Var.intern(names.fresh("k"), after.type)
            body = combine([block.close(name) for block in blocks])
            return app(lam([name], body), [after]) if isinstance(name, Var) and name is not after else body

        self.current.steps.append(step)
        return result

    def _changed(self, blocks: Sequence[Block]) -> list[Type]:
        before = self.current.store
        changed: dict[Type, None] = {}
        for store in [block.store for block in blocks]:  # A loop in Python is too slow for thousands of regions.
            changed.update(dict.fromkeys(compress(store, map(is_not, store.values(), map(before.get, store)))))
        return list(changed)

    def _escape(self, condition: Term, failing: Block, other: Block) -> Value:
        """A branch that never returns needs no join point: the other one simply goes on."""
        if failing.steps[0] is terms.FALSE:
            self.current.require(terms.not_(condition))
        else:
            failing.result = ()
            stop = failing.close(TRUE)
            self.current.steps.append(lambda rest: conditional(condition, stop, rest))
        self.current.steps += other.steps
        self.current.returns &= other.returns
        self.current.store = other.store
        return other.result

    def write(self, region: Type, state: Value) -> None:
        self.current.store[region] = self._small(state)

    def write_parts(self, region: Type, changes: Mapping[int, Value]) -> None:
        """Change these items of its state."""
        items = list(as_tuple(self.state(region)))
        for index, value in changes.items():
            items[index] = self._small(value)
        self.current.store[region] = tuple(items)

    def _small(self, state: Value) -> Value:
        return self.named(self.shared(state, "state"))

    def either(self, condition: Term, yes: Value, no: Value) -> Value:
        if yes is no or condition.op == "const":
            return yes if yes is no or condition.data else no
        if isinstance(yes, tuple):
            return tuple([self.either(condition, one, other) for one, other in zip(yes, as_tuple(no), strict=True)])
        if isinstance(yes, Term):
            return terms.ite(condition, yes, as_term(no))
        one, other = as_function(self.shared(yes, "fun")), as_function(self.shared(no, "fun"))
        params = [variable(self.names.fresh("x"), type) for type in one.type.params]
        return lam(params, conditional(condition, app(one, params), app(other, params)))

    def shared(self, value: Value, name: str) -> Value:
        """`value` in a form that is cheap to copy, and that can be applied without making a redex."""
        if isinstance(value, tuple):
            return self._rebuilt(value, [self.shared(item, name) for item in value])
        if isinstance(value, Term) or (
            not isinstance(value, Lambda) and value.size <= _LARGE_FUNCTION + len(value.free)
        ):
            return value
        name, captured = self.equation_name(name), in_order(value.free)
        self.equations.append(equation(name, True, lam(captured, value)))
        return closure(name, captured, value.type)

    def named(self, value: Value, reads: bool = False) -> Value:
        """`value` with a variable for each large term and, if asked, for each that `reads` an array."""
        if isinstance(value, tuple):
            return self._rebuilt(value, [self.named(item, reads) for item in value])
        if isinstance(value, Term) and (
            value.size > _LARGE_TERM
            or (value.op == "const" and abs(value.data) > _LARGE_NUMERAL)
            or (reads and any(part.op == "select" for part in terms.subterms([value])))
        ):
            name, term = self.names.variable("t", value.sort), value
            self.current.steps.append(lambda rest: app(lam([name], rest), [term]) if name in rest.free else rest)
            return name
        return value

    def _rebuilt(self, old: tuple[Value, ...], items: Sequence[Value]) -> Value:
        """What is known of a value is filed under the identity of its tuple."""
        if all(one is other for one, other in zip(old, items, strict=True)):
            return old
        new = tuple(items)
        if known := self.known(id(old)):
            self.learn(id(new), (new, *known[1:]))
        return new


def variables(value: Value) -> list[Variable]:
    found = [each for each in leaves(value) if isinstance(each, Var | Term)]
    assert len(found) == len(leaves(value))
    return found
