"""Clauses over other sorts, and the way back for evidence about them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache, cached_property

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import ClauseEvidence, Derivation, Induction, Inference, Loop, Model, Relation
from hflz_chc.terms import Predicate, Sort, Term, var


class Recoding(ABC):
    """The `problem` has the clauses of the `original` at the same positions, and its predicates by the same names."""

    original: ClauseSet
    problem: ClauseSet

    @abstractmethod
    def _formula(self, predicate: Predicate, body: Term) -> Term:
        """A formula over the parameters and successors of a recoded predicate, over those of the original."""

    @abstractmethod
    def _value(self, clause: Clause, variable: Term, values: Mapping[Term, Term]) -> Term:
        """That of a variable of an original clause."""

    @abstractmethod
    def _arguments(self, original: Predicate, args: Sequence[Term]) -> tuple[Term, ...]: ...

    def _positions(self, original: Predicate, positions: Sequence[int]) -> Sequence[int]:
        return positions

    @cached_property
    def _predicates(self) -> dict[str, Predicate]:
        return {each.name: each for each in self.original.predicates}

    def back(self, evidence: ClauseEvidence) -> ClauseEvidence:
        if isinstance(evidence, Derivation):
            return Derivation([self._step(each) for each in evidence.inferences])
        if isinstance(evidence, Model):
            return Model(self._definitions(evidence.definitions))
        invariants = Model(self._definitions(evidence.invariants.definitions))
        pairs = [(self._predicates[each.name], kept) for each, kept in evidence.state.items()]
        state = {each: self._positions(each, kept) for each, kept in pairs}
        if isinstance(evidence, Induction):
            return Induction(invariants, state, self._definitions(evidence.hypotheses), evidence.depth)
        relations = [
            Relation(self._predicates[each.name], self._formula(each, body), spans)
            for each, body, spans in evidence.relations
        ]
        return evidence._replace(invariants=invariants, state=state, relations=relations)

    def _step(self, step: Inference | Loop) -> Inference | Loop:
        if isinstance(step, Inference):
            return self._inference(step)
        predicate = self.original.clauses[step.body[-1].clause].atoms[-1].predicate
        closed_form = self._arguments(predicate, step.closed_form)
        return step._replace(closed_form=closed_form, body=list(map(self._inference, step.body)))

    def _inference(self, inference: Inference) -> Inference:
        clause = self.original.clauses[inference.clause]
        return inference._replace(
            values={each: self._value(clause, each, inference.values) for each in clause.variables()}
        )

    def _definitions(self, definitions: Mapping[Predicate, Term]) -> dict[Predicate, Term]:
        return {self._predicates[each.name]: self._formula(each, body) for each, body in definitions.items()}


@cache
def any_value(sort: Sort) -> Term:
    from hflz_chc.smt.solver import Solver

    solver = Solver()
    solver.satisfiable()
    return solver.value(var("any", sort))
