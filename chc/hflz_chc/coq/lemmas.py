"""The lemmas of a proof by induction. Each follows from the instances that it lists, and from those alone."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from hflz_chc.coq.functions import Functions
from hflz_chc.coq.orders import lower, numeric, principle
from hflz_chc.coq.scopes import Fact, Scope, Theorem, stable
from hflz_chc.coq.statements.document import Document, Untranslatable
from hflz_chc.coq.statements.shapes import put
from hflz_chc.coq.validity import concluded
from hflz_chc.evidence.proofs import Lemma, Measure, Proof, Substitution
from hflz_chc.terms import Term, free_variables


class Lemmas:
    """Adds the lemmas of a proof. Its facts are numbered after the `assumptions`.

    If it `is_lenient`, it leaves out each lemma that has no translation, and those that rest on one.
    """

    def __init__(
        self,
        document: Document,
        functions: Functions,
        assumptions: Sequence[Theorem],
        proof: Proof,
        *,
        is_lenient: bool = False,
    ) -> None:
        self._document, self._functions, self._admissions = document, functions, proof.admissions
        self.facts: list[Theorem | None] = list(assumptions)
        for number, lemma in enumerate(proof.lemmas, 1):
            added = None
            with suppress(*([Untranslatable] if is_lenient else [])):
                added = self._add(lemma, f"lemma_{number}")
            self.facts.append(added)

    def fact(self, number: int) -> Theorem:
        if (found := self.facts[number]) is None:
            raise Untranslatable("it rests on a lemma that has no translation to Coq")
        return found

    def unfolding(self, term: Term) -> list[Fact]:
        """The equation at a call, and the reason why its recursive calls descend."""
        facts = [self._functions.unfolding(term)]
        reason = self._admissions[term.function].reason if term.function in self._admissions else None
        if reason is not None and reason < len(self.facts):
            formal = self._functions.definitions[term.function].parameters
            facts.append(self.fact(reason).at(dict(zip(formal, term.args, strict=True))))
        return facts

    def _add(self, lemma: Lemma, name: str) -> Theorem:
        if lemma.candidates:
            raise Untranslatable("a proof about a quantifier inside a formula has no translation to Coq")
        facts = [fact for each in lemma.unfolded for fact in self.unfolding(each)]
        facts += [self.fact(number).at(values) for number, values in lemma.uses]
        return inductive(self._document, name, stable(lemma.formula), facts, lemma.measure, lemma.hypotheses)


def inductive(
    document: Document,
    name: str,
    formula: Term,
    facts: Sequence[Fact],
    measure: Measure,
    hypotheses: Sequence[Substitution],
) -> Theorem:
    """Adds a lemma that follows from the facts, and from each instance of itself that lowers the measure."""
    ranks = numeric(measure) if hypotheses else []
    names = document.bind(free_variables(formula, *ranks))
    if not (ranks and names):
        return Theorem.added(document, name, formula, names, concluded(document, facts, formula, names))
    facts = [*facts, *[_hypothesis(formula, list(names), ranks, values) for values in hypotheses]]
    proof = _by_induction(document, formula, names, ranks, concluded(document, facts, formula, names))
    return Theorem.added(document, name, formula, names, proof)


def _by_induction(
    document: Document, formula: Term, names: Mapping[Term, str], measure: Sequence[Term], step: str
) -> str:
    """A proof of the formula, from one that may use each `_hypothesis`."""
    binders, variables = document.binders(names), " ".join(names.values())
    functions = [document.prop(formula, names), *[document.value(each, names) for each in measure]]
    start = " ".join([principle(document, len(names), len(measure)), *[document.sort(each.sort) for each in names]])
    return " ".join(
        [start, *[f"(fun {binders} => {x})" for x in functions], f"(fun {variables} g'i =>\n  {step})", variables]
    )


def _hypothesis(formula: Term, variables: Sequence[Term], measure: Sequence[Term], values: Mapping[Term, Term]) -> Fact:
    falls, claim = lower([put(each, values) for each in measure], measure), put(formula, values)

    def proof(scope: Scope) -> str:
        args = " ".join(scope.value(values.get(each, each)) for each in variables)
        return f"(fun (h'0 : {scope.formula(falls)}) (n'0 : ~ {scope.formula(claim)}) => n'0 (g'i {args} h'0))"

    return Fact(((falls, True), (claim, False)), proof)
