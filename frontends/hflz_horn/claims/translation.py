"""Translate clauses to a ν-only formula that is valid exactly if they are satisfiable.

The clauses are satisfiable if their least model meets the queries. Each equation defines the complement of a
predicate in that model: the arguments for which none of its clauses applies.

    x = 0 ⇒ P x                    P x =ν x ≠ 0 ∧ ∀y. (x ≠ y + 1 ∨ P y)
    P y ⇒ P (y + 1)
    P x ∧ x < 0 ⇒ false            goal: ∀x. (x ≥ 0 ∨ P x)
"""

from collections.abc import Sequence

from hflz.logic.formulas import Formula, app, atom, conj, disj, forall, ref
from hflz.logic.system import Equation, System
from hflz.logic.types import predicate_type
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.terms import Names, Predicate, Term, conjuncts, eq, not_


def to_system(clause_set: ClauseSet) -> System:
    clauses = {target: [clause_set.clauses[i] for i in positions] for target, positions in clause_set.by_head().items()}
    equations = []
    for predicate in clause_set.predicates:
        params = _parameters(predicate, clauses[predicate])
        body = conj([_does_not_apply(clause, params) for clause in clauses[predicate]])
        equations.append(Equation(predicate.name, True, params, body))
    return System(conj([_does_not_apply(query, ()) for query in clauses[None]]), tuple(equations))


def _parameters(predicate: Predicate, clauses: Sequence[Clause]) -> tuple[Term, ...]:
    """Each is named after the first variable that a head has in its place."""
    names = Names()
    heads = [clause.head for clause in clauses if clause.head is not None]
    return tuple(
        names.variable(next((head.args[i].name for head in heads if head.args[i].op == "var"), "x"), sort)
        for i, sort in enumerate(predicate.sorts)
    )


def _does_not_apply(clause: Clause, params: Sequence[Term]) -> Formula:
    """No instance of `clause` has a true body and a head with the arguments `params`."""
    renaming: dict[Term, Term] = {}
    for arg, param in zip(_head_args(clause), params, strict=True):
        if arg.op == "var":
            renaming.setdefault(arg, param)
    names = Names(param.name for param in params)
    local = {each: names.variable(each.name, each.sort) for each in clause.variables() if each not in renaming}
    clause = clause.substitute(renaming | local)
    conditions = [*map(eq, params, _head_args(clause)), *conjuncts(clause.constraint)]
    complements = [
        app(ref(each.predicate.name, predicate_type(each.predicate.sorts)), each.args) for each in clause.body
    ]
    body = disj([*[atom(not_(condition)) for condition in conditions], *complements])
    return forall([variable for variable in local.values() if variable in body.free], body)


def _head_args(clause: Clause) -> Sequence[Term]:
    return () if clause.head is None else clause.head.args
