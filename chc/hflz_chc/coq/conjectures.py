"""The export of a conjecture about recursive definitions. `docs/manual/coq-clauses.md` describes the file."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NoReturn

from hflz_chc.certificate.falsity import Evaluation
from hflz_chc.coq.functions import Functions
from hflz_chc.coq.lemmas import Lemmas
from hflz_chc.coq.recursion import define_all
from hflz_chc.coq.scopes import Scope, Theorem, closure
from hflz_chc.coq.statements.clauses import wrapped
from hflz_chc.coq.statements.document import Document, Exported, Untranslatable, comment
from hflz_chc.coq.statements.shapes import negation, put, same
from hflz_chc.coq.validity import concluded
from hflz_chc.evidence.counterexamples import Counterexample
from hflz_chc.evidence.proofs import Proof
from hflz_chc.induction.models import consistency_proof
from hflz_chc.support.limits import unlimited
from hflz_chc.terms import Function, Term, free_variables
from hflz_chc.terms.conjectures import Conjecture, Definitions, called

_NOTHING = Proof((), {}, (), ())

_EFFORTS = (300, 1500, 6000, 25_000)
"""Of the search for lemmas, between one draft and the next."""


def export_conjecture(
    problem: Conjecture, evidence: Proof | Counterexample | None, *, is_refuted: bool = False
) -> Exported:
    """The evidence must have been checked. Raises `Untranslatable` rather than write a proof that Coq might refuse.

    A proof without a conclusion leaves the goal open, after those of its lemmas that have a translation.
    """
    with unlimited():
        document = Document()
        is_refuted = is_refuted or isinstance(evidence, Counterexample)
        document.datatypes.uninterpreted = "numbered" if is_refuted else "hidden"
        statement = _Statement(document, problem)
        if isinstance(evidence, Counterexample):
            statement.refute(evidence)
            return Exported(document.text(), 0)
        if is_refuted:
            return document.admit_refutation()
        statement.prove(evidence or _NOTHING)
        return Exported(document.text(), 0 if evidence and evidence.conclusions else 1)


def drafts(problem: Conjecture, hinted: Conjecture) -> Iterator[Exported]:
    """Files with ever more lemmas. The `hinted` problem may have hints, and definitions for them."""
    from hflz_chc.induction.proving import Prover

    yield export_conjecture(problem, None)
    prover, count = Prover(hinted), len(problem.assumptions)
    further = [each for function, each in hinted.definitions.items() if function not in problem.definitions]
    for effort in _EFFORTS:
        is_proved = prover.prove(problem.goal, effort)
        if len(prover.library.facts) > count or is_proved:
            count = len(prover.library.facts)
            formulas = [each.formula for each in prover.library.facts]
            for number, formula in enumerate(formulas):
                prover.conclude(formula, number)
            proof = prover.proof([problem.goal] if is_proved else formulas)
            proof = proof._replace(definitions=(*further, *proof.definitions))
            if is_proved:
                with suppress(Untranslatable):
                    yield export_conjecture(problem, proof)
                    return
            with suppress(Untranslatable):
                yield export_conjecture(problem, proof._replace(conclusions=()))
            if is_proved:
                return


class _Statement:
    """Adds the definitions and `statement`, which speaks of all functions that satisfy what Coq cannot define."""

    def __init__(self, document: Document, problem: Conjecture) -> None:
        self._document, self._problem = document, problem
        self._functions, uninterpreted = Functions(document), problem.uninterpreted()
        document.symbols |= {each: document.fresh(each.name) for each in problem.functions()}
        self._stated = [each for group in self._functions.define(problem.definitions, uninterpreted) for each in group]
        self._open = [*uninterpreted, *self._stated]
        self._premises = [
            Theorem(
                document.fresh(f"{document.symbols[each.function]}_equation"),
                each.parameters,
                same(each.head, each.body),
            )
            for each in [problem.definitions[function] for function in self._stated]
        ]
        for number, each in enumerate(problem.assumptions, 1):
            self._premises.append(Theorem(document.fresh(f"assumption_{number}"), free_variables(each), each))
        self._names = document.bind(free_variables(problem.goal))
        self._goal = closure(document, problem.goal, self._names)
        self._claims = [self._claim(each) for each in self._premises]
        lines = [f"forall {self._binders(self._open)},"] if self._open else []
        text = wrapped("\n".join([*lines, *[f"{each} ->" for each in self._claims], self._goal]))
        document.add(f"Definition statement : Prop :=\n{text}.")

    def _binders(self, functions: Iterable[Function]) -> str:
        return " ".join(f"({self._typed(each)})" for each in functions)

    def _claim(self, premise: Theorem) -> str:
        """Adds what a premise says of the functions that are open."""
        document, mentioned = self._document, [each for each in called([premise.formula]) if each in self._open]
        name = document.fresh(f"{premise.name}_claim")
        text = wrapped(closure(document, premise.formula, document.bind(premise.variables)))
        document.add(f"Definition {f'{name} {self._binders(mentioned)}'.strip()} : Prop :=\n{text}.")
        return " ".join([name, *[document.symbols[each] for each in mentioned]])

    def _typed(self, function: Function) -> str:
        sorts = " -> ".join(map(self._document.sort, (*function.sorts, function.result)))
        return f"{self._document.symbols[function]} : {sorts}"

    def _follows(self, lemmas: Lemmas, number: int, name: str, formula: Term) -> Theorem:
        names = self._document.bind(free_variables(formula))
        if (fact := lemmas.fact(number)).formula is formula and list(names) == list(fact.variables):
            return fact
        return Theorem.added(
            self._document, name, formula, names, concluded(self._document, [fact.at({})], formula, names)
        )

    def prove(self, proof: Proof) -> None:
        document, functions, count = self._document, self._functions, len(self._stated)
        section = document.fresh("Given") if self._open or self._premises else ""
        if section:
            lines = [f"Variable {self._typed(each)}." for each in self._open]
            lines += [f"Hypothesis {x.name} : {claim}." for x, claim in zip(self._premises, self._claims, strict=True)]
            document.add("\n".join([f"Section {section}.", *lines]))
        functions.equations |= dict(zip(self._stated, self._premises, strict=False))
        if proof.lemmas:
            document.add(comment("The lemmas that hflz has proved."))
        define_all(document, functions, {each.function: each for each in proof.definitions}, proof.admissions)
        lemmas = Lemmas(document, functions, self._premises[count:], proof, is_lenient=not proof.conclusions)
        if proof.conclusions:
            name = self._follows(lemmas, proof.conclusions[0], "goal", self._problem.goal).name
        else:
            name = document.fresh("goal_1")
            known = [f"[{each.name}]" for each in lemmas.facts[len(self._problem.assumptions) :] if each]
            note = "Open: the goal. Replace [Admitted] by a proof and [Qed]."
            if known:
                note += f"\nIt may use {', '.join(known)}."
            document.add(f"{comment(wrapped(note, ''))}\nLemma {name} :\n{wrapped(self._goal)}.\nProof.\nAdmitted.")
        if section:
            name, inner = document.fresh("conclusion"), name
            document.add(
                f"Lemma {name} :\n{wrapped(self._goal)}.\nProof using All. exact {inner}. Qed.\nEnd {section}."
            )
        document.add(f"Theorem verdict : statement.\nProof. exact {name}. Qed.")

    def refute(self, found: Counterexample) -> None:
        document, functions, problem = self._document, self._functions, self._problem
        definitions = found.interpreted(problem).definitions
        if _Computation(definitions).holds(problem.goal, dict(found.values)) or not set(self._open) <= set(definitions):
            raise Untranslatable("a counterexample that rests on unspecified values has no translation to Coq")
        document.add(comment("The counterexample that hflz found."))
        proof = found.proof or _NOTHING
        totality = (self._stated and consistency_proof(definitions)) or _NOTHING
        own = {each.function: each for each in (*totality.definitions, *proof.definitions)}
        late = {each: definitions[each] for each in self._open} | own
        define_all(document, functions, late, {**proof.admissions, **totality.admissions}, computes=True)
        lemmas, reasons = Lemmas(document, functions, [], proof), Lemmas(document, functions, [], totality)
        args = [document.symbols[each] for each in self._open]
        for function, (name, formal, equation) in zip(self._stated, self._premises, strict=False):
            names, facts = document.bind(formal), reasons.unfolding(definitions[function].head)
            args.append(
                Theorem.added(document, name, equation, names, concluded(document, facts, equation, names)).name
            )
        for number, formula in zip(proof.conclusions, problem.assumptions, strict=False):
            args.append(self._follows(lemmas, number, "assumed", formula).name)
        args += [document.value(found.values[each], {}) for each in self._names]
        scope, denial = Scope(document, {}), negation(put(problem.goal, found.values))
        text = scope.closed(f"dec'yes {scope.formula(denial)} {scope.decision(denial)} I (g'0 {' '.join(args)})")
        document.add(f"Theorem verdict : ~ statement.\nProof. intros g'0. exact ({text}). Qed.")


class _Computation(Evaluation):
    """Evaluates in the order in which Coq does, and gives up where Coq would be stuck."""

    def __init__(self, definitions: Definitions) -> None:
        super().__init__(definitions, self._stuck, self._stuck)
        self._in_order = cache(list)

    def _stuck(self, _: object) -> NoReturn:
        raise Untranslatable("a counterexample that rests on unspecified values or on arrays has no translation to Coq")
