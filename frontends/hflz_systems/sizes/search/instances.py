"""A family with a few processes, over scalar variables."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import islice, product
from typing import NamedTuple

from hflz.temporal.models.model import Variable
from hflz.temporal.models.quantifiers import exists
from hflz.temporal.models.types import Type
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import Term
from hflz_systems.language.families import at_indices, indexed
from hflz_systems.sizes import numbers
from hflz_systems.sizes.checker.safety import Move, Safety

_MOST_SPELLED_OUT = 16
_MOST_STEPS = 1500
_CANDIDATES = 200


class Step(NamedTuple):
    """A move with values for its small choices."""

    choices: Sequence[Variable]
    guard: Term
    updates: Mapping[Term, Term]
    breaks: Term


class Instance:
    """Each open type has about so many values as `size` says."""

    def __init__(self, problem: Safety, size: int) -> None:
        family = self._family = problem.family
        self._numbers = self._nearest(size)
        self._reduced = {each: self._shortened(each, size) for each in family.open}
        self._ground: dict[Term, Term] = dict(self._numbers)
        self._domains: dict[Term, list[Sequence[Term]]] = {}
        self.variables: list[Variable] = []
        for each in [each for each in problem.variables if each.term not in self._numbers]:
            holes = indexed(family.cells.get(each.term, each.term))[1]
            self._domains[each.term] = [self.type(family.types[hole]).constants() for hole in holes]
            for row in product(*self._domains[each.term]):
                self.variables.append(Variable(_cell(each.term, row), self.type(each.type), each.frozen))
        self.state = [each.term for each in self.variables]
        self.typed = terms.and_([self.ground(problem.typed), *[x.type.admits(x.term) for x in self.variables]])
        parameters = set(self._numbers)
        facts = [x for x in terms.conjuncts(problem.initial) if not set(terms.free_variables(x)) <= parameters]
        self.initial = terms.and_([self.typed, *map(self.ground, facts)])
        self.claims = [self.ground(each) for each in problem.claims]
        self.steps = list(islice((step for each in problem.moves for step in self._steps(each)), _MOST_STEPS + 1))
        if len(self.steps) > _MOST_STEPS:
            raise Undecided("a small instance has too many actions")

    def _nearest(self, size: int) -> numbers.Numbers:
        """The model's own conditions on the sizes count, unless they leave only large ones."""
        for assuming in True, False:
            found = list(islice(numbers.admissible(self._family, assuming=assuming), _CANDIDATES))
            if found := [each for each in found if max(numbers.sizes(self._family, each), default=0) <= size + 3]:
                return min(found, key=lambda each: sum((x - size) ** 2 for x in numbers.sizes(self._family, each)))
        raise Undecided("the model has no small instance")

    def _shortened(self, type: Type, size: int) -> Type:
        if type.size is None or type.bounds is None:
            return numbers.with_numbers(type, self._numbers)
        return type._replace(bounds=(type.bounds[0], terms.num(type.bounds[0].data + min(size, type.size) - 1)))

    @property
    def sizes(self) -> list[int | None]:
        return [each.size for each in self._reduced.values()]

    def type(self, type: Type) -> Type:
        return self._reduced.get(type) or numbers.with_numbers(type, self._numbers)

    def ground(self, term: Term) -> Term:
        for part in terms.subterms([term], skip=self._ground):
            self._ground[part] = self._grounded(part, [self._ground[each] for each in part.args])
        return self._ground[term]

    def _values(self, variable: Term) -> Sequence[Term]:
        type = self._family.types.get(variable)
        return self.type(type).constants() if type and 0 < (self.type(type).size or 0) <= _MOST_SPELLED_OUT else ()

    def _grounded(self, part: Term, args: list[Term]) -> Term:
        if part.op == "select" and part.sort.kind != "Array":
            array, indices = indexed(terms.select(*args))
            rows = list(product(*self._domains[array]))
            found = _cell(array, rows[-1])
            for row in reversed(rows[:-1]):
                found = terms.ite(terms.all_equal(indices, row), _cell(array, row), found)
            return found
        if part.op in terms.QUANTIFIERS:
            body = args[0] if part.op == "exists" else terms.not_(args[0])
            for variable in [each for each in part.data if self._values(each)]:
                body = terms.or_([terms.substitute(body, {variable: each}) for each in self._values(variable)])
            body = exists([each for each in part.data if not self._values(each)], body)
            return body if part.op == "exists" else terms.not_(body)
        if part.op != "call":
            return terms.rebuild(part, args)
        cases = [terms.substitute_all(args[1:], {args[0]: each}) for each in self._values(args[0])]
        if part.function.name in ("count", "sum"):
            return terms.add([terms.ite(test, value, terms.num(0, part.sort)) for test, value in cases])
        better = terms.ge if part.function.name == "max" else terms.le
        return reduce(lambda best, other: terms.ite(better(best, other), best, other), [value for _, value in cases])

    def _steps(self, move: Move) -> Iterator[Step]:
        updates = {}
        for cell, value in move.updates.items():
            array, holes = indexed(cell)
            for row in product(*self._domains[array]):
                own = terms.substitute(self.ground(value), dict(zip(holes, row, strict=True)))
                updates[self.ground(at_indices(array, row))] = own
        choices = [each._replace(type=self.type(each.type)) for each in move.choices]
        small = [each for each in choices if 0 < (each.type.size or 0) <= _MOST_SPELLED_OUT]
        for row in product(*[each.type.constants() for each in small]):
            given = {each.term: value for each, value in zip(small, row, strict=True)}
            parts = [self.ground(move.guard), self.ground(move.breaks), *updates.values()]
            guard, breaks, *values = terms.substitute_all(parts, given)
            changes = {cell: value for cell, value in zip(updates, values, strict=True) if value is not cell}
            if (changes and guard is not terms.FALSE) or breaks is not terms.FALSE:
                yield Step([each for each in choices if each not in small], guard, changes, breaks)


def _cell(array: Term, row: Sequence[Term]) -> Term:
    return terms.var(f"{array.name}{[each.data for each in row]}", at_indices(array, row).sort) if row else array
