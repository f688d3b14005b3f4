"""Proofs that definitions of the predicates satisfy clauses."""

from collections.abc import Callable, Mapping, Sequence

from hflz_chc.clauses import Clause
from hflz_chc.coq.scopes import Fact, Scope, denied, known, stable
from hflz_chc.coq.shortcuts import falls_to_lia
from hflz_chc.coq.statements.clauses import Statement, premises, wrapped
from hflz_chc.coq.statements.shapes import junction, negation, put, same, without_forall
from hflz_chc.coq.validity import Refuter, unfolded
from hflz_chc.evidence import parameters
from hflz_chc.models.completion import elimination_deadline, image
from hflz_chc.support.graphs import components
from hflz_chc.terms import BOOL, TRUE, Predicate, Term, or_, var
from hflz_chc.terms.term import ATOMS, BINDERS, node

_MOST_COPIES = 30
"""A predicate that unfolds to more clauses than this, and is used in several places, is worth a formula of its own."""


class Interpretation:
    """Adds a definition of each predicate, under its name in `document.symbols`.

    One that is not `given` is the disjunction of its clauses. These must lie on no cycle. Where its copies would
    multiply, and if it `may_solve`, it is a formula without quantifiers instead.
    """

    def __init__(self, statement: Statement, given: Mapping[Predicate, Term], *, may_solve: bool = True) -> None:
        self._statement, self._document = statement, statement.document
        self.definitions: dict[Predicate, tuple[Sequence[Term], Term]] = {}
        self._hints: dict[int, dict[Term, Term]] = {}
        self.unfolding: Callable[[Term], Fact] | None = None
        self.support: Callable[[int, Refuter], Sequence[Fact]] = lambda position, refuter: ()
        """Further facts for the proof of a clause."""
        self.cases: dict[int, tuple[Term, dict[Term, Term]]] = {}
        """For each clause that is part of a definition: that part, and what has become of the clause's variables."""
        self._stable: dict[Predicate, str] = {}
        problem = statement.problem
        formulas, order = self._formulas(given, may_solve)
        for predicate, body in formulas.items():
            self._define(predicate, without_forall(body, {}))
        by_head = problem.by_head()
        for predicate in order:
            if predicate not in formulas:
                self._define(predicate, junction("or", [self._case(each) for each in by_head[predicate]]))

    def _formulas(
        self, given: Mapping[Predicate, Term], may_solve: bool
    ) -> tuple[dict[Predicate, Term], list[Predicate]]:
        """The given definitions, and a formula for each other predicate whose copies would multiply."""
        problem = self._statement.problem
        by_head, formulas = problem.by_head(), dict(given)
        below = {head: body for head, body in problem.dependencies().items() if head not in given}
        order = [each for group in components(below) for each in group if each is not None]
        exact, deadline = dict(given), elimination_deadline()
        copies: dict[Predicate, int] = {}
        mentions = [atom.predicate for clause in problem.clauses for atom in clause.body]

        def solved(predicate: Predicate) -> Term:
            if predicate not in exact:
                clauses = [problem.clauses[each] for each in by_head[predicate]]
                for atom in [atom for clause in clauses for atom in clause.body]:
                    solved(atom.predicate)
                exact[predicate] = or_([image(each, exact, deadline) for each in clauses])
            return exact[predicate]

        for predicate in order if may_solve else ():
            clauses = [problem.clauses[each] for each in by_head[predicate]]
            copies[predicate] = sum(1 + sum(copies.get(x.predicate, 0) for x in each.body) for each in clauses)
            if (
                copies[predicate] > _MOST_COPIES
                and mentions.count(predicate) > 1
                and not solved(predicate).has & BINDERS
            ):
                formulas[predicate], copies[predicate] = exact[predicate], 0
        return formulas, order

    def _case(self, position: int) -> Term:
        """What one clause derives. Its variables are bound under names that no other clause has."""
        clause = self._statement.clauses[position]
        assert clause.head is not None
        renaming: dict[Term, Term] = {}
        equations = []
        for parameter, arg in zip(parameters(clause.head.predicate), clause.head.args, strict=True):
            if arg.op == "var" and arg not in renaming and arg.sort.kind != "Array":
                renaming[arg] = parameter
            else:
                equations.append((parameter, arg))
        hidden = {
            each: var(f"{each.name}!{position}", each.sort) for each in clause.variables() if each not in renaming
        }
        self._hints[position] = {bound: each for each, bound in hidden.items()}
        renaming |= hidden
        parts = [same(parameter, put(arg, renaming)) for parameter, arg in equations]
        body = junction("and", [*parts, *[put(each, renaming) for each in premises(clause)]])
        self.cases[position] = node("exists", BOOL, (body,), tuple(hidden.values())) if hidden else body, renaming
        return self.cases[position][0]

    def _define(self, predicate: Predicate, body: Term) -> None:
        document, name = self._document, self._document.symbols[predicate]
        names = document.bind(parameters(predicate))
        body = stable(body)
        self.definitions[predicate] = list(names), body
        text = wrapped(document.prop(body, names))
        document.add(f"Definition {' '.join([name, document.binders(names)]).strip()} : Prop :=\n{text}.")

    def _stability(self, predicate: Predicate) -> str:
        """A lemma that takes the arguments, and removes a double negation."""
        if predicate not in self._stable:
            document, (formal, body) = self._document, self.definitions[predicate]
            names = {each: f"v'{i}" for i, each in enumerate(formal)}
            atom, scope = " ".join([document.symbols[predicate], *names.values()]), Scope(document, names)
            if body.op == "not":
                proof = "fun n'0 h'0 => n'0 (fun n'1 => n'1 h'0)"
            else:
                proof = scope.closed(f"dec'stable {scope.formula(body)} {scope.decision(body)}")
            statement = document.closed(names, f"~ ~ {atom} -> {atom}")
            introduction = f"intros {' '.join(names.values())}. " if names else ""
            self._stable[predicate] = document.auxiliary(statement, f"{introduction}exact ({proof})")
        return self._stable[predicate]

    def _unfolded(self, clause: Clause) -> tuple[Term, list[Predicate]] | None:
        """The clause's negation in terms of the definitions, unless one mentions a predicate."""
        predicates = list(dict.fromkeys(atom.predicate for atom in clause.atoms))
        if any(self.definitions[each][1].has & ATOMS for each in predicates):
            return None
        atoms = [unfolded(atom, self.definitions) for atom in clause.atoms]
        if clause.head is not None:
            atoms[-1] = negation(atoms[-1])
        return junction("and", [clause.constraint, *atoms]), predicates

    def _refutation(self, position: int, facts: Sequence[Fact]) -> str:
        refuter = Refuter(self._document, self.definitions, self._hints.get(position), self.unfolding)
        return refuter.run([*facts, *self.support(position, refuter)], self._statement.variables[position])

    def proof(self, position: int) -> str:
        """The tactics that prove one of the statement's clauses. Raises `Untranslatable` if it may not hold."""
        clause, names = self._statement.clauses[position], self._statement.variables[position]
        if (whole := self._unfolded(clause)) is not None and falls_to_lia(whole[0]):
            names_ = [self._statement.names[position], *[self._document.symbols[each] for each in whole[1]]]
            return f"  cbv beta zeta delta [{' '.join(names_)}]. intros. lia."
        hypotheses = [f"g'{i}" for i in range(len(premises(clause)))]
        facts = list(map(known, premises(clause), hypotheses))
        if clause.head is None:
            text = self._refutation(position, facts)
        elif self.definitions[clause.head.predicate][1] is TRUE:
            text = "I"
        else:
            facts.append(denied(clause.head, "g'n"))
            text = self._refutation(position, facts)
            args = [self._document.value(each, names) for each in clause.head.args]
            text = " ".join([self._stability(clause.head.predicate), *args, f"(fun g'n =>\n  {text})"])
        introduced = [*names.values(), *hypotheses]
        return (wrapped(f"intros {' '.join(introduced)}.") + "\n" if introduced else "") + f"  exact ({text})."

    def lemma(self, position: int) -> str:
        """Adds a lemma that the clause holds, and gives its name."""
        proof = self.proof(position)
        name = self._document.fresh(f"{self._statement.names[position]}_holds")
        self._document.add(f"Lemma {name} : {self._statement.claim(position)}.\nProof.\n{proof}\nQed.")
        return name
