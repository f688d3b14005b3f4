"""Complete a partial model to a definition of every predicate."""

import time
from collections.abc import Collection
from math import inf

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import Model, instance, parameters
from hflz_chc.passes.equalities import solve_equalities
from hflz_chc.smt.elimination import eliminate_quantifiers
from hflz_chc.support.graphs import components
from hflz_chc.terms import (
    Names,
    Predicate,
    Sort,
    Term,
    all_equal,
    and_,
    construct,
    eq,
    field,
    free_variables,
    or_,
    quantifier,
    rewrite,
    substitute,
    subterms,
    var,
)

_MILLISECONDS = 500
_SECONDS_IN_ALL = 2


def elimination_deadline() -> float:
    """The `time.monotonic()` after which a model keeps its remaining quantifiers, so that it is ready soon."""
    return time.monotonic() + _SECONDS_IN_ALL


def complete(problem: ClauseSet, model: Model, deadline: float = inf) -> dict[Predicate, Term]:
    """Give each undefined predicate its least solution, without quantifiers where Z3 removes them quickly."""
    definitions = dict(model.definitions)
    by_head = problem.by_head()
    for group in components({head: body for head, body in problem.dependencies().items() if head not in definitions}):
        predicate = group[0]
        if predicate is not None:
            cases = [image(problem.clauses[position], definitions, deadline) for position in by_head[predicate]]
            definitions[predicate] = or_(cases)
    return {predicate: definitions[predicate] for predicate in problem.predicates}


def image(clause: Clause, definitions: dict[Predicate, Term], deadline: float = inf) -> Term:
    """What the clause derives from the definitions, over the parameters of its head."""
    clause = clause.substitute({each: var(f"y{i}", each.sort) for i, each in enumerate(clause.variables())})
    assert clause.head is not None
    params = parameters(clause.head.predicate)
    premises = [instance(definitions[atom.predicate], atom) for atom in clause.body]
    return projection(and_([all_equal(params, clause.head.args), clause.constraint, *premises]), params, deadline)


def projection(formula: Term, kept: Collection[Term], deadline: float) -> Term:
    """The formula holds for some values of its other variables."""
    names = Names(each.name for each in subterms([formula]) if each.op == "var")
    records = {
        x: _of_fields(x.name, x.sort, names) for x in free_variables(formula) if x.sort.is_record and x not in kept
    }
    body = solve_equalities(Clause((), formula, None), keep=kept).constraint
    if records:
        body = solve_equalities(Clause((), rewrite(substitute(body, records), _by_fields), None), keep=kept).constraint
    hidden = [variable for variable in free_variables(body) if variable not in kept]
    closed = quantifier("exists", hidden, body)
    is_arithmetic = all(each.sort.kind not in ("Array", "datatype") for each in hidden)
    is_worth_trying = hidden and is_arithmetic and time.monotonic() < deadline
    return eliminate_quantifiers(closed, _MILLISECONDS) if is_worth_trying else closed


def _of_fields(name: str, sort: Sort, names: Names) -> Term:
    if not sort.is_record:
        return names.variable(name, sort)
    ((constructor, fields),) = sort.constructors
    return construct(sort, constructor, [_of_fields(name, inner, names) for _, inner in fields])


def _by_fields(part: Term) -> Term:
    """An equation with a record that is being built, as one for each field."""
    if part.op != "=" or not (sort := part.args[0].sort).is_record or all(each.op != "construct" for each in part.args):
        return part
    ((constructor, fields),) = sort.constructors
    return and_([_by_fields(eq(*[field(constructor, i, each) for each in part.args])) for i in range(len(fields))])
