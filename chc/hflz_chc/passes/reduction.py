"""A smaller set of clauses, and the way back to the original."""

from collections.abc import Iterable, Mapping, Sequence

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.clauses.transitions import state_carriers
from hflz_chc.evidence import (
    ClauseEvidence,
    Covering,
    Fact,
    Induction,
    Model,
    Proof,
    Rejected,
    Relation,
    Trace,
    Undecided,
    parameters,
    successors,
)
from hflz_chc.terms import FALSE, TRUE, Predicate, Term, and_, apply, substitute
from hflz_chc.terms.arithmetic import is_partial


class Reduction:
    """Passes change `clauses` and record here what they did to each predicate, which keeps its name throughout.

    A predicate that is gone was either `inlined`, and then stays undefined in a model, or was given a value.
    """

    def __init__(self, original: ClauseSet) -> None:
        self.original = original
        self.clauses = list(original.clauses)
        self.inlined: set[str] = set()
        self.given: list[Term] = []
        """The atoms that hold outright, and that the clauses no longer mention."""
        self.kept = {each.name: list(range(len(each.sorts))) for each in original.predicates}
        """The positions, among the original's, of the arguments that are left."""
        self._originals = {each.name: each for each in original.predicates}
        self._facts: dict[str, list[Term]] = {each.name: [] for each in original.predicates}

    @property
    def problem(self) -> ClauseSet:
        return ClauseSet.of(self.clauses)

    def note(self, predicate: Predicate, fact: Term) -> None:
        """Record that the clauses now take `fact`, over the parameters of `predicate`, for granted."""
        self._facts[predicate.name].append(self._widen(predicate, fact))

    def note_empty(self, predicates: Iterable[Predicate]) -> None:
        for predicate in predicates:
            self.note(predicate, FALSE)

    def keep_arguments(self, positions: Mapping[Predicate, Sequence[int]]) -> None:
        """Drop the other arguments of these predicates."""
        smaller = {old: Predicate(old.name, tuple(old.sorts[i] for i in kept)) for old, kept in positions.items()}

        def cut(atom: Term) -> Term:
            old = atom.predicate
            return apply(smaller[old], [atom.args[i] for i in positions[old]]) if old in smaller else atom

        for old, kept in positions.items():
            self.kept[old.name] = [self.kept[old.name][i] for i in kept]
        self.clauses = [
            Clause(tuple(map(cut, clause.body)), clause.constraint, clause.head and cut(clause.head))
            for clause in self.clauses
        ]

    def back(self, answer: Proof | Trace) -> ClauseEvidence:
        """Turn an answer about `problem` into evidence about `original`."""
        if isinstance(answer, Trace):
            from hflz_chc.passes.replay import replay

            derivation = replay(self.original, self.inlined, self.kept, self._with_given(answer))
            if any(map(is_partial, self.original.subterms())):
                from hflz_chc.passes.quotients import with_open_quotients

                return with_open_quotients(self.original, derivation)
            return derivation
        if isinstance(answer, Model):
            return self._model(answer)
        full = {each: self._originals[each.name] for each in answer.state}
        state = {full[each]: [self.kept[each.name][i] for i in kept] for each, kept in answer.state.items()}
        invariants = self._model(Model({**dict.fromkeys(full, TRUE), **answer.invariants.definitions}))
        try:
            state_carriers(self.original, state, invariants.definitions)
        except Rejected as reason:
            raise Undecided(f"the clauses are linear only after simplification: {reason}") from reason
        if isinstance(answer, Induction):
            hypotheses = {full[each]: self._widen(each, body) for each, body in answer.hypotheses.items()}
            return Induction(invariants, state, hypotheses, answer.depth)
        relations = [Relation(full[each], self._widen(each, body), spans) for each, body, spans in answer.relations]
        return Covering(invariants, state, relations, answer.depth)

    def _with_given(self, trace: Trace) -> Trace:
        """Each given atom comes first, and every later step may use it."""
        count = len(self.given)
        facts = [Fact(atom, tuple(range(i))) for i, atom in enumerate(self.given)]
        for fact in trace.facts:
            facts.append(fact._replace(premises=(*range(count), *[each + count for each in fact.premises])))
        return Trace(facts)

    def _model(self, answer: Model) -> Model:
        found = {each.name: self._widen(each, body) for each, body in answer.definitions.items()}
        undefined = self.inlined | {each.name for each in self.problem.predicates if each.name not in found}
        return Model(
            {
                predicate: and_([*self._facts[name], *([found[name]] if name in found else [])])
                for name, predicate in self._originals.items()
                if name not in undefined
            }
        )

    def _widen(self, predicate: Predicate, body: Term) -> Term:
        renaming: dict[Term, Term] = {}
        for variables in parameters, successors:
            full = variables(self._originals[predicate.name])
            renaming.update(zip(variables(predicate), [full[i] for i in self.kept[predicate.name]], strict=True))
        return substitute(body, renaming)
