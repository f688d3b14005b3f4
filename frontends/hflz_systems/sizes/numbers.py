"""The values of the parameters that give a family its sizes, from the smallest model on."""

import math
from collections.abc import Iterator, Mapping
from itertools import product

from hflz.temporal.models.evaluation import has_obvious_solution
from hflz.temporal.models.types import Type
from hflz_chc import terms
from hflz_chc.terms import INT, Term
from hflz_systems.language.families import Family
from hflz_systems.language.scope import MOST_CELLS

Numbers = Mapping[Term, Term]


def size_parameters(family: Family) -> list[Term]:
    return terms.free_variables(*[bound for each in family.open for bound in each.bounds or ()])


def with_numbers(type: Type, numbers: Numbers) -> Type:
    if type.bounds is None:
        return type
    return type._replace(bounds=(terms.substitute(type.bounds[0], numbers), terms.substitute(type.bounds[1], numbers)))


def sizes(family: Family, numbers: Numbers) -> list[int]:
    return [with_numbers(each, numbers).size or 0 for each in family.open if each.size is None]


def plainly_allowed(family: Family, numbers: Numbers) -> bool:
    """Whether the other parameters have obvious values that meet the conditions on parameters, as in `n > 3 * f`."""
    parameters = [each.term for each in family.variables if each.frozen and each.term.sort.kind != "Array"]
    facts = [each for each in terms.conjuncts(family.initial) if set(terms.free_variables(each)) <= set(parameters)]
    return has_obvious_solution(terms.substitute(terms.and_(facts), numbers), parameters)


def limit(family: Family) -> int:
    """Only smaller values of the parameters are tried."""
    return round(math.pow(MOST_CELLS, 1 / max(len(size_parameters(family)), 1)))


def admissible(family: Family, *, assuming: bool = True) -> Iterator[Numbers]:
    """Natural numbers with which no type is empty, and that the model's conditions on them do not plainly forbid."""
    parameters = size_parameters(family)
    facts = terms.conjuncts(family.initial if assuming else terms.TRUE)
    condition = terms.and_([each for each in facts if set(terms.free_variables(each)) <= set(parameters)])
    options = [range(limit(family)) if each.sort is INT else range(2) for each in parameters]
    for values in sorted(product(*options), key=lambda values: (sum(values), max(values, default=0))):
        numbers = {each: terms.constant(value, each.sort) for each, value in zip(parameters, values, strict=True)}
        if min(sizes(family, numbers), default=1) > 0 and terms.substitute(condition, numbers) is not terms.FALSE:
            yield numbers
