"""Ask for the invariants that no template has, with the conditions that a failure depends on as Horn clauses."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import Model, Undecided, parameters
from hflz_chc.smt.searches.fixedpoint import run_spacer
from hflz_chc.terms import BOOL, FALSE, INT, TRUE, Predicate, Term, and_, apply, ge, le, linear, not_, substitute
from hflz_ocaml.audit.summaries.conditions.claims import ORDINARY, Claim, Feature, chain_of
from hflz_ocaml.audit.summaries.conditions.problems import Invariants, Problem
from hflz_ocaml.audit.summaries.conditions.recursion import POST, PRE
from hflz_ocaml.audit.summaries.conditions.states import Point
from hflz_ocaml.audit.summaries.search.budgets import Budget
from hflz_ocaml.audit.summaries.search.pools import Pool
from hflz_ocaml.audit.summaries.search.race import race
from hflz_ocaml.audit.summaries.search.templates import negated

_MOST_CLAIMS = 200
_MOST_TERMS, _MOST_RACED_TERMS = 1500, 6000
"""On larger clauses Spacer does not keep to its `rlimit`. In a race it can be killed."""


class Horn:
    """The predicates range over the features of the `pools`. The `known` invariants are assumed.

    A predicate's first argument says whether a run gets to the point. If not, it holds of anything.
    """

    def __init__(self, problem: Problem, pools: Mapping[str, Sequence[Pool]], known: Invariants) -> None:
        self._problem = problem
        self._features = {
            name: [each for pool in own if chain_of(pool.features) == () for each in pool.features if _is_plain(each)]
            for name, own in pools.items()
            if name.startswith((f"{PRE} ", f"{POST} "))
        }
        self._predicates = {
            name: Predicate(name, (BOOL, *[INT] * len(features))) for name, features in self._features.items()
        }
        log = problem.log
        self._heads = [(each, self._atom(each, TRUE)) for each in log.required if each.predicate in self._features]
        self._uses = [(each, self._atom(each, each.guard)) for each in log.assumed if each.predicate in self._features]
        self._known = [*problem.hypotheses(known), *problem.machine.reader.congruences()]

    def _atom(self, point: Point, is_reached: Term) -> Term:
        ((_, values),) = self._problem.meanings.instances(point, self._features[point.predicate], False)
        return apply(self._predicates[point.predicate], [is_reached, *values.values()])

    def _clause(self, condition: Term, head: Term | None) -> Clause:
        self._problem.with_facts([condition], cone := set[Term]())
        body = [atom for point, atom in self._uses if point.guard in cone]
        arguments = [arg for atom in [*body, *([head] if head else [])] for arg in atom.args]
        facts = self._problem.machine.symbols.facts_for([condition, *self._known, *arguments], set())
        return Clause(tuple(body), and_([condition, *self._known, *facts]), head)

    def against(self, failure: Term, budget: Budget) -> dict[str, list[Claim]]:
        """Invariants that rule it out. Raises `Undecided` if none are found."""
        clauses, seen = [self._clause(failure, None)], set[Predicate]()
        for clause in clauses:
            for predicate in dict.fromkeys([atom.predicate for atom in clause.body if atom.predicate not in seen]):
                seen.add(predicate)
                own = parameters(predicate)
                clauses.append(Clause((), not_(own[0]), apply(predicate, own)))
                clauses += [self._clause(each.guard, atom) for each, atom in self._heads if atom.predicate == predicate]
        size, is_refuted = len((problem := ClauseSet.of(clauses)).subterms()), not seen
        if seen and size <= _MOST_TERMS:
            with suppress(Undecided):
                if isinstance(model := run_spacer(problem, {"rlimit": budget.rlimit}), Model):
                    return self._invariants(model)
                is_refuted = True
        if is_refuted or not budget.races or size > _MOST_RACED_TERMS:
            raise Undecided("no invariant over these features is known to be enough")
        return race(problem, budget, self._invariants)

    def _invariants(self, model: Model) -> dict[str, list[Claim]]:
        found = {}
        for predicate in [each for each in model.definitions if each.name in self._features]:
            is_reached, *variables = parameters(predicate)
            features = dict(zip(variables, self._features[predicate.name], strict=True))
            found[predicate.name] = _claims(substitute(model.definitions[predicate], {is_reached: TRUE}), features)
        return found


def _is_plain(feature: Feature) -> bool:
    return feature != (ORDINARY,) and feature[0] != "%"


def _claims(formula: Term, features: Mapping[Term, Feature], is_positive: bool = True) -> list[Claim]:
    """Its conjunctive normal form, or that of its negation."""
    if formula.op == "const":
        return [()] if (formula is FALSE) == is_positive else []
    if formula.op == "not":
        return _claims(formula.args[0], features, not is_positive)
    if formula.op == "=" and formula.args[0].sort is INT:
        return _claims(and_([le(*formula.args), ge(*formula.args)]), features, is_positive)
    if formula.op in ("and", "or"):
        found: list[Claim] = [] if (is_conjunction := (formula.op == "and") == is_positive) else [()]
        for part in [_claims(each, features, is_positive) for each in formula.args]:
            found = found + part if is_conjunction else [one + other for one, other in product(found, part)]
            if len(found) > _MOST_CLAIMS:
                raise Undecided("an invariant is too long")
        return found
    if formula.op != "<=" or not (coefficients := linear((1, formula.args[0]))[0]).keys() <= features.keys():
        raise Undecided("an invariant is not linear")
    form, bound = tuple([(features[each], int(k)) for each, k in coefficients.items()]), formula.args[1].data
    return [((form, bound),) if is_positive else ((negated(form), -bound - 1),)]
