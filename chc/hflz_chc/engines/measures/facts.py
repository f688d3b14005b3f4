"""What is known of some measures, both as axioms for an abstraction and as the proof that its model is a real one."""

from collections.abc import Mapping, Sequence

from hflz_chc.certificate.theories import obligation, resolved
from hflz_chc.certificate.witnesses import Witnesses
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.measures.candidates import KEY, Measure
from hflz_chc.evidence import Theory
from hflz_chc.evidence.proofs import Admission, Lemma, Proof, Substitution
from hflz_chc.queries import ask_z3
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import INT, QUANTIFIERS, Function, Predicate, Term, eq, free_variables, ge, not_, num, subterms
from hflz_chc.terms.conjectures import call_graph, groups, opened

_MOST_KEYS = 3


def keys_of(query: Clause) -> list[Term]:
    """The keys at which a query uses its premises: those that it looks for itself, or else its integers."""
    parts = subterms([query.constraint, *query.body])
    sought = [arg for part in parts if part.op == "call" for arg in part.args if arg.sort is INT]
    return list(dict.fromkeys(sought or [each for each in query.variables() if each.sort is INT] or [KEY]))[:_MOST_KEYS]


class Facts:
    def __init__(self, measures: Sequence[Measure]) -> None:
        self._measures = measures
        self._functions = {each.function: each for measure in measures for each in measure.functions.values()}
        self._lemmas: list[Lemma] = []
        self._natural: dict[Function, int] = {}
        """For a function that is never negative, the number of the lemma that says so."""
        for group in groups(self._functions):
            if len(group) == 1 and group[0].result is INT:
                self._bound(group[0])

    def _bound(self, function: Function) -> None:
        definition = self._functions[function]
        calls = [part for part in subterms([definition.body]) if part.op == "call"]
        own, known = [each for each in calls if each.function == function], self._natural_calls([definition.body])
        if not ask_z3([not_(ge(definition.body, num(0))), *[ge(each, num(0)) for each in (*own, *known)]]):
            measure = tuple(each for each in definition.parameters if each.sort.group)
            formula, hypotheses = ge(definition.head, num(0)), tuple(map(self._binding, own))
            self._lemmas.append(Lemma(formula, (definition.head,), self._uses(known), measure, hypotheses))
            self._natural[function] = len(self._lemmas) - 1

    def _binding(self, term: Term) -> Substitution:
        return dict(zip(self._functions[term.function].parameters, term.args, strict=True))

    def _natural_calls(self, terms: Sequence[Term]) -> list[Term]:
        return [part for part in subterms(terms) if part.op == "call" and part.function in self._natural]

    def _uses(self, calls: Sequence[Term]) -> tuple[tuple[int, Substitution], ...]:
        return tuple((self._natural[each.function], self._binding(each)) for each in calls)

    def calls(self, keys: Sequence[Term], value: Term) -> list[Term]:
        return [each for measure in self._measures for each in measure.of(value, keys)]

    def _unfolded(self, keys: Sequence[Term], formulas: Sequence[Term]) -> dict[Term, Term]:
        """Each measure of each datatype term, with its equation."""
        parts = subterms(formulas, opaque=QUANTIFIERS)
        calls = [each for part in parts for each in self.calls(keys, part)]
        calls += [part for part in parts if part.op == "call" and part.function in self._functions]
        return {each: eq(each, self._functions[each.function].at(each.args)) for each in calls}

    def axioms(self, keys: Sequence[Term], formulas: Sequence[Term]) -> list[Term]:
        equations = list(self._unfolded(keys, formulas).values())
        return [*equations, *[ge(each, num(0)) for each in self._natural_calls(equations)]]

    def theory(self, problem: ClauseSet, definitions: Mapping[Predicate, Term], keys: Sequence[list[Term]]) -> Theory:
        """`keys` has those of each resolved clause. A rule has none, and uses the key of its conclusion."""
        clauses = resolved(problem, definitions)
        lemmas = [self._lemma(each, definitions, own) for each, own in zip(clauses, keys, strict=True)]
        recursive = [self._functions[each] for group in cycles(call_graph(self._functions)) for each in group]
        admissions = {f: Admission(tuple(each for each in params if each.sort.group)) for f, params, _ in recursive}
        conclusions = tuple(range(len(self._lemmas), len(self._lemmas) + len(lemmas)))
        return Theory(self._functions, Proof((), admissions, (*self._lemmas, *lemmas), conclusions))

    def _lemma(self, clause: Clause, definitions: Mapping[Predicate, Term], keys: list[Term]) -> Lemma:
        stated, witnesses = obligation(clause, definitions), Witnesses()
        formula = witnesses.eliminate(opened(stated))
        keys = keys or [each for each in free_variables(formula) if each not in free_variables(stated)] or [KEY]
        chosen = [part for part in subterms([formula]) if part.op == "call" and part.function in witnesses.choices]
        candidates = tuple((witness, key) for witness in chosen for key in keys)
        instances = [witnesses.choices[witness.function].instance(witness, key) for witness, key in candidates]
        unfolded = self._unfolded(keys, [formula, *instances, *clause.atoms])
        uses = self._uses(self._natural_calls(list(unfolded.values())))
        return Lemma(formula, tuple(unfolded), uses, candidates=candidates)
