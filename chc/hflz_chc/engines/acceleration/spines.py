"""The engine `accelerate-calls`: a deep recursion as a loop.

It keeps the derivations that are deep along one path only, which linear clauses describe. Where a clause has several
premises, all but one must follow without recursion.

    P(x) ∧ P(y) ⇒ P(x + y)    gives    P(x) ∧ P₀(y) ⇒ P(x + y)  and  P₀(x) ∧ P(y) ⇒ P(x + y)

Outside a recursion, the premises may also be derived one after another. The clauses of each carry the earlier ones.

    Q(0)  and  P(x) ∧ Q(y) ⇒ false    give    P(x) ⇒ Q₁(x, 0)  and  Q₁(x, y) ⇒ false
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.acceleration.accelerate import accelerate
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Derivation, Inference, Loop
from hflz_chc.passes.inline import Inlining
from hflz_chc.passes.pipeline import preprocess
from hflz_chc.support.graphs import cycles, reachable
from hflz_chc.terms import Names, Predicate, Term, apply

_MOST_PREMISES = 4


class _Copy(NamedTuple):
    """Of the clause at the position `origin`. Its body has one deep atom at most, at the position `spine`."""

    origin: int
    clause: Clause
    spine: int | None = None
    takes_over: bool = False
    """Its last atom is not the original's, but the premise that was derived before."""
    carried: tuple[int, ...] = ()
    """The positions in the original's body of all the premises that its last atom stands for."""


def accelerate_calls(problem: ClauseSet, session: Session) -> Derivation:
    copies = _Linearisation(problem).copies
    reduction = preprocess(ClauseSet.of(each.clause for each in copies), Inlining(copies=5000, join=True))
    derivation = reduction.back(accelerate(reduction.problem, session))
    assert isinstance(derivation, Derivation)
    return Derivation(list(_original_steps(problem, copies, derivation)))


def _original_steps(problem: ClauseSet, copies: Sequence[_Copy], derivation: Derivation) -> Iterator[Inference | Loop]:
    earlier: list[tuple[int, ...]] = []
    for step in derivation.inferences:
        if isinstance(step, Loop):
            body = [each._replace(clause=copies[each.clause].origin) for each in step.body]
            carried = len(step.closed_form) - len(problem.clauses[body[-1].clause].atoms[-1].args)
            earlier.append(earlier[step.premise])
            yield step._replace(closed_form=step.closed_form[carried:], body=body)
            continue
        copy, premises = copies[step.clause], list(step.premises)
        finished = tuple(each for premise in premises for each in earlier[premise])
        if copy.takes_over or copy.carried:
            finished += (premises.pop(),)
        for position, premise in zip(copy.carried, finished, strict=False):
            premises.insert(position, premise)
        earlier.append(() if copy.carried else finished)
        yield Inference(copy.origin, step.values, tuple(premises))


class _Linearisation:
    """The `copies` are linear once the shallow predicates are inlined."""

    def __init__(self, problem: ClauseSet) -> None:
        self._graph, self._names = problem.dependencies(), Names([each.name for each in problem.predicates])
        self._variables = Names(each.name for clause in problem.clauses for each in clause.variables())
        self._groups = {each: group for group in cycles(self._graph) for each in group}
        self._deep = {p for p in problem.predicates if not self._groups.keys().isdisjoint(reachable(self._graph, [p]))}
        self._shallow = {each: Predicate(self._names.fresh(each.name), each.sorts) for each in problem.predicates}
        self._plain = [each for pair in enumerate(problem.clauses) for each in self._with_one_spine(*pair)]
        self.copies = [*self._plain, *[each for pair in enumerate(problem.clauses) for each in self._in_turn(*pair)]]

    def _shallow_atom(self, atom: Term) -> Term:
        return apply(self._shallow[atom.predicate], atom.args)

    def _spines(self, clause: Clause) -> list[int]:
        return [i for i, atom in enumerate(clause.body) if atom.predicate in self._deep]

    def _is_recursive(self, clause: Clause) -> bool:
        return any(atom.predicate in self._groups.get(clause.target, ()) for atom in clause.body)

    def _with_one_spine(self, origin: int, clause: Clause) -> Iterator[_Copy]:
        body = list(map(self._shallow_atom, clause.body))
        for i in self._spines(clause):
            yield _Copy(origin, clause._replace(body=(*body[:i], clause.body[i], *body[i + 1 :])), i)
        if not self._spines(clause):
            yield _Copy(origin, clause._replace(body=tuple(body)))
        if clause.head and not self._is_recursive(clause):
            yield _Copy(origin, Clause(tuple(body), clause.constraint, self._shallow_atom(clause.head)))

    def _in_turn(self, origin: int, clause: Clause) -> Iterator[_Copy]:
        spines = self._spines(clause)
        if clause.target in self._groups or not 1 < len(spines) <= _MOST_PREMISES:
            return
        done = clause.body[spines[0]]
        for atom in [clause.body[i] for i in spines[1:]]:
            needed = self._deep & reachable(self._graph, [atom.predicate])
            wider = {
                each: Predicate(self._names.fresh(each.name), (*done.predicate.sorts, *each.sorts))
                for each in self._shallow
                if each in needed
            }
            yield from self._carrying(done.predicate, wider)
            done = apply(wider[atom.predicate], [*done.args, *atom.args])
        others = [self._shallow_atom(atom) for i, atom in enumerate(clause.body) if i not in spines]
        yield _Copy(origin, clause._replace(body=(*others, done)), carried=tuple(spines))

    def _carrying(self, done: Predicate, wider: dict[Predicate, Predicate]) -> Iterator[_Copy]:
        load = [self._variables.variable("carried", sort) for sort in done.sorts]
        for origin, (body, constraint, head), spine, *_ in self._plain:
            if head is not None and head.predicate in wider:
                atoms = [apply(wider[a.predicate], [*load, *a.args]) if i == spine else a for i, a in enumerate(body)]
                if spine is None:
                    atoms.append(apply(done, load))
                clause = Clause(tuple(atoms), constraint, apply(wider[head.predicate], [*load, *head.args]))
                yield _Copy(origin, clause, takes_over=spine is None)
