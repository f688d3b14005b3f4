"""List the candidates for a proof of a disjunction or an ∃, and the conditions that tell the choices apart."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from hflz.coq.hypotheses import Hypothesis, probe
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import data
from hflz.coq.statements.values import Call, Data, Fact, Prop, Some, force
from hflz.logic import formulas as f
from hflz.passes.one_point import definition_of
from hflz_chc import terms
from hflz_chc.coq.statements.document import Document
from hflz_chc.terms import Term

Way = tuple[str | v.Rule, ...]
"""The tactics and rules that lead from a goal to one of its alternatives."""


class Alternative(NamedTuple):
    way: Way
    prop: Prop


def existing(values: Sequence[Data]) -> str:
    return f"exists {', '.join(each.text for each in values)}."


def alternatives(goal: Prop, way: Way = ()) -> Iterator[Alternative]:
    match forced := force(goal):
        case v.Either(parts):
            for position, each in enumerate(parts):
                inner = "(or_introl _)" if position < len(parts) - 1 else "_"
                yield from alternatives(each, (*way, f"refine {'(or_intror ' * position}{inner}{')' * position}."))
        case Some() if forced.tries:
            for values in forced.tries:
                yield from alternatives(forced.at(values), (*way, existing(values)))
        case v.Rule(_, _, premise):
            yield from alternatives(premise, (*way, forced))
        case _:
            yield Alternative(way, goal)


def plain_condition(prop: Prop) -> tuple[Term, bool]:
    """What the conjuncts without calls and quantifiers say, and whether that is all."""
    match prop := force(prop):
        case Fact(term=term):
            return term, True
        case v.Both(parts):
            found = [plain_condition(each) for each in parts]
            return terms.and_([term for term, _ in found]), all(is_all for _, is_all in found)
        case v.Either(parts):
            found = [plain_condition(each) for each in parts]
            if all(is_all for _, is_all in found):
                return terms.or_([term for term, _ in found]), True
        case v.Given(guard, body) if (inner := plain_condition(body))[1]:
            return terms.implies(guard.term, inner[0]), True
        case v.Rule(_, _, premise):
            return plain_condition(premise)
    return terms.TRUE, False


def typed_condition(prop: Prop, of_call: Callable[[Call], Term], quantified: Callable[[Term], Term]) -> Term:
    """What has to hold for a proof from types alone. `quantified` stands for a quantifier that is given to it."""

    def condition(part: Prop) -> Term:
        match part := force(part):
            case Fact(term=term):
                return term
            case v.Both(parts):
                return terms.and_(map(condition, parts))
            case v.Either(parts):
                return terms.or_(map(condition, parts))
            case v.Given(guard, body):
                return terms.implies(guard.term, condition(body))
            case v.Every() | Some():
                probes = [probe(sort) for _, sort in part.binders]
                op, inner = "exists" if isinstance(part, Some) else "forall", condition(part.at(probes))
                bound = [each.term for each in probes if each.term in terms.free_variables(inner)]
                return quantified(terms.quantifier(op, bound, inner)) if bound else inner
            case Call():
                return of_call(part)
        return terms.TRUE

    return condition(prop)


def ghost_values(
    document: Document, goal: Some, calls_like: Callable[[Call], Sequence[Hypothesis]]
) -> Iterator[list[Data]]:
    """Those that make the call in the body match one that is assumed."""
    own = [probe(sort) for _, sort in goal.binders]
    facts: list[Term] = []
    call = _call_in(goal.at(own), facts)
    for each in calls_like(call) if call else ():
        assert call is not None
        assert isinstance(each.prop, Call)
        pairs = zip(v.data_among(call.args), v.data_among(each.prop.args), strict=True)
        found = {mine.term: theirs for mine, theirs in pairs if mine.term.op == "var" and mine.term.name[0] == "?"}
        known = terms.substitute(terms.and_(facts), {variable: value.term for variable, value in found.items()})
        yield [found.get(x.term) or data(document, _defined(x.term, known) or terms.num(0)) for x in own]


def _defined(variable: Term, condition: Term) -> Term | None:
    return definition_of(variable, f.atom(condition))


def _call_in(prop: Prop, facts: list[Term]) -> Call | None:
    match prop := force(prop):
        case Fact(term=term):
            facts.append(term)
        case v.Both(parts):
            return next(filter(None, [_call_in(each, facts) for each in parts]), None)
        case Some():
            return _call_in(prop.at([probe(sort) for _, sort in prop.binders]), facts)
        case v.Either(parts):
            return _call_in(parts[0], [])
        case Call():
            return prop
    return None


def lower_bounds(guard: Term, variables: Sequence[Term]) -> list[Term]:
    found: dict[Term, None] = {}
    for part in terms.subterms([guard]):
        if part.op == "<=":
            coefficients, _ = terms.linear((1, part.args[0]))
            for each in variables:
                if coefficients.get(each) == -1:
                    found[terms.add([terms.sub(*part.args), each])] = None
    return list(found)


def counter_values(guard: Term, variables: Sequence[Term], large: Term) -> Iterator[list[Term]]:
    """For each case of the guard: what it sets a variable to, or else the `large` number."""
    for case in product(*[each.args if each.op == "or" else (each,) for each in terms.conjuncts(guard)]):
        yield [_defined(each, terms.and_(case)) or large for each in variables]
