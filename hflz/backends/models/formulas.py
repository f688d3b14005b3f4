"""The back end `diagram`: a first-order formula is proved as a model is. See docs/internals/liveness.md."""

from hflz.backends.models.abstraction import find_diagram
from hflz.certificate.checker import Evidence, about_formula
from hflz.certificate.first_order import calls_of
from hflz.certificate.models.formulas import refuting_runs
from hflz.passes.steps import Reduced
from hflz.tactics.closures import specialised
from hflz.temporal.models.model import Model, Variable
from hflz.temporal.models.product import Product
from hflz_chc import terms
from hflz_chc.clauses import fixed_variables
from hflz_chc.engines.cubes import require_linear_arithmetic
from hflz_chc.evidence import Undecided
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import INT, Term


def solve(reduced: Reduced, rungs: int | None = None) -> Evidence:
    if reduced.if_valid is None:
        raise Undecided("a proof would not carry over to the problem")
    reduced = specialised(reduced)
    require_linear_arithmetic(calls_of(reduced.system))
    product = refuting_runs(reduced.system)
    model = product.model
    typed = Model(_with_ranges(model), model.initial, model.transitions, model.fairness, model.recurrences)
    return about_formula(
        reduced, "diagram", {"diagram": find_diagram(Product(typed, product.automaton.owed[0]), rungs)}
    )


def _with_ranges(model: Model) -> list[Variable]:
    """An integer that only ever gets constants has a range, so that a diagram observes its value."""
    sources: dict[Term, list[Term]] = {each: [terms.num(0)] for each in model.state if each.sort is INT}
    for transition in model.transitions:
        fixed = fixed_variables(terms.conjuncts(transition.guard))
        for cell in sources.keys() & transition.updates:
            sources[cell].append(value := terms.substitute(transition.updates[cell], fixed))
            sources.update({each: list(each.args[1:]) for each in terms.subterms([value]) if each.op == "ite"})
    variables = []
    for variable in model.variables:
        leaves = reachable(sources, [variable.term]) - sources.keys()
        if variable.term.sort is INT and all(each.op == "const" for each in leaves):
            values = sorted(leaves, key=lambda each: each.data)
            variable = variable._replace(type=variable.type._replace(bounds=(values[0], values[-1])))
        variables.append(variable)
    return variables
