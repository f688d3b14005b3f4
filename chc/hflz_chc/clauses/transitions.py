"""Transition systems, and linear clauses as one, for the checker and the engines alike.

NOTE(paths): take a derivation of false, and cut it at the atoms of the state predicates. If no piece has two such
atoms among its premises, the pieces form a path: `initial`, then any number of `step`, then `error`; or else a single
piece, `immediate`. Within a piece, a predicate with an invariant is replaced by it, and every other is unfolded.
A state keeps only the chosen arguments of its atom, and each piece may pick the others anew, which only adds paths.
So if the invariants hold and there is no such path, the clauses are satisfiable. A shortest path never `stutters`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from hflz_chc.clauses import ClauseSet
from hflz_chc.clauses.expansion import Expansion
from hflz_chc.evidence import Rejected, Relation, State, instance, parameters, successors
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import (
    FALSE,
    TRUE,
    Predicate,
    Sort,
    Term,
    all_equal,
    and_,
    apply,
    eq,
    free_variables,
    num,
    or_,
    substitute,
    var,
)


class TransitionSystem:
    """`initial` speaks of the `state`, and `step` also of the `following` one. Any other variable is a choice."""

    def __init__(self, state: Sequence[Term], following: Sequence[Term], initial: Term, step: Term) -> None:
        self.state, self.following, self.initial, self.step = state, following, initial, step
        self._earlier = dict(zip(following, state, strict=True))

    def copy(self, variable: Term, time: int, span: int = 1) -> Term:
        """The variable in a formula that is placed at `time`, with the following state standing `span` later."""
        if variable in self._earlier:
            variable, time = self._earlier[variable], time + span
        return var(f"{variable.name}@{time}", variable.sort)

    def placed(self, formula: Term, time: int, span: int = 1) -> Term:
        return substitute(formula, {each: self.copy(each, time, span) for each in free_variables(formula)})


class States:
    """Variables for one atom of any of the predicates: `place` says which, and all share the slots of a sort."""

    def __init__(self, state: State, prefix: str) -> None:
        self._prefix = prefix
        self.place = var(f"{prefix}!place") if len(state) > 1 else num(0)
        self.at = {predicate: eq(self.place, num(number)) for number, predicate in enumerate(state)}
        self.slots: dict[Predicate, dict[int, Term]] = {predicate: {} for predicate in state}
        shared: dict[tuple[Sort, int], Term] = {}
        for predicate, positions in state.items():
            used: Counter[Sort] = Counter()
            for i in positions:
                sort = predicate.sorts[i]
                used[sort] += 1
                self.slots[predicate][i] = shared.setdefault((sort, used[sort]), var(f"{prefix}!{len(shared)}", sort))
        self.variables = [*free_variables(self.place), *shared.values()]
        self.atoms = self.padded("")

    def padded(self, tag: str) -> dict[Predicate, Term]:
        """An atom of each predicate. The arguments that are not kept are variables that belong to `tag`."""
        atoms = {}
        for number, (predicate, slots) in enumerate(self.slots.items()):
            spare = [var(f"{self._prefix}{tag}!{number}!{i}", sort) for i, sort in enumerate(predicate.sorts)]
            atoms[predicate] = apply(predicate, [slots.get(i, each) for i, each in enumerate(spare)])
        return atoms

    def within(self, definitions: Mapping[Predicate, Term]) -> Term:
        """The state satisfies the definition of its predicate, if there is one."""
        return or_(and_([self.at[p], instance(definitions.get(p, TRUE), atom)]) for p, atom in self.atoms.items())


class Transitions(TransitionSystem):
    """`step` and `stutters` relate `before` to `after`. The others are about `before`, and share no other variable.

    The predicates without `invariants` must not be recursive, unless they belong to the `state`.
    """

    def __init__(self, problem: ClauseSet, state: State, invariants: Mapping[Predicate, Term]) -> None:
        self.before, self.after = States(state, "s"), States(state, "t")
        self._invariants = invariants
        carriers = state_carriers(problem, state, invariants)
        moves = ClauseSet(
            problem.predicates,
            tuple(each for each in problem.clauses if each.target not in carriers or _width(each.body, carriers)),
        )
        initial = self._pieces(problem, self.before, None, "i")
        step = self._pieces(moves, self.after, self.before, "m")
        super().__init__(self.before.variables, self.after.variables, initial, step)
        self.error = self._pieces(moves, None, self.before, "e")
        self.immediate = self._pieces(problem, None, None, "q")
        self.stutters = or_(
            and_([self.before.at[p], self.after.at[p], all_equal(slots.values(), self.after.slots[p].values())])
            for p, slots in self.before.slots.items()
        )

    def _pieces(self, problem: ClauseSet, target: States | None, source: States | None, prefix: str) -> Term:
        """The ways to derive `target`, or else false, from `source`, or else from no state."""

        def leaf(atom: Term) -> Term:
            known = instance(self._invariants.get(atom.predicate, TRUE), atom)
            if atom.predicate in self.before.atoms:
                return FALSE if source is None else and_([source.at[atom.predicate], known])
            return known

        expansion = Expansion(
            problem,
            lambda predicate: predicate not in self._invariants and predicate not in self.before.atoms,
            leaf,
            anchors=source.padded(prefix) if source else None,
            prefix=prefix,
        )
        heads = target.padded(prefix) if target else {}
        cases = []
        for position, clause in enumerate(problem.clauses):
            if source is None and any(atom.predicate in self.before.atoms for atom in clause.body):
                continue
            if target is None and clause.target is None:
                cases.append(expansion.root(position).chosen)
            elif target is not None and clause.target is not None and clause.target in heads:
                root = expansion.root(position, heads[clause.target])
                cases.append(and_([root.chosen, target.at[clause.target]]))
        expansion.finish()
        return and_([or_(cases), *expansion.take_constraints()])

    def jump(self, relation: Relation) -> Term:
        """The relation between `before` and `after`."""
        predicate = relation.predicate
        formal = [*parameters(predicate), *successors(predicate)]
        actual = [*self.before.atoms[predicate].args, *self.after.atoms[predicate].args]
        formula = substitute(relation.formula, dict(zip(formal, actual, strict=True)))
        return and_([self.before.at[predicate], self.after.at[predicate], formula])


def state_carriers(problem: ClauseSet, state: State, invariants: Mapping[Predicate, Term]) -> set[Predicate | None]:
    """The queries, the state predicates and those that unfold to one. Rejects a piece with two state atoms."""
    ends = {None, *state}
    below = {head: body for head, body in problem.dependencies().items() if head in ends or head not in invariants}
    needed = reachable(below, ends)
    above: dict[Predicate | None, list[Predicate | None]] = {}
    for head, body in below.items():
        for predicate in body if head in needed else ():
            above.setdefault(predicate, []).append(head)
    carriers = reachable(above, ends)
    for position, clause in enumerate(problem.clauses):
        if clause.target in carriers and _width(clause.body, carriers) > 1:
            raise Rejected(f"clause {position + 1} depends on two states")
    return carriers


def _width(body: Iterable[Term], carriers: set[Predicate | None]) -> int:
    return sum(atom.predicate in carriers for atom in body)
