"""Split predicates on their control arguments, which recovers the control-flow graph from a program counter.

P(0, x) ⇒ P(1, x + 1)    becomes    P0(x) ⇒ P1(x + 1)

Inlining then leaves only the loop heads, each with an invariant of its own.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.bounded.unrolling import refutation_through
from hflz_chc.engines.engine import Session
from hflz_chc.engines.predicates import abstract_states
from hflz_chc.engines.spacer.turns import alternate
from hflz_chc.evidence import ClauseEvidence, Derivation, Fact, Inference, Model, Trace, Undecided, instance, parameters
from hflz_chc.models.completion import complete
from hflz_chc.passes.branches import cases
from hflz_chc.passes.guards import join_guards
from hflz_chc.passes.inline import Inlining
from hflz_chc.passes.pipeline import preprocess
from hflz_chc.passes.reduction import Reduction
from hflz_chc.smt.solver import Solver
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import BOOL, Predicate, Term, all_equal, and_, apply, not_, or_, substitute

_MOST_FLAGS = 9
_MOST_CLAUSES = 600
_INLINING = Inlining(copies=2000, join=False)

_Values = tuple[Term, ...]


def split(problem: ClauseSet, session: Session) -> Model | Trace:
    parts = _Parts(problem, _MOST_FLAGS, _MOST_CLAUSES)
    if not parts.are_several:
        raise Undecided("no predicate has a control argument")
    reduction = preprocess(parts.clauses, _INLINING)
    return parts.joined(reduction.back(alternate(reduction.problem, session)))


def explore_split(problem: ClauseSet, session: Session) -> Model | Trace:
    from hflz_chc.engines.explore.search import explore

    return _by_location(problem, explore)


def backward_split(problem: ClauseSet, session: Session) -> Model | Trace:
    from hflz_chc.engines.backward.search import backward

    problem = problem._replace(clauses=tuple(map(join_guards, problem.clauses)))
    return _by_location(problem, partial(backward, seed=session.seed))


def backward_whole(problem: ClauseSet, session: Session) -> Model | Trace:
    """For many processes, each with a program counter. A cube speaks of few of them, so one serves many locations.

    The clauses of a formula lead from a failure to the start. Those are turned round, so that runs follow the program.
    """
    from hflz_chc.engines.backward.search import backward

    steps = [each for each in problem.clauses if each.body and each.head]
    computed = [sum(arg.op != "var" for each in steps for arg in each.atoms[side].args) for side in (0, -1)]
    if not problem.is_linear or computed[0] <= computed[1]:
        return backward(problem, session.seed)
    turned = [Clause((head,) if head else (), test, body[0] if body else None) for body, test, head in problem.clauses]
    answer = backward(problem._replace(clauses=tuple(turned)), session.seed)
    if isinstance(answer, Model):
        return Model({each: not_(definition) for each, definition in answer.definitions.items()})
    return refutation_through(each.atom for each in reversed(answer.facts) if each.atom)


def _by_location(problem: ClauseSet, search: Callable[[ClauseSet], Model | Trace]) -> Model | Trace:
    """Nothing is inlined, since a model needs the states of every part."""
    parts = _Parts(problem, 0, _MOST_CLAUSES + 4 * len(problem.clauses))
    reduction = preprocess(parts.clauses, None)
    answer = search(reduction.problem)
    if isinstance(answer, Trace):
        return parts.joined_run(answer, reduction)
    return parts.joined(reduction.back(answer))


def _control_positions(problem: ClauseSet, most_flags: int) -> dict[Predicate, list[int]]:
    """The Boolean arguments if they are few, and the others that only ever receive constants."""
    copies: dict[tuple[str, int] | None, list[tuple[str, int] | None]] = {None: []}
    for clause in problem.clauses:
        sources = {arg: (atom.predicate.name, i) for atom in clause.body for i, arg in enumerate(atom.args)}
        for head in clause.atoms[len(clause.body) :]:
            for i, arg in enumerate(head.args):
                if arg.op != "const":
                    copies.setdefault(sources.get(arg), []).append((head.predicate.name, i))
    data = reachable(copies, [None])
    return {
        each: [
            i
            for i, sort in enumerate(each.sorts)
            if (each.name, i) not in data or (sort is BOOL and each.sorts.count(BOOL) <= most_flags)
        ]
        for each in problem.predicates
    }


class _Parts:
    """One predicate for each tuple of control values that the clauses can reach, whatever the data."""

    def __init__(self, problem: ClauseSet, most_flags: int, most_clauses: int) -> None:
        problem = problem._replace(clauses=tuple(case for clause in problem.clauses for case in cases(clause)))
        self._positions = _control_positions(problem, most_flags)
        self.are_several = any(self._positions.values())
        self._parts: dict[Predicate, dict[_Values, Predicate]] = {each: {} for each in problem.predicates}
        solvers = {clause: Solver() for clause in problem.clauses}
        for clause, solver in solvers.items():
            solver.add([clause.constraint])
        clauses: list[Clause] = []
        before = -1
        while before < len(clauses):
            before = len(clauses)
            for clause, solver in solvers.items():
                for case in self._new_cases(clause, solver):
                    clauses.append(case)
                    if len(clauses) > most_clauses:
                        raise Undecided("the control arguments take too many values")
        self.clauses = ClauseSet.of(clauses)
        self._origins = {
            part.name: (whole, values) for whole, parts in self._parts.items() for values, part in parts.items()
        }

    def _control(self, atom: Term) -> list[Term]:
        return [atom.args[i] for i in self._positions[atom.predicate]]

    def _part(self, atom: Term, values: _Values) -> Term:
        control = set(self._positions[atom.predicate])
        data = [arg for i, arg in enumerate(atom.args) if i not in control]
        known = self._parts[atom.predicate]
        name = f"{atom.predicate.name}|{len(known)}"
        return apply(known.setdefault(values, Predicate(name, tuple(arg.sort for arg in data))), data)

    def _new_cases(self, clause: Clause, solver: Solver) -> Iterator[Clause]:
        reached = [or_(all_equal(self._control(a), each) for each in self._parts[a.predicate]) for a in clause.body]
        control = [arg for atom in clause.atoms for arg in self._control(atom)]

        def abstracted() -> tuple[dict[Term, Term], Term]:
            values = {arg: solver.value(arg) for arg in control}
            return values, all_equal(values, values.values())

        for values in abstract_states(solver, abstracted, partial(solver.satisfiable, reached)):
            atoms = [self._part(atom, tuple([values[arg] for arg in self._control(atom)])) for atom in clause.atoms]
            constraint = and_([all_equal(values, values.values()), clause.constraint])
            case = Clause(tuple(atoms[: len(clause.body)]), constraint, clause.head and atoms[-1])
            yield case.substitute({arg: value for arg, value in values.items() if arg.op == "var"})

    def joined(self, evidence: ClauseEvidence) -> Model | Trace:
        if isinstance(evidence, Derivation):
            return self._joined_trace(evidence)
        assert isinstance(evidence, Model)
        return self._joined_model(complete(self.clauses, evidence))

    def _joined_model(self, definitions: Mapping[Predicate, Term]) -> Model:
        joined = {}
        for predicate, parts in self._parts.items():
            whole = apply(predicate, parameters(predicate))
            joined[predicate] = or_(
                and_([all_equal(self._control(whole), values), instance(definitions[part], self._part(whole, values))])
                for values, part in parts.items()
            )
        return Model(joined)

    def _joined_trace(self, derivation: Derivation) -> Trace:
        facts = []
        for inference in derivation.inferences:
            assert isinstance(inference, Inference)
            head = self.clauses.clauses[inference.clause].head
            atom = head and self._whole(head.predicate.name, dict(enumerate(substitute(head, inference.values).args)))
            facts.append(Fact(atom, inference.premises))
        return Trace(facts)

    def joined_run(self, run: Trace, reduction: Reduction) -> Trace:
        """From a run of the reduced parts, which can lack only its start. The later replay fills in the arguments."""
        start = reduction.back(Trace(run.facts[:1]))
        assert isinstance(start, Derivation)
        facts = list(self._joined_trace(start).facts)
        for atom, *_ in run.facts[1:]:
            if atom is not None:
                name = atom.predicate.name
                atom = self._whole(name, dict(zip(reduction.kept[name], atom.args, strict=True)))
            facts.append(Fact(atom, (len(facts) - 1,)))
        return Trace(facts)

    def _whole(self, part: str, data: Mapping[int, Term]) -> Term:
        """An argument that is not among the `data` is left open."""
        whole, values = self._origins[part]
        args = dict(zip(self._positions[whole], values, strict=True))
        others = [i for i in range(len(whole.sorts)) if i not in args]
        args.update({others[i]: value for i, value in data.items()})
        return apply(whole, [args.get(i, each) for i, each in enumerate(parameters(whole))])
