"""Writes the lemmas as a model, and the instances that proved them as a proof that needs no quantifiers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hflz_chc.certificate.theories import obligation, resolved
from hflz_chc.certificate.witnesses import Witnesses
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.quantified.lemmas import Lemma
from hflz_chc.engines.quantified.obligations import HEAD, Instance, witness_of
from hflz_chc.engines.quantified.paths import Outline, Path
from hflz_chc.engines.quantified.totals import Total, Uses
from hflz_chc.evidence import Model, Theory, instance, proofs
from hflz_chc.terms import (
    QUANTIFIERS,
    Names,
    Predicate,
    Term,
    and_,
    call,
    conjuncts,
    implies,
    quantifier,
    substitute,
    subterms,
)
from hflz_chc.terms.conjectures import called, opened


class Step(NamedTuple):
    """The path keeps the lemma; without one, it is a query that fails."""

    path: Path
    lemma: Lemma | None
    instances: Sequence[Instance]
    uses: Sequence[Uses]


def model_of(
    problem: ClauseSet,
    shape: Outline,
    invariants: Mapping[Predicate, Term],
    lemmas: Mapping[Lemma, Predicate],
    steps: Sequence[Step],
    totals: Sequence[Total],
) -> Model:
    writer = _Writer(problem, shape, lemmas)
    definitions = {each: writer.definition(each, invariants) for each in shape.skeleton}
    used = called([*definitions.values(), *[term for step in steps for each in step.uses for term in each.unfolded]])
    totals = [each for each in totals if each.function in used]
    if not totals and not any(part.op in QUANTIFIERS for part in subterms(definitions.values())):
        return Model(definitions)
    by_goal: dict[Clause, list[Step]] = {}
    for step in steps:
        by_goal.setdefault(step.path.goal, []).append(step)
    facts = [each.lemma() for each in totals]
    for goal in resolved(problem, definitions):
        facts.append(writer.proof(opened(obligation(goal, definitions)), by_goal.get(goal, ()), totals))
    functions = {each.function: each.definition()[0] for each in totals}
    admissions = {each.function: each.definition()[1] for each in totals}
    proof = proofs.Proof((), admissions, tuple(facts), tuple(range(len(totals), len(facts))))
    return Model(definitions, Theory(functions, proof))


class _Writer:
    """Each lemma binds variables of its own, whose names the checker keeps when it opens their quantifier."""

    def __init__(self, problem: ClauseSet, shape: Outline, lemmas: Mapping[Lemma, Predicate]) -> None:
        self._skeleton, self._lemmas = shape.skeleton, lemmas
        goals = dict.fromkeys([path.goal for path in shape.paths])
        names = Names([each.name for clause in (*problem.clauses, *goals) for each in clause.variables()])
        self._bound = {
            lemma: [names.variable(f"{each.name[0]}{number}", each.sort) for each in lemma.family.variables]
            for number, lemma in enumerate(lemmas)
        }

    def _formula(self, lemma: Lemma, original: Predicate) -> Term:
        """Over the parameters of the original predicate."""
        body = substitute(lemma.body, dict(zip(lemma.family.variables, self._bound[lemma], strict=True)))
        closed = quantifier("forall" if lemma.premise is None else "exists", self._bound[lemma], body)
        atom = next(part for part in conjuncts(self._skeleton[original]) if part.op == "apply")
        return instance(closed if lemma.premise is None else implies(lemma.premise, closed), atom)

    def definition(self, original: Predicate, invariants: Mapping[Predicate, Term]) -> Term:
        parts = []
        for part in conjuncts(self._skeleton[original]):
            if part.op != "apply":
                parts.append(part)
                continue
            own = [self._formula(lemma, original) for lemma, each in self._lemmas.items() if each == part.predicate]
            parts += [instance(invariants[part.predicate], part), *own]
        return and_(parts)

    def proof(self, goal: Term, steps: Sequence[Step], totals: Sequence[Total]) -> proofs.Lemma:
        witnesses = Witnesses()
        formula = witnesses.eliminate(goal)
        unfolded, writes, candidates = dict[Term, None](), dict[Term, None](), dict[tuple[Term, Term], None]()
        for step in steps:
            names = self._names(step)
            for uses in step.uses:
                unfolded.update({substitute(each, names): None for each in (*uses.unfolded, *uses.starts)})
                writes.update({substitute(each, names): None for each in uses.writes})
            for each in step.instances:
                if (each.atom == HEAD) == (each.lemma.premise is not None):
                    values = [substitute(value, names) for value in each.values]
                    pairs = self._candidates(step.path, each, values)
                    candidates.update({pair: None for pair in pairs if pair[0].function in witnesses.choices})
        numbers = {each.function: number for number, each in enumerate(totals)}
        instances = [(numbers[each.function], totals[numbers[each.function]].instance(each)) for each in writes]
        return proofs.Lemma(formula, tuple(unfolded), tuple(instances), candidates=tuple(candidates))

    def _names(self, step: Step) -> dict[Term, Term]:
        """Those that the checker has for the variables of the search."""
        names: dict[Term, Term] = {}
        if step.lemma and step.lemma.premise is None:
            names.update(zip(step.lemma.family.variables, self._bound[step.lemma], strict=True))
        some = [each for each in step.instances if each.atom != HEAD and each.lemma.premise is not None]
        return names | {witness_of(each.atom, each.lemma): self._bound[each.lemma][0] for each in some}

    def _candidates(self, path: Path, used: Instance, values: Sequence[Term]) -> Iterator[tuple[Term, Term]]:
        atom = path.goal.head if used.atom == HEAD else path.goal.body[path.positions[used.atom]]
        assert atom is not None
        witnesses = Witnesses()
        witnesses.eliminate(instance(self._formula(used.lemma, atom.predicate), atom))
        outer: dict[Term, Term] = {}
        for (function, choice), value in zip(reversed(witnesses.choices.items()), values, strict=False):
            yield substitute(call(function, choice.parameters), outer), value
            outer[choice.variable] = value
