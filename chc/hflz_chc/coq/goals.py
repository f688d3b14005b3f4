"""The file for clauses without a verdict: their least solution, its proved invariants, and the open queries."""

from collections.abc import Mapping, Sequence

from hflz_chc.certificate.models import check_model
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.coq.models import Interpretation
from hflz_chc.coq.statements.clauses import Statement, premises, wrapped
from hflz_chc.coq.statements.document import comment
from hflz_chc.evidence import Model, Rejected, Undecided, instance, parameters
from hflz_chc.queries import ask_z3
from hflz_chc.support.graphs import components, cycles
from hflz_chc.terms import TRUE, Predicate, Term, and_, conjuncts, not_


def _refuted(problem: ClauseSet, definitions: Mapping[Predicate, Term], query: Clause) -> bool:
    rules = [each for each in problem.clauses if each.target is not None and each.target not in definitions]
    try:
        check_model(problem._replace(clauses=(*rules, query)), Model(definitions), ask_z3)
    except (Rejected, Undecided):
        return False
    return True


def inductive_part(problem: ClauseSet, invariants: Mapping[Predicate, Term]) -> dict[Predicate, Term]:
    """The conjuncts that every rule preserves, and `true` for each other predicate that a model must define."""
    kept = {each: conjuncts(invariants[each]) for each in problem.predicates if invariants.get(each, TRUE) is not TRUE}
    by_head = problem.by_head()
    while groups := cycles({head: body for head, body in problem.dependencies().items() if head not in kept}):
        kept |= {group[0]: [] for group in groups if group[0]}
    while True:
        definitions = {each: and_(parts) for each, parts in kept.items()}

        def is_preserved(clause: Clause, part: Term, definitions: Mapping[Predicate, Term] = definitions) -> bool:
            assert clause.head is not None
            broken = and_([clause.constraint, not_(instance(part, clause.head))])
            return _refuted(problem, definitions, Clause(clause.body, broken, None))

        before = dict(kept)
        for predicate in kept:
            for clause in [problem.clauses[position] for position in by_head[predicate]]:
                if not is_preserved(clause, and_(kept[predicate])):
                    kept[predicate] = [each for each in kept[predicate] if is_preserved(clause, each)]
        if kept == before:
            return definitions


class Goals:
    """Adds each predicate as the least relation that its rules allow."""

    def __init__(self, statement: Statement) -> None:
        self._statement, self._document = statement, statement.document
        document, problem = self._document, statement.problem
        self._least = dict(document.symbols)
        self._rules = ClauseSet(problem.predicates, tuple(statement.clauses)).by_head()
        self._groups = [[x for x in group if x] for group in components(problem.dependencies()) if group != [None]]
        self._proofs: dict[int, str] = {}
        self._principles = {each: f"{self._least[each]}_ind" for each in problem.predicates}
        document.add(
            comment("Each predicate as the least relation that its rules allow. It remains to prove the queries.")
        )
        for group in self._groups:
            document.add("Inductive " + "\nwith ".join(map(self._inductive, group)) + ".")
            if len(group) > 1:
                self._principles |= {each: document.fresh(f"{self._least[each]}_mutual") for each in group}
                schemes = [
                    f"{self._principles[each]} := Minimality for {self._least[each]} Sort Prop" for each in group
                ]
                document.add("Scheme " + "\nwith ".join(schemes) + ".")

    def _inductive(self, predicate: Predicate) -> str:
        lines = [f"{self._least[predicate]} : {self._statement.arity(predicate)} :="]
        for position in self._rules[predicate]:
            self._proofs[position] = self._document.fresh(f"by_{self._statement.names[position]}")
            lines.append(f"| {self._proofs[position]} :\n{wrapped(self._statement.text(position), '    ')}")
        return "\n".join(lines)

    def prove(self, invariants: Mapping[Predicate, Term]) -> None:
        """Adds a lemma for each invariant, and for each query that follows from them. Every rule preserves them."""
        document, statement, problem = self._document, self._statement, self._statement.problem
        queries = [each for each in self._rules[None] if _refuted(problem, invariants, problem.clauses[each])]
        if not queries and all(each is TRUE for each in invariants.values()):
            return
        document.add(comment("What hflz has proved. The lemmas to use are at the end of this part."))
        bounds = {each: document.fresh(f"{self._least[each]}_known") for each in problem.predicates}
        document.symbols.update(bounds.items())
        interpretation = Interpretation(statement, invariants)
        lemmas = {position: interpretation.lemma(position) for position in [*self._proofs, *queries]}
        document.symbols |= self._least
        sound: dict[Predicate, str] = {}
        for group in self._groups:
            cases = [self._case(position, lemmas[position], group, sound) for x in group for position in self._rules[x]]
            sound |= {each: document.fresh(f"{self._least[each]}_sound") for each in group}
            for each in group:
                proof = " ".join([self._principles[each], *[bounds[other] for other in group], *cases])
                document.add(f"Definition {sound[each]} :=\n{wrapped(proof)}.")
        for position in queries:
            self._proofs[position] = name = document.fresh(f"{statement.names[position]}_proved")
            proof = wrapped(f"exact {self._case(position, lemmas[position], [], sound)}.")
            document.add(f"Lemma {name} : {statement.claim(position)}.\nProof.\n{proof}\nQed.")
        for predicate in [each for each, body in invariants.items() if body is not TRUE]:
            names = document.bind(parameters(predicate))
            atom = " ".join([self._least[predicate], *names.values()])
            claim = f"{atom} -> {document.prop(interpretation.definitions[predicate][1], names)}"
            claim = wrapped(document.closed(names, claim))
            name = document.fresh(f"{self._least[predicate]}_invariant")
            document.add(f"Lemma {name} :\n{claim}.\nProof. exact {sound[predicate]}. Qed.")

    def _case(self, position: int, lemma: str, group: Sequence[Predicate], sound: Mapping[Predicate, str]) -> str:
        """One case of an induction over the group, by the lemma that the invariants satisfy the clause."""
        names = self._statement.variables[position]
        binders, args = list(names.values()), list(names.values())
        for i, each in enumerate(premises(self._statement.clauses[position])):
            binders += ["_", f"g'{i}"] if each.op == "apply" and each.predicate in group else [f"g'{i}"]
            if each.op == "apply" and each.predicate not in group:
                values = [self._document.value(arg, names) for arg in each.args]
                args.append(f"({' '.join([sound[each.predicate], *values])} g'{i})")
            else:
                args.append(f"g'{i}")
        return f"(fun {' '.join(binders)} => {lemma} {' '.join(args)})" if binders else lemma

    def conclude(self, origins: Sequence[str]) -> int:
        """Admits the queries that are left, adds the theorem, and gives their number."""
        document, statement = self._document, self._statement
        left = [each for each in self._rules[None] if each not in self._proofs]
        for number, position in enumerate(left, 1):
            self._proofs[position] = name = document.fresh(f"goal_{number}")
            origin = f" ({origins[position]})" if origins else ""
            note = f"Open: the query {statement.names[position]}{origin}. Replace [Admitted] by a proof and [Qed]."
            document.add(f"{comment(note)}\nLemma {name} :\n{wrapped(statement.text(position))}.\nProof.\nAdmitted.")
        statement.conclude([self._proofs[position] for position in range(len(statement.clauses))])
        return len(left)
