"""Asks the pure model checker for a path to `false` through the states that were explored.

The formula that it gets is the abstraction with the propositions for predicates evaluated away: a function becomes one
function for each case in which it is called. That leaves no disjunction, so a refutation is a single path. With the
propositions in place, refuting one of them would mean refuting all that it was computed from, in exponential time.
"""

from hflz.backends.abstraction.exploration import Case, Exploration, State
from hflz.backends.abstraction.paths import Frame, Path
from hflz.backends.pure import counterexample
from hflz.certificate.abstraction.outline import Block, Parameter, Site
from hflz.logic import formulas as f
from hflz.logic.formulas import Formula, Var
from hflz.logic.system import System, equation
from hflz.logic.types import PredicateType, predicate_type
from hflz_chc.evidence import Undecided


def failing_path(exploration: Exploration) -> Path | None:
    """None if there is none, or only a huge one. States that are not yet explored count as true."""
    return _Cases(exploration).path()


def _inner(case: Case) -> list[Case]:
    return [each for channel in case.channels for each in channel.cases.values()]


class _Cases:
    def __init__(self, exploration: Exploration) -> None:
        self._exploration = exploration
        self._types: dict[Case, PredicateType] = {}
        self._conjuncts: dict[State, dict[Formula, Site]] = {}
        self._bodies: dict[State, Formula] = {}
        self._roots = {state.case: state for state in exploration.states.values() if len(state.chain) == 1}
        self._names = {case: f"F{i}" for i, case in enumerate(self._roots)}

    def path(self) -> Path | None:
        definitions = [equation(self._names[case], True, self._function(s, {})) for case, s in self._roots.items()]
        system = System(definitions[0].ref, tuple(definitions))
        try:
            moves = counterexample(system)
        except Undecided:
            return None
        return self._follow([move for move in moves if isinstance(move, int)][::-1])

    def _type(self, case: Case) -> PredicateType:
        if case not in self._types:
            self._types[case] = predicate_type([self._type(each) for each in _inner(case)])
        return self._types[case]

    def _function(self, state: State, scope: dict[tuple[int, Case], Var]) -> Formula:
        depth = len(state.chain) - 1
        params = {
            (depth, case): Var.intern(f"k{i}", self._type(case))
            for i, case in enumerate(_inner(state.case), len(scope))
        }
        if state not in self._bodies:
            scope = {**scope, **params}
            conjuncts = self._conjuncts[state] = {self._site(state, site, scope): site for site in state.reached}
            self._bodies[state] = f.conj(conjuncts)
        return f.lam(list(params.values()), self._bodies[state])

    def _site(self, state: State, site: Site, scope: dict[tuple[int, Case], Var]) -> Formula:
        case, states = state.reached[site], self._exploration.states
        if case is None or site.call is None:
            return f.FALSE
        arguments = [
            self._function(states[block, state, inner], scope)
            for block, channel in zip(site.call.arguments, case.channels, strict=True)
            for inner in channel.cases.values()
        ]
        match site.call.callee:
            case Parameter(depth):
                return f.app(scope[depth, case], arguments)
            case Block() as body:
                # The unused parameter keeps the body's conjuncts from merging with those around it.
                function = f.lam([Var.intern("_", f.TRUE.type)], self._function(states[body, state, case], scope))
                return f.app(function, [f.TRUE, *arguments])
        return f.app(f.ref(self._names[case], self._type(case)), arguments)

    def _follow(self, choices: list[int]) -> Path:
        """`choices` are the positions of the false conjuncts, last first."""
        path: Path = []
        outline, state = self._exploration.outline, self._exploration.goal
        frame = Frame(outline.goal)
        states: dict[Frame | None, State] = {}
        while True:
            states[frame] = state
            body = self._bodies[state]
            site = self._conjuncts[state][body.operands[choices.pop()] if isinstance(body, f.Junction) else body]
            path.append((frame, site))
            case = state.reached[site]
            if case is None:
                return path
            frame = frame.called(site, outline)
            state = self._exploration.states[frame.block, states.get(frame.parent), case]
