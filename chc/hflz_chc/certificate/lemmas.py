"""The check of a proof by induction. Its queries have no quantifiers, and calls are uninterpreted in them.

NOTE(admission): whatever the measures are, there are total functions that agree with the definitions wherever these
terminate, and that satisfy each equation at the arguments where its recursive calls lower the measure. Define them by
well-founded recursion, with any value for a call that does not. So an equation may be used under that condition even
before termination is shown, which nested recursion needs. Afterwards the domain alone is the condition.
"""

from collections import Counter
from collections.abc import Sequence

from hflz_chc.certificate.descent import descent, falls
from hflz_chc.certificate.sizes import for_any_size, numbers_values
from hflz_chc.certificate.witnesses import PREFIX, Witnesses
from hflz_chc.evidence import Rejected
from hflz_chc.evidence.proofs import Lemma, Proof, Substitution
from hflz_chc.queries import Oracle, ask_z3
from hflz_chc.support.graphs import cycles, reachable
from hflz_chc.terms import (
    BOOL,
    QUANTIFIERS,
    TRUE,
    Function,
    Names,
    Term,
    and_,
    eq,
    free_variables,
    implies,
    not_,
    rebuild,
    substitute_all,
    subterms,
)
from hflz_chc.terms.arithmetic import is_nonlinear
from hflz_chc.terms.conjectures import Conjecture, call_graph, called, conjecture, opened


def check_proof(
    problem: Conjecture, proof: Proof, satisfiable: Oracle = ask_z3, goals: Sequence[Term] | None = None
) -> None:
    """Raises `Rejected` or `Undecided` unless the proof shows the problem's goal, or else each of the `goals`."""
    claims = [problem.goal] if goals is None else [opened(each) for each in goals]
    if len(claims) != len(proof.conclusions):
        raise Rejected("the proof does not have one conclusion for each goal")
    checker = _Checker(problem, claims, proof, satisfiable)
    for reason in [None, *range(len(checker.facts))]:
        checker.admit(reason)
    for lemma in proof.lemmas:
        checker.add(lemma)
        checker.admit(len(checker.facts) - 1)
    for function in checker.pending:
        raise Rejected(f"the termination of {function.name} rests on a missing lemma")
    for goal, number in zip(checker.goals, proof.conclusions, strict=True):
        checker.require(goal, [checker.fact(number)], "the lemmas do not state the goal")


class _Checker:
    def __init__(self, problem: Conjecture, goals: Sequence[Term], proof: Proof, satisfiable: Oracle) -> None:
        self._satisfiable, self._admissions = satisfiable, proof.admissions
        _require_own_names(problem, goals, proof)
        try:
            given = conjecture([*problem.definitions.values(), *proof.definitions], TRUE).definitions
        except ValueError as error:
            raise Rejected(str(error)) from error
        witnesses = Witnesses()
        self._definitions = {name: each._replace(body=witnesses.eliminate(each.body)) for name, each in given.items()}
        self.facts = [witnesses.eliminate(each) for each in problem.assumptions]
        self.goals = [witnesses.eliminate(each) for each in goals]
        self._choices = witnesses.choices
        graph = call_graph(self._definitions) | {name: called([each.condition]) for name, each in self._choices.items()}
        self._groups = {function: group for group in cycles(graph) for function in group}
        self._require_measures(graph)
        self.pending = {
            function: descent(function, self._groups[function], self._definitions, proof.admissions)
            for function in proof.admissions
        }
        """The conditions of descent that are not yet shown to hold on the whole domain."""

    def _require_measures(self, graph: dict[Function, list[Function]]) -> None:
        """A group is admitted as a whole, by measures and domains whose meaning is settled before its own."""
        used = {}
        for function, (measure, domain, _) in self._admissions.items():
            group = self._groups.get(function)
            if group is None or not all(each in self._admissions and each in self._definitions for each in group):
                raise Rejected(f"{function.name} is not in a group of recursive definitions that all have measures")
            if len(measure) != len(self._admissions[group[0]].measure) or domain.sort is not BOOL:
                raise Rejected(f"the measure or the domain of {function.name} has the wrong shape")
            if not set(free_variables(domain, *measure)) <= set(self._definitions[function].parameters):
                raise Rejected(f"the measure or the domain of {function.name} is not over its parameters")
            used[function] = called([domain, *measure])
        needs = {function: [*callees, *used.get(function, ())] for function, callees in graph.items()}
        for function, callees in used.items():
            if function in reachable(needs, callees):
                raise Rejected(f"the measure or the domain of {function.name} depends on that function")

    def admit(self, reason: int | None) -> None:
        for function in [each for each in self.pending if self._admissions[each].reason == reason]:
            claim = implies(self._admissions[function].domain, self.pending[function])
            premises = [] if reason is None else [self.fact(reason)]
            self.require(claim, premises, f"a recursive call in {function.name} may not lower its measure")
            del self.pending[function]

    def add(self, lemma: Lemma) -> None:
        if lemma.formula.sort is not BOOL:
            raise Rejected("a lemma is not a formula")
        premises = [self._equation(each) for each in lemma.unfolded]
        premises += [_instance([self.fact(number)], values)[0] for number, values in lemma.uses]
        premises += [self._candidate(witness, value) for witness, value in lemma.candidates]
        for values in lemma.hypotheses:
            formula, *measure = _instance([lemma.formula, *lemma.measure], values)
            premises.append(implies(falls(tuple(measure), lemma.measure), formula))
        self.require(lemma.formula, premises, f"fact {len(self.facts)} does not follow from its instances")
        self.facts.append(lemma.formula)

    def fact(self, number: int) -> Term:
        if not 0 <= number < len(self.facts):
            raise Rejected(f"fact {number} is used before it is proved")
        return self.facts[number]

    def require(self, claim: Term, premises: Sequence[Term], complaint: str) -> None:
        facts = for_any_size([not_(claim), *premises])
        if claim not in premises and all(map(self._satisfiable, dict.fromkeys([_linear(facts), tuple(facts)]))):
            raise Rejected(complaint)

    def _equation(self, term: Term) -> Term:
        if term.op != "call" or term.function not in self._definitions:
            raise Rejected("the proof unfolds something that has no definition")
        function, parameters, body = self._definitions[term.function]
        condition = TRUE
        if function in self._groups:
            if function not in self._admissions:
                raise Rejected(f"the proof unfolds {function.name}, which may not terminate")
            condition = and_([self._admissions[function].domain, self.pending.get(function, TRUE)])
        condition, value = _instance([condition, body], dict(zip(parameters, term.args, strict=True)))
        return implies(condition, eq(term, value))

    def _candidate(self, witness: Term, value: Term) -> Term:
        # No witness may exist for a quantifier whose truth depends on that witness.
        if witness.op != "call" or witness.function not in self._choices or witness.function in self._groups:
            raise Rejected("the proof instantiates something that is not a quantifier, or one that recurses")
        if value.sort is not witness.sort:
            raise Rejected("a quantifier is instantiated at another sort")
        return self._choices[witness.function].instance(witness, value)


def _linear(facts: Sequence[Term]) -> tuple[Term, ...]:
    """Satisfiable if the facts are, and far easier: each product of unknowns is a variable of its own."""
    parts = subterms(facts)
    if not any(part.op == "*" and is_nonlinear(part) for part in parts):
        return tuple(facts)
    names = Names(part.name for part in parts if part.op == "var")
    factors: dict[Term, list[Term]] = {}
    variables: dict[frozenset[tuple[Term, int]], Term] = {}
    new: dict[Term, Term] = {}
    for part in parts:
        if part.op == "*" and is_nonlinear(part):
            factors[part] = [each for arg in part.args for each in factors.get(arg, [arg])]
            new[part] = variables.setdefault(frozenset(Counter(factors[part]).items()), names.variable("p", part.sort))
        else:
            new[part] = rebuild(part, [new[arg] for arg in part.args])
    return tuple(new[each] for each in facts)


def _instance(terms: Sequence[Term], values: Substitution) -> list[Term]:
    if any(variable.op != "var" or variable.sort is not value.sort for variable, value in values.items()):
        raise Rejected("an instance does not give variables values of their sorts")
    return substitute_all(terms, values)


def _require_own_names(problem: Conjecture, goals: Sequence[Term], proof: Proof) -> None:
    """The proof must leave the problem's functions and uninterpreted sorts as open as they are."""
    stated = [*goals, *problem.assumptions, *[each.body for each in problem.definitions.values()]]
    taken = {*problem.definitions, *called(stated)}
    for each in proof.definitions:
        if each.function in taken:
            raise Rejected(f"the proof defines {each.function.name}, which belongs to the problem")
    for function in [
        *taken,
        *[each.function for each in proof.definitions],
        *called(each.body for each in proof.definitions),
    ]:
        if function.name.startswith(PREFIX):
            raise Rejected(f"the name {function.name} is reserved for a witness")
    parts = subterms(terms_of(proof))
    if any(part.op in QUANTIFIERS for part in parts):
        raise Rejected("a lemma, an instance or a measure has a quantifier")
    if numbers_values([*parts, *[each.body for each in proof.definitions]]) and not numbers_values(stated):
        raise Rejected("the proof names a value of an uninterpreted sort")


def terms_of(proof: Proof) -> list[Term]:
    """Those of its admissions and lemmas."""
    terms = [term for each in proof.admissions.values() for term in (each.domain, *each.measure)]
    for lemma in proof.lemmas:
        terms += [lemma.formula, *lemma.unfolded, *lemma.measure, *[term for pair in lemma.candidates for term in pair]]
        for values in (*lemma.hypotheses, *[values for _, values in lemma.uses]):
            terms += [*values, *values.values()]
    return terms
