"""Finds ground instances of a clause that a candidate violates."""

from collections.abc import Iterable, Mapping, Sequence

from hflz_chc.disjunctive import DisjunctiveClause
from hflz_chc.engines.ice.samples import Example
from hflz_chc.evidence import parameters
from hflz_chc.smt.context import Settings
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, INT, Predicate, Term, and_, free_variables, implies, not_, or_, var

_SPARE_SWITCHES = 40

Counterexample = tuple[list[Example], list[Example]]
"""A body that the candidate holds, and heads that it does not."""


class Lemma:
    """A conjunct of a candidate. A solver holds it under switches, since most lemmas outlive many candidates."""

    __slots__ = ("assumed", "formula", "if_assumed", "if_violated", "reads", "violated")

    def __init__(self, formula: Term, number: int) -> None:
        self.formula, self.reads = formula, frozenset(free_variables(formula))
        self.assumed, self.violated = var(f"assumed!{number}", BOOL), var(f"violated!{number}", BOOL)
        self.if_assumed = implies(self.assumed, formula)
        self.if_violated = implies(self.violated, not_(formula))


Candidate = Mapping[Predicate, Sequence[Lemma]]


class Teacher:
    """One long-lived solver for one clause. A goal is not asked about again while the lemmas that proved it stand."""

    def __init__(self, clause: DisjunctiveClause, settings: Settings) -> None:
        self.clause, self._settings = clause, settings
        atoms = (*clause.body, *clause.heads)
        self._params = {atom.predicate: parameters(atom.predicate) for atom in atoms}
        self._premises = list(dict.fromkeys(atom.predicate for atom in clause.body))
        self._arguments = list(dict.fromkeys(arg for atom in atoms for arg in atom.args))
        self._frames = [
            {param for i, param in enumerate(self._params[head.predicate]) if head.args[i] is atom.args[i]}
            for head in clause.heads
            for atom in clause.body
            if atom.predicate == head.predicate
        ]
        """The parameters that the head takes unchanged from a premise. A lemma that reads only those needs no query."""
        self._known: Mapping[Predicate, Term] = {}
        self._proofs: dict[object, frozenset[Term]] = {}
        self._solver: Solver | None = None
        self._loaded: set[Term] = set()

    def assume(self, known: Mapping[Predicate, Term]) -> None:
        """`known` are invariants, at least as strong as the earlier ones."""
        self._known, self._solver = known, None

    def counterexample(self, candidate: Candidate) -> Counterexample | None:
        switches = [lemma.assumed for predicate in self._premises for lemma in candidate[predicate]]
        if len(self.clause.heads) == 1:
            return self._against_lemmas(candidate, switches)
        heads = {head: tuple(candidate[head.predicate]) for head in self.clause.heads}
        goal = tuple(heads.values())
        if not all(goal) or self._is_proved(goal, set(switches)):
            return None
        solver = self._prepared(candidate, len(switches))
        with solver.scope():
            for head, lemmas in heads.items():
                self._add(solver, not_(and_([lemma.formula for lemma in lemmas])), head)
            return self._ask(solver, switches, [goal])

    def _against_lemmas(self, candidate: Candidate, switches: list[Term]) -> Counterexample | None:
        """With a single head, each of its lemmas is a goal of its own."""
        head, available = self.clause.heads[0], set(switches)
        goals = [
            lemma
            for lemma in candidate[head.predicate]
            if not self._is_proved(lemma, available) and not any(map(lemma.reads.issubset, self._frames))
        ]
        if not goals:
            return None
        solver = self._prepared(candidate, len(switches) + len(candidate[head.predicate]))
        self._load(solver, {lemma.violated: lemma.if_violated for lemma in goals}, [head])
        with solver.scope([or_([lemma.violated for lemma in goals])]):
            return self._ask(solver, switches, goals)

    def _is_proved(self, goal: object, available: set[Term]) -> bool:
        return goal in self._proofs and self._proofs[goal] <= available

    def _ask(self, solver: Solver, switches: list[Term], goals: Iterable[object]) -> Counterexample | None:
        if not solver.satisfiable(switches):
            self._proofs.update(dict.fromkeys(goals, frozenset(solver.core(switches))))
            return None
        values = {arg: solver.integer(arg) if arg.sort in (INT, BOOL) else solver.value(arg) for arg in self._arguments}
        body, heads = [
            [(atom.predicate, tuple([values[arg] for arg in atom.args])) for atom in atoms]
            for atoms in (self.clause.body, self.clause.heads)
        ]
        return body, heads

    def _prepared(self, candidate: Candidate, alive: int) -> Solver:
        """The solver, with the body's lemmas. Dead switches slow it down, so it starts afresh when they abound."""
        body = self.clause.body
        if self._solver is None or len(self._loaded) > 2 * alive + _SPARE_SWITCHES:
            self._solver, self._loaded = Solver(self._settings), set()
            self._solver.add([self.clause.constraint])
            for atom in body:
                if atom.predicate in self._known:
                    self._add(self._solver, self._known[atom.predicate], atom)
        for predicate in self._premises:
            facts = {lemma.assumed: lemma.if_assumed for lemma in candidate[predicate]}
            self._load(self._solver, facts, [atom for atom in body if atom.predicate == predicate])
        return self._solver

    def _load(self, solver: Solver, facts: Mapping[Term, Term], atoms: Sequence[Term]) -> None:
        """Add, at each atom, the facts whose switches are new."""
        if new := [fact for switch, fact in facts.items() if switch not in self._loaded]:
            self._loaded.update(facts)
            together = and_(new)
            for atom in atoms:
                self._add(solver, together, atom)

    def _add(self, solver: Solver, fact: Term, atom: Term) -> None:
        solver.add_instance(fact, self._params[atom.predicate], atom.args)
