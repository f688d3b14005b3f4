"""The checker for evidence about clauses. It asks only plain SMT queries, and only `unsat` counts."""

from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import ClauseEvidence, Derivation, Model, Rejected, instance, parameters
from hflz_chc.expansion import Expansion
from hflz_chc.graphs import cycles
from hflz_chc.queries import Oracle, ask_z3
from hflz_chc.terms import BOOL, FALSE, TRUE, Term, all_equal, and_, free_variables, not_, subterms


def check(problem: ClauseSet, evidence: ClauseEvidence, satisfiable: Oracle = ask_z3) -> bool:
    """Whether the evidence shows the clauses satisfiable or not. Raises `Rejected` or `Undecided` if neither."""
    if isinstance(evidence, Model):
        _check_model(problem, evidence, satisfiable)
    else:
        _check_derivation(problem, evidence, satisfiable)
    return isinstance(evidence, Model)


def _check_model(problem: ClauseSet, model: Model, satisfiable: Oracle) -> None:
    definitions = model.definitions
    for predicate, body in definitions.items():
        closed = set(free_variables(body)) <= set(parameters(predicate))
        if body.sort is not BOOL or not closed or any(part.op == "apply" for part in subterms([body])):
            raise Rejected(f"the definition of {predicate.name} is not a constraint on its parameters")
    for group in cycles({head: body for head, body in problem.dependencies().items() if head not in definitions}):
        raise Rejected(f"the recursive predicate {group[0] and group[0].name} has no definition")
    expansion = Expansion(
        problem,
        lambda predicate: predicate not in definitions,
        lambda atom: instance(definitions[atom.predicate], atom),
    )
    for position, clause in enumerate(problem.clauses):
        if clause.target is not None and definitions.get(clause.target, TRUE) is TRUE:
            continue
        expansion.restart()
        root = expansion.root(position)
        expansion.finish()
        conclusion = FALSE if root.head is None else instance(definitions[root.head.predicate], root.head)
        if satisfiable([root.chosen, not_(conclusion), *expansion.take_constraints()]):
            raise Rejected(f"the model violates clause {position + 1}")


def _check_derivation(problem: ClauseSet, derivation: Derivation, satisfiable: Oracle) -> None:
    """Conditions that do not fold to `true` must be valid, so nothing rests on the value of a division by zero."""
    heads: list[Term | None] = []
    conditions = []
    for number, inference in enumerate(derivation.inferences, 1):
        if not 0 <= inference.clause < len(problem.clauses):
            raise Rejected(f"inference {number} names no clause")
        for variable, value in inference.values.items():
            if variable.sort is not value.sort or any(part.op == "apply" for part in subterms([value])):
                raise Rejected(f"inference {number} gives {variable.name} a value of another sort")
        ground = problem.clauses[inference.clause].substitute(inference.values)
        if len(inference.premises) != len(ground.body):
            raise Rejected(f"inference {number} has the wrong number of premises")
        condition = [ground.constraint]
        for atom, premise in zip(ground.body, inference.premises, strict=True):
            fact = heads[premise] if 0 <= premise < len(heads) else None
            if fact is None or fact.predicate != atom.predicate:
                raise Rejected(f"inference {number} lacks a premise for {atom.predicate.name}")
            condition.append(all_equal(atom.args, fact.args))
        conditions.append(and_(condition))
        if conditions[-1] is FALSE:
            raise Rejected(f"inference {number} does not follow from clause {inference.clause + 1}")
        heads.append(ground.head)
    if not heads or heads[-1] is not None:
        raise Rejected("the derivation does not end in a query")
    if satisfiable([not_(and_(conditions))]):
        raise Rejected("an inference does not follow from its clause")
