"""Proofs by a model, with the folds and the recursive functions that it calls."""

from collections.abc import Iterator, Mapping, Sequence

from hflz_chc.certificate.theories import resolved, resolved_once
from hflz_chc.clauses import Clause
from hflz_chc.coq.functions import Functions
from hflz_chc.coq.lemmas import Lemmas
from hflz_chc.coq.models import Interpretation
from hflz_chc.coq.recursion import define_all
from hflz_chc.coq.scopes import Fact, Theorem
from hflz_chc.coq.statements.clauses import Statement
from hflz_chc.coq.statements.document import comment
from hflz_chc.coq.statements.shapes import put
from hflz_chc.coq.validity import Refuter
from hflz_chc.evidence import Model, parameters
from hflz_chc.terms import FALSE, INT, Function, Predicate, Term, call, ite, lt, num, rewrite, var
from hflz_chc.terms.conjectures import Definition, called
from hflz_chc.terms.folds import fold_definition
from hflz_chc.terms.term import FOLDS


def prove_model(statement: Statement, model: Model) -> None:
    document, functions, theory = statement.document, Functions(statement.document), model.theory
    document.add(comment("The model that hflz found. Everything from here on is checked by Coq."))
    if theory is None or not called(model.definitions.values()):
        # A theory without functions only lists instances of quantifiers, which the search finds again.
        folds: dict[Function, Definition] = {}
        definitions = {each: _without_folds(body, folds) for each, body in model.definitions.items()}
        define_all(document, functions, folds, {})
        interpretation = Interpretation(statement, definitions, may_solve=not folds)
        interpretation.unfolding = functions.unfolding if folds else None
    else:
        own = {**theory.functions, **{each.function: each for each in theory.proof.definitions}}
        define_all(document, functions, own, theory.proof.admissions)
        interpretation = Interpretation(statement, model.definitions, may_solve=False)
        lemmas = Lemmas(document, functions, [], theory.proof)
        goals = zip(resolved(statement.problem, model.definitions), theory.proof.conclusions, strict=True)
        interpretation.support = _Resolvents(
            statement, interpretation, model.definitions, {x: lemmas.fact(n) for x, n in goals}
        ).facts
    statement.conclude([interpretation.lemma(position) for position in range(len(statement.clauses))])


def _without_folds(term: Term, folds: dict[Function, Definition]) -> Term:
    """Each fold becomes a call. One that counts is cut off at 0, which changes nothing and spares an induction."""

    def replaced(part: Term) -> Term:
        if part.op != "fold":
            return part
        value = var("x", part.args[0].sort)
        function = Function(part.data.name(value.sort), (value.sort,), INT)
        if function not in folds:
            folds[function] = Definition(function, (value,), value)
            folds[function] = Definition(function, (value,), rewrite(fold_definition(part.data, value), replaced))
        found = call(function, part.args)
        return ite(lt(found, num(0)), num(0), found) if part.data.is_natural else found

    return rewrite(term, replaced) if term.has & FOLDS else term


class _Resolvents:
    """A theory proves each clause with its undefined predicates resolved away. This finds the instances of those."""

    def __init__(
        self,
        statement: Statement,
        interpretation: Interpretation,
        definitions: Mapping[Predicate, Term],
        theorems: Mapping[Clause, Theorem],
    ) -> None:
        self._statement, self._cases, self._defined, self._theorems = (
            statement,
            interpretation.cases,
            definitions,
            theorems,
        )
        self._rules = statement.problem.by_head()

    def facts(self, position: int, refuter: Refuter) -> Sequence[Fact]:
        clause = self._statement.clauses[position]
        return list(self._facts(clause, list(clause.body), {}, refuter))

    def _facts(self, clause: Clause, atoms: list[Term], values: dict[Term, Term], refuter: Refuter) -> Iterator[Fact]:
        """`atoms` are those of the clause's body as Coq has them, with the `values` for its variables."""
        place = next((i for i, atom in enumerate(atoms) if atom.predicate not in self._defined), None)
        if place is None:
            if clause in self._theorems:
                yield self._theorems[clause].at(values)
            return
        actual = dict(zip(parameters(atoms[place].predicate), atoms[place].args, strict=True))
        for position in self._rules[atoms[place].predicate]:
            rule, (case, renaming) = self._statement.clauses[position], self._cases[position]
            resolvent, copies = resolved_once(clause, place, rule)
            if resolvent.constraint is not FALSE:
                opened = put(case, actual)
                known = actual | (
                    dict(zip(case.data, refuter.witnesses(opened), strict=True)) if case.op == "exists" else {}
                )
                own = {each: known[renamed] for each, renamed in renaming.items()}
                inner = [*atoms[:place], *[put(each, own) for each in rule.body], *atoms[place + 1 :]]
                yield from self._facts(resolvent, inner, values | {copies[x]: own[x] for x in own}, refuter)
