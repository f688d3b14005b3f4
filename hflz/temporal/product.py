"""A program of any order in step with a monitor: a formula that is valid exactly if the program meets the spec.

The program is a formula in continuation-passing style, of ∀, ∧ and guards, each of whose paths is a run. An event is a
call `E values k`. The product has a copy of each equation for each state, and each function among the arguments takes
the state at the time of its call.

An endless run has one endless chain of calls, each of which the body of the one before mentions. So a call is made
through a μ or a ν according to the highest priority since that body began (Kobayashi, Tsukada and Watanabe). Each
function takes a flag for each priority, which says whether it has been seen since the function was passed.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula, Variable
from hflz.logic.reduction import beta, substitute
from hflz.logic.system import Equation, System
from hflz.logic.types import PredicateType, Type, predicate_type
from hflz.temporal.monitors import DIVERGES, Alphabet, Monitor, followed, targets
from hflz_chc import terms
from hflz_chc.support.graphs import components, cycles, reachable
from hflz_chc.terms import BOOL, INT, Term

_LARGEST_INLINED, _MOST_COPIED = 60, 400

_Flags = tuple[Term, ...]


class Emitter(NamedTuple):
    """`events` has the kind of each name that stands for one. No endless chain stays among the `bounded` equations."""

    system: System
    events: Mapping[str, int]
    bounded: Collection[str]
    alphabet: Alphabet


class _Moment(NamedTuple):
    """`state` is one of the `possible`. `seen` has the flags since each function in scope was passed.

    Under `None` it has those since the last equation on the chain that chose between μ and ν.
    """

    state: Term
    possible: frozenset[int]
    seen: Mapping[Variable | None, _Flags]


def product(program: Emitter, monitor: Monitor, unknowns: Sequence[Term], prefix: str = "") -> System:
    """Its goal starts with a ∀ for each of the `unknowns`. `prefix` starts the name of each equation."""
    return _Product(program, monitor, unknowns, prefix).system()


class _Product:
    def __init__(self, program: Emitter, monitor: Monitor, unknowns: Sequence[Term], prefix: str) -> None:
        self._program, self._monitor, self._prefix = program, monitor, prefix
        self._names = program.system.unused_names()
        self._unknowns = {each: self._names.variable(each.name, each.sort) for each in unknowns}
        self._originals = {each.name: each for each in program.system.equations}
        calls = {name: [to for to in each if to in self._originals] for name, each in program.system.calls().items()}
        self._choosing = {name for group in cycles(calls) for name in group if name not in program.bounded}
        arcs = {i: [arc for move in each.moves for arc in targets(move)] for i, each in enumerate(monitor.states)}
        edges = {i: [target for target, _ in each] for i, each in arcs.items()}
        self._later = {i: frozenset(reachable(edges, [i])) for i in edges}
        self._priorities = sorted({priority for each in arcs.values() for _, priority in each if priority})
        self._deciding = {
            state: {priority for each in group for _, priority in arcs[each]}
            for group in components(edges)
            for state in group
        }
        self._inlined = _worth_inlining(program.system, calls)
        self._quiet: _Flags = (terms.FALSE,) * len(self._priorities)
        self._has_states = len(monitor.states) > 1
        self._copies = 1
        """How often the part in hand is translated, once for each state after an earlier event."""
        self._wanted: list[tuple[str, int, int]] = []
        self._refs: dict[tuple[str, int, int], f.Ref] = {}

    def system(self) -> System:
        def start(state: int, priority: int) -> Formula:
            return self._proposition(self._program.system.goal, _at(state, {None: self._quiet}))

        goal = f.forall(list(self._unknowns.values()), followed(self._own(self._monitor.start), start))
        equations = [(key[2], self._equation(*key)) for key in self._wanted]
        return System(goal, tuple([each for _, each in sorted(equations, key=lambda pair: -pair[0])]))

    def _own(self, move: Formula, values: Mapping[Variable, Argument] = {}) -> Formula:
        return substitute(move, {**values, **dict[Variable, Argument](self._unknowns.items())})

    def _type(self, type: Type) -> Type:
        if not isinstance(type, PredicateType):
            return type
        return predicate_type(
            [*([INT] if self._has_states else []), *[BOOL] * len(self._quiet), *map(self._type, type.params)]
        )

    def _variable(self, old: Variable) -> Variable:
        return f.variable(old.name, self._type(f.type_of(old)))

    def _fresh_flags(self) -> _Flags:
        return tuple([self._names.variable("seen", BOOL) for _ in self._quiet])

    def _copy(self, name: str, state: int, priority: int) -> Formula:
        """Priority 0 has the body. An equation that does not choose takes the flags, and hands them on."""
        if (key := (name, state, priority)) not in self._refs:
            flags = [] if name in self._choosing else [BOOL] * len(self._quiet)
            types = [
                *[each.sort for each in self._unknowns],
                *flags,
                *map(self._type, self._originals[name].ref.type.params),
            ]
            self._refs[key] = f.ref(f"{self._prefix}{name}_{state}_{priority}", predicate_type(types))
            self._wanted.append(key)
        return f.app(self._refs[key], list(self._unknowns.values()))

    def _equation(self, name: str, state: int, priority: int) -> Equation:
        original, flags = self._originals[name], () if name in self._choosing else self._fresh_flags()
        params = [self._variable(each) for each in original.params]
        if priority:
            body = f.app(self._copy(name, state, 0), params)
        else:
            seen = self._passing(original.params, {None: flags or self._quiet})
            body = self._proposition(original.body, _at(state, seen))
        own = self._refs[name, state, priority].name
        return Equation(own, priority % 2 == 0, (*self._unknowns.values(), *flags, *params), body)

    def _passing(
        self, params: Sequence[Variable], seen: Mapping[Variable | None, _Flags]
    ) -> dict[Variable | None, _Flags]:
        return {**seen, **{each: self._quiet for each in params if isinstance(each, f.Var)}}

    def _proposition(self, formula: Formula, now: _Moment) -> Formula:
        head, args = f.spine(formula)
        if isinstance(head, f.Ref) and head.name in self._program.events:
            return self._event(self._program.events[head.name], args, now)
        if isinstance(head, f.Atom | f.Junction | f.Quantifier):
            return self._choice(head, now)
        if isinstance(head, f.Ref) and head.name in self._inlined:
            return self._proposition(beta(self._originals[head.name].definition, args), now)
        new = [self._argument(each, now) for each in args]
        if isinstance(head, f.Var):
            function = self._variable(head)
            assert isinstance(function, f.Var)
            return f.app(function, [*([now.state] if self._has_states else []), *now.seen[head], *new])
        if isinstance(head, f.Ref):
            return self._call(head.name, new, now)
        assert isinstance(head, f.Lambda)
        if len(args) > len(head.params):
            return self._proposition(self._saturated(head, args), now)
        body = self._proposition(head.body, now._replace(seen=self._passing(head.params, now.seen)))
        return beta(f.lam([self._variable(each) for each in head.params], body), new)

    def _saturated(self, function: Formula, args: Sequence[Argument] = ()) -> Formula:
        """The function as a lambda that names all its parameters, applied to the arguments."""
        params, body = (function.params, function.body) if isinstance(function, f.Lambda) else ((), function)
        more = [f.variable(self._names.fresh("a"), type) for type in body.type.params]
        return f.app(f.lam([*params, *more], f.app(body, more)), args)

    def _argument(self, argument: Argument, now: _Moment) -> Argument:
        return argument if isinstance(argument, Term) else self._closure(argument, now)

    def _closure(self, function: Formula, now: _Moment) -> Formula:
        if isinstance(function, f.Var) and now.seen[function] == self._quiet:
            return f.Var.intern(function.name, self._type(function.type))
        function, flags = self._saturated(function), self._fresh_flags()
        params, body = (function.params, function.body) if isinstance(function, f.Lambda) else ((), function)
        state = self._names.variable("q", INT)
        possible = frozenset[int]().union(*[self._later[each] for each in now.possible])
        then = self._moment(state, possible, self._passing(params, _after(now.seen, flags)))
        own = [*([state] if self._has_states else []), *flags, *map(self._variable, params)]
        return f.lam(own, self._proposition(body, then))

    def _moment(self, state: Term, possible: frozenset[int], seen: Mapping[Variable | None, _Flags]) -> _Moment:
        """What has been seen before a play gets to its last component does not matter."""
        if not any(any(self._deciding[each]) for each in possible):
            seen = dict.fromkeys(seen, self._quiet)
        return _Moment(state, possible, seen) if len(possible) > 1 else _at(min(possible), seen)

    def _by_state(self, now: _Moment, case: Callable[[int], Formula]) -> Formula:
        """The least and the greatest state also stand for the numbers beyond them, which spares an invariant."""
        states = sorted(now.possible)
        tests: dict[Formula, list[Term]] = {}
        for before, state in zip([None, *states], states, strict=False):
            above = terms.TRUE if before is None else terms.gt(now.state, terms.num(before))
            below = terms.TRUE if state == states[-1] else terms.le(now.state, terms.num(state))
            tests.setdefault(case(state), []).append(terms.and_([above, below]))
        return f.conj([f.guarded(terms.or_(each), body) if len(tests) > 1 else body for body, each in tests.items()])

    def _call(self, name: str, args: Sequence[Argument], now: _Moment) -> Formula:
        flags = now.seen[None]
        marks = list(zip(self._priorities, flags, strict=True))
        params = [f.variable(self._names.fresh("a"), f.type_of(each)) for each in args]

        def case(state: int) -> Formula:
            if name not in self._choosing:
                return f.app(self._copy(name, state, 0), [*flags, *params])
            silence = self._own(self._monitor.states[state].moves[DIVERGES])
            assert isinstance(silence, f.Atom)
            levels = [
                (0, terms.TRUE),
                (1, terms.not_(silence.term)),
                *[each for each in marks if each[0] in self._deciding[state]],
            ]
            tests: dict[int, list[Term]] = {}
            for i, (priority, flag) in enumerate(levels):
                test = terms.and_([flag, *[terms.not_(higher) for _, higher in levels[i + 1 :]]])
                if test is not terms.FALSE:
                    tests.setdefault(self._lowest_like(priority), []).append(test)
            calls = {f.app(self._copy(name, state, priority), params): each for priority, each in tests.items()}
            return f.conj(
                [f.guarded(terms.or_(each), call) if len(calls) > 1 else call for call, each in calls.items()]
            )

        return beta(f.lam(params, self._by_state(now, case)), args)

    def _lowest_like(self, priority: int) -> int:
        """Two priorities of one parity are the same if none of the other lies between them."""
        lower = [each for each in (0, 1, *self._priorities) if each < priority]
        return self._lowest_like(lower[-1]) if lower and lower[-1] % 2 == priority % 2 else priority

    def _event(self, kind: int, args: Sequence[Argument], now: _Moment) -> Formula:
        *values, rest = args
        assert not isinstance(rest, Term)
        given = dict[Variable, Argument](zip(self._program.alphabet[kind], values, strict=True))
        moves = {state: self._own(self._monitor.states[state].moves[kind], given) for state in sorted(now.possible)}
        arcs = {arc for move in moves.values() for arc in targets(move)}
        possible = frozenset([target for target, _ in arcs])
        state, flags = self._names.variable("q", INT), self._fresh_flags()
        then = f.Var.intern(self._names.fresh("k"), predicate_type([INT, *[BOOL] * len(flags)]))

        def marks(priority: int) -> _Flags:
            return tuple([terms.boolean(each == priority) for each in self._priorities])

        def directly(target: int, priority: int) -> Formula:
            later = self._moment(state, frozenset([target]), _after(now.seen, marks(priority)))
            return self._proposition(rest, later)

        def go(target: int, priority: int) -> Formula:
            return f.app(then, [terms.num(target), *marks(priority)])

        copies = sum([len(list(targets(move))) for move in moves.values()])
        if copies <= 1 or self._copies * copies * rest.size <= _MOST_COPIED:
            outer, self._copies = self._copies, self._copies * copies
            cases = self._by_state(now, lambda each: followed(moves[each], directly))
            self._copies = outer
            return cases
        priorities = {priority for _, priority in arcs}
        later = self._moment(
            state, possible, _after(now.seen, flags if len(priorities) > 1 else marks(min(priorities)))
        )
        cases = self._by_state(now, lambda each: followed(moves[each], go))
        return beta(f.lam([then], cases), [f.lam([state, *flags], self._proposition(rest, later))])

    def _choice(self, formula: f.Atom | f.Junction | f.Quantifier, now: _Moment) -> Formula:
        """A path that a guard closes is no run: it wins for ∀, and loses for ∃."""

        def by_player(case: Callable[[bool], Formula]) -> Formula:
            return self._by_state(now, lambda state: case(self._monitor.states[state].universal))

        if isinstance(formula, f.Atom):
            return f.conj([formula, by_player(lambda universal: f.TRUE if universal else f.FALSE)])
        if isinstance(formula, f.Junction) and (branches := _branches(formula)):
            return f.conj([f.guarded(test, self._proposition(body, now)) for test, body in branches])
        if isinstance(formula, f.Junction) and not formula.conjunctive:
            guard, body = formula.operands
            assert isinstance(guard, f.Atom)
            closed = f.guarded(guard.term, self._choice(f.TRUE, now))
            if isinstance(closed, f.Atom) and closed.term is terms.not_(guard.term):
                return f.conj([closed, self._proposition(body, now)])
            return f.conj([closed, f.disj([guard, self._proposition(body, now)])])
        bound = [formula.variable] if isinstance(formula, f.Quantifier) else []
        bodies = [f.lam(bound, self._proposition(each, now)) for each in f.parts(formula)]
        names = [f.Var.intern(self._names.fresh("k"), each.type) for each in bodies]
        calls = [f.app(each, bound) for each in names]
        cases = by_player(lambda universal: f.quantify(universal, bound, f.junction(universal, calls)))
        return beta(f.lam(names, cases), bodies)


def _worth_inlining(system: System, calls: Mapping[str, Sequence[str]]) -> set[str]:
    """Small equations without recursion. In their place, the state after the call is often known."""
    bodies, sizes = {each.name: each.body for each in system.equations}, dict[str, int]()

    def size(formula: Formula) -> int:
        own = sizes.get(formula.name, 1) if isinstance(formula, f.Ref) else 1
        return own + sum([size(each) for each in f.parts(formula)])

    for name, *others in components(calls):
        is_plain = not others and name not in calls[name] and bodies[name].size <= _LARGEST_INLINED
        if is_plain and (total := size(bodies[name])) <= _LARGEST_INLINED:
            sizes[name] = total
    return set(sizes)


def _at(state: int, seen: Mapping[Variable | None, _Flags]) -> _Moment:
    return _Moment(terms.num(state), frozenset([state]), seen)


def _after(seen: Mapping[Variable | None, _Flags], flags: _Flags) -> dict[Variable | None, _Flags]:
    return {name: tuple(map(terms.or_, zip(earlier, flags, strict=True))) for name, earlier in seen.items()}


def _branches(junction: f.Junction) -> list[tuple[Term, Formula]]:
    """The two cases of a conjunction that is a conditional, where neither player has a choice."""
    branches = []
    for each in junction.operands if junction.conjunctive else ():
        if not isinstance(each, f.Junction) or not isinstance(guard := each.operands[0], f.Atom):
            return []
        branches.append((terms.not_(guard.term), f.disj(each.operands[1:])))
    return branches if len(branches) == 2 and branches[0][0] is terms.not_(branches[1][0]) else []
