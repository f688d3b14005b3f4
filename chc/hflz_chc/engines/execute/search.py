"""Visit every symbolic state, nearest first. Together they are a model, unless a run follows one to a query."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from functools import cache

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.bounded.unrolling import refutation_through
from hflz_chc.engines.engine import Session
from hflz_chc.engines.execute.steps import State, Step, Steps
from hflz_chc.engines.explore.cells import diagram
from hflz_chc.evidence import Model, Trace, Undecided, parameters
from hflz_chc.smt.solver import solver_for
from hflz_chc.terms import Predicate, Term, all_equal, and_, apply, eq, substitute_all, var

_MOST_STATES = 200_000
_MOST_SPURIOUS = 30

_Origins = Mapping[State, tuple[State | None, Step]]


def execute(problem: ClauseSet, session: Session) -> Model | Trace:
    steps, spurious = Steps(problem), 0
    origins: dict[State, tuple[State | None, Step]] = {}
    pending = deque[State | None]([None])
    while pending:
        state = pending.popleft()
        for step in steps.leaving(state) if state else steps.initial:
            for successor in step.after(state.values, state.facts) if state else step.after((), ()):
                if successor is None:
                    if trace := _run(origins, state, step):
                        return trace
                    spurious += 1
                elif successor not in origins:
                    origins[successor] = state, step
                    pending.append(successor)
        if spurious > _MOST_SPURIOUS or len(origins) > _MOST_STATES:
            break
    if pending or spurious:
        raise Undecided("the states are too many or too vague")
    return _model(problem, origins, steps)


def _model(problem: ClauseSet, origins: _Origins, steps: Steps) -> Model:
    states: dict[Predicate, list[State]] = {each: [] for each in problem.predicates}
    for state in origins:
        states[state.predicate].append(state)
    return Model({each: _union(parameters(each), states[each], steps.tested(each)) for each in states})


def _union(params: Sequence[Term], states: Sequence[State], tested: Counter[int]) -> Term:
    """It asks first for the arguments that the clauses test, so that most of it falls away when a clause is checked."""
    equation = cache(eq)
    order = sorted(range(len(params)), key=lambda i: -tested[i])
    return diagram([(*[equation(params[i], each.values[i]) for i in order], and_(each.facts)) for each in states], {})


def _run(origins: _Origins, last: State | None, query: Step) -> Trace | None:
    """Values for the symbols along the path, if there are any."""
    path = [(last, query)]
    while (state := path[-1][0]) is not None:
        path.append(origins[state])
    path.reverse()
    atoms = [_atom(state, time) for time, (state, _) in enumerate(path) if state]
    demands = []
    for time, (_, step) in enumerate(path):
        demands += _demands(step.clause, atoms[max(time - 1, 0) : time + 1], time)
    solver = solver_for([and_(demands)])
    if not solver.satisfiable():
        return None
    ground = [apply(each.predicate, [a if a.op == "const" else solver.value(a) for a in each.args]) for each in atoms]
    return refutation_through(ground)


def _demands(clause: Clause, atoms: Sequence[Term], time: int) -> list[Term]:
    """That an instance of the clause has these atoms."""
    written, wanted = [[arg for atom in each for arg in atom.args] for each in (clause.atoms, atoms)]
    mapping = {each: var(f"{each.name}@{time}", each.sort) for each in clause.variables()}
    mapping.update({old: new for old, new in zip(written, wanted, strict=True) if old.op == "var"})
    constraint, *values = substitute_all([clause.constraint, *written], mapping)
    return [constraint, all_equal(values, wanted)]


def _atom(state: State, time: int) -> Term:
    names = {each: var(f"{each.name}!{time}", each.sort) for each in state.values if each.op == "var"}
    return apply(state.predicate, [names.get(each, each) for each in state.values])
