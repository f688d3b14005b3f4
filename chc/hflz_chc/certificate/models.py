"""The check of a model."""

from collections.abc import Iterable

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.clauses.expansion import Expansion, constraints_below
from hflz_chc.evidence import Model, Rejected, instance, parameters
from hflz_chc.queries import Oracle
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import BOOL, FALSE, TRUE, Term, free_variables, not_, subterms


def require_constraint(formula: Term, variables: Iterable[Term], what: str) -> None:
    closed = set(free_variables(formula)) <= set(variables)
    if formula.sort is not BOOL or not closed or any(part.op == "apply" for part in subterms([formula])):
        raise Rejected(f"{what} is not a constraint on its parameters")


def check_model(problem: ClauseSet, model: Model, satisfiable: Oracle, *, queries: bool = True) -> None:
    """Without `queries`, this shows only that every derivable atom satisfies its definition."""
    definitions = model.definitions
    for predicate, body in definitions.items():
        require_constraint(body, parameters(predicate), f"the definition of {predicate.name}")
    for group in cycles({head: body for head, body in problem.dependencies().items() if head not in definitions}):
        raise Rejected(f"the recursive predicate {group[0] and group[0].name} has no definition")
    if model.theory is not None:
        from hflz_chc.certificate.theories import check_theory

        check_theory(problem, definitions, model.theory, satisfiable)
        return
    expansion = Expansion(
        problem._replace(clauses=tuple(map(Clause.with_constants, problem.clauses))),
        lambda predicate: predicate not in definitions,
        lambda atom: instance(definitions[atom.predicate], atom),
    )
    for position, clause in enumerate(problem.clauses):
        if not queries if clause.target is None else definitions.get(clause.target, TRUE) is TRUE:
            continue
        root = expansion.root(position)
        expansion.finish()
        conclusion = FALSE if root.head is None else instance(definitions[root.head.predicate], root.head)
        if satisfiable([root.chosen, not_(conclusion), *constraints_below(root)]):
            raise Rejected(f"the model violates clause {position + 1}")
