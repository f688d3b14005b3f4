"""Chooses inductions: as the blocked functions of a goal recurse, or by the structure of a variable."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hflz_chc.certificate.descent import falls, recursive_calls
from hflz_chc.evidence.proofs import Measure
from hflz_chc.induction.proving.library import Library, factored, root
from hflz_chc.induction.proving.patterns import Binding, calls_in
from hflz_chc.induction.proving.rewriting import Step
from hflz_chc.terms import (
    FALSE,
    TRUE,
    Term,
    and_,
    conjuncts,
    field,
    free_variables,
    implies,
    is_,
    substitute,
    substitute_all,
    subterms,
    var,
)
from hflz_chc.terms.conjectures import called


class Hypothesis(NamedTuple):
    """Where the `condition` holds, so does the `formula`, for all values of the variables that are `free`."""

    condition: Term
    formula: Term
    values: Binding
    """What turns the lemma into the formula."""
    free: Binding
    """With the values that they have in the recursive call."""

    def at(self, binding: Binding) -> tuple[Term, Step]:
        chosen = self.free | binding
        formula, *values = substitute_all([self.formula, *self.values.values()], chosen)
        return formula, Step("hypothesis", None, tuple(zip(self.values, values, strict=True)))


class Scheme(NamedTuple):
    measure: Measure
    hypotheses: tuple[Hypothesis, ...]
    steps: tuple[Step, ...] = ()
    """They show that the measure falls."""
    call: Term | None = None
    """The call whose recursion it follows, unless it is structural."""


_Case = tuple[Term, Binding]
"""The condition of a recursive call, and the values that it gives to variables."""


def schemes(library: Library, formula: Term, normal: Term, blocked: Binding) -> list[Scheme]:
    """The most promising first."""
    calls = [each for each in calls_in([normal]) if each in blocked]
    found: dict[object, tuple[float, Scheme]] = {}
    options = [(each, _by_recursion(library, formula, each)) for each in calls]
    steered = {each: {root(part.args[0]) for part in subterms([blocked[each]]) if part.op == "is"} for each in calls}
    for term, scheme in options:
        if scheme:
            variables = set(free_variables(*scheme.measure))
            changing = {old for each in scheme.hypotheses for old, new in _defaults(each).items() if old is not new}
            votes = sum(bool(other and variables & set(free_variables(*other.measure))) for _, other in options)
            flaws = sum(_is_passive(library, other, each) for other in calls for each in changing & variables)
            is_given = term.function not in library.own
            score = votes - 1.5 * flaws + 0.3 * len(changing) + 0.01 * library.precedence(term.function)[1] * is_given
            score += 5 * bool(scheme.steps) + 0.1 * max(
                new.size for each in scheme.hypotheses for new in each.values.values()
            )
            key = frozenset((each.condition, frozenset(_defaults(each).items())) for each in scheme.hypotheses)
            if key not in found or found[key][0] < score:
                found[key] = (score, scheme)
    ranked = [scheme for _, scheme in sorted(found.values(), key=lambda each: -each[0])]
    for variable in dict.fromkeys(each for term in calls for each in sorted(steered[term], key=lambda t: t.rank)):
        if variable.op == "var" and (scheme := _structural(formula, list(_children(variable)))):
            key = frozenset((each.condition, frozenset(_defaults(each).items())) for each in scheme.hypotheses)
            ranked += [] if key in found else [scheme]
    return ranked


def _defaults(hypothesis: Hypothesis) -> Binding:
    return {old: hypothesis.free.get(new, new) for old, new in hypothesis.values.items()}


def _is_passive(library: Library, term: Term, variable: Term) -> bool:
    """The call holds the variable only where it does not recurse, so a constructor there would stay."""
    parameters = library.definitions[term.function].parameters
    measured = free_variables(*library.admissions[term.function].measure)
    places = [parameter for parameter, arg in zip(parameters, term.args, strict=True) if arg is variable]
    return bool(places) and not any(each in measured for each in places)


def _children(variable: Term) -> Iterator[_Case]:
    for name, fields in variable.sort.constructors:
        for position, (_, sort) in enumerate(fields):
            if sort is variable.sort:
                yield is_(name, variable), {variable: field(name, position, variable)}


def _own_calls(library: Library, term: Term, steps: list[Step]) -> list[tuple[Term, Term]]:
    """The next calls of the term's function, with their conditions, looking through the rest of its group."""
    function, group = term.function, library.groups[term.function]
    found: list[tuple[Term, Term]] = []
    pending = [(term, TRUE, frozenset([function]))]
    while pending and len(found) < 12:
        outer, condition, path = pending.pop(0)
        _, parameters, body = library.definitions[outer.function]
        values = dict(zip(parameters, outer.args, strict=True))
        if (reason := library.admissions[outer.function].reason) is not None:
            steps.append(Step("fact", reason, tuple(values.items())))
        for inner, reached in recursive_calls(body, group).items():
            inner, reached, domain = substitute_all([inner, reached, library.admissions[outer.function].domain], values)
            if (reached := and_([condition, domain, reached])) is FALSE:
                continue
            if inner.function == function:
                found.append((factored(reached), inner))
            elif inner.function not in path:
                pending.append((inner, reached, path | {inner.function}))
    return found


def _by_recursion(library: Library, formula: Term, term: Term) -> Scheme | None:
    steps: list[Step] = []
    calls = _own_calls(library, term, steps)
    group = library.groups[term.function]
    cases, premises = [], []
    measured = free_variables(*library.admissions[term.function].measure, library.admissions[term.function].domain)
    parameters = library.definitions[term.function].parameters
    # Where a variable is passed twice, the place that is measured decides.
    places = sorted(range(len(parameters)), key=lambda position: parameters[position] in measured)
    for reached, inner in calls:
        plain = [each for each in conjuncts(reached) if set(called([each])).isdisjoint(group)]
        cases.append((and_(plain), {term.args[i]: inner.args[i] for i in places if term.args[i].op == "var"}))
        premises.append(and_(each for each in conjuncts(reached) if each not in plain))
    if scheme := _structural(formula, cases):
        return scheme
    for (_, inner), (_, values) in zip(calls, cases, strict=True):
        if any(substitute(term.args[i], values) is not inner.args[i] for i in places if parameters[i] in measured):
            return None
    measure = tuple(
        substitute_all(library.admissions[term.function].measure, dict(zip(parameters, term.args, strict=True)))
    )
    fixed = free_variables(*measure)
    hypotheses = [_hypothesis(formula, *case, fixed, premise) for case, premise in zip(cases, premises, strict=True)]
    return Scheme(measure, tuple(hypotheses), tuple(steps), term) if hypotheses and fixed else None


def nested_scheme(library: Library, formula: Term, term: Term) -> Scheme:
    """For a function on its parameters whose termination is not yet known: each hypothesis has its descent to show."""
    measure = library.admissions[term.function].measure
    hypotheses = []
    for reached, inner in _own_calls(library, term, []):
        values = dict(zip(term.args, inner.args, strict=True))
        hypotheses.append(
            _hypothesis(formula, reached, values, term.args, falls(tuple(substitute_all(measure, values)), measure))
        )
    return Scheme(measure, tuple(hypotheses), (), term)


def _structural(formula: Term, cases: Sequence[_Case]) -> Scheme | None:
    """By a lexicographic order on variables that the cases replace by their parts."""
    measure: list[Term] = []
    hypotheses: dict[int, Hypothesis] = {}
    while len(hypotheses) < len(cases):
        rest = {number: case for number, case in enumerate(cases) if number not in hypotheses}
        variables = [each for each in cases[0][1] if all(root(values[each]) is each for _, values in rest.values())]
        counts = {each: sum(values[each] is not each for _, values in rest.values()) for each in variables}
        if not any(counts.values()):
            return None
        measure.append(best := max(counts, key=counts.__getitem__))
        for number, (condition, values) in rest.items():
            if values[best] is not best:
                guard = and_([condition, falls((values[best],), (best,))])
                hypotheses[number] = _hypothesis(formula, guard, values, measure)
    return Scheme(tuple(measure), tuple(hypotheses.values())) if cases else None


def _hypothesis(
    formula: Term, condition: Term, values: Binding, fixed: Sequence[Term], premise: Term = TRUE
) -> Hypothesis:
    variables = free_variables(formula)
    opened = {each: values.get(each, each) if each in fixed else var(f"?{each.name}", each.sort) for each in variables}
    free = {opened[each]: values.get(each, each) for each in variables if each not in fixed}
    return Hypothesis(condition, implies(premise, substitute(formula, opened)), opened, free)
