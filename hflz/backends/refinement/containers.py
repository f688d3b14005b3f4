"""The engines `refinement:tables` and `refinement:context`, for formulas that pass the contents of containers around.

A table is a parameter that only yields values to a continuation. What it yields matters, but seldom when it is asked.
So the refinement of the table itself is fixed as `true`, which halves the predicates to guess.
"""

from collections.abc import Iterator

from hflz.certificate.checker import Evidence, about_formula
from hflz.certificate.refinement import Template, templates, typing_clauses
from hflz.passes.steps import Reduced
from hflz.tactics.precision import with_context
from hflz_chc import codec
from hflz_chc.clauses import ClauseSet
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Model, Undecided
from hflz_chc.terms import TRUE, Names, Predicate


def solve(reduced: Reduced, in_context: bool, session: Session) -> Evidence:
    wider = with_context(reduced) if in_context else reduced
    if in_context and wider is reduced:
        raise Undecided("no equation lacks a variable of its callers")
    if wider.if_valid is None:
        raise Undecided("a typing would not carry over to the problem")
    session.record(wider)
    system = wider.system
    clauses = typing_clauses(system, summaries=False)
    types = templates(system, Names(each.name for each in system.equations))
    fixed = {predicate: TRUE for template in types.values() for predicate in _tables(template)}
    rest = [
        clause._replace(body=tuple([atom for atom in clause.body if atom.predicate not in fixed]))
        for clause in clauses.clauses
        if clause.target not in fixed
    ]
    model = solving.solve(ClauseSet.of(rest), "guess", session)
    if not isinstance(model, Model):
        raise Undecided("the formula has no such typing")
    return about_formula(wider, "refinement", codec.encode(clauses, Model({**model.definitions, **fixed})))


def _tables(template: Template) -> Iterator[Predicate]:
    for param in template.params:
        if isinstance(param, Template):
            if len(param.params) == 1 and isinstance(param.params[0], Template):
                yield param.predicate
            yield from _tables(param)
