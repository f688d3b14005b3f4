"""The atoms that lemmas are made of. They come from the model's own text, over a few process variables."""

from collections.abc import Hashable, Iterator
from itertools import combinations, product

from hflz.temporal import properties as p
from hflz.temporal.models.types import Type
from hflz_chc import terms
from hflz_chc.terms import BOOL, INT, Term
from hflz_systems.language.families import aggregate, at_indices, free_variables, indexed
from hflz_systems.language.scope import speaks_of_step
from hflz_systems.sizes.checker.invariants import processes
from hflz_systems.sizes.checker.safety import Safety
from hflz_systems.sizes.numbers import size_parameters

_FEW_VALUES = 8
_ONE = terms.num(1)


def _is_comparison(term: Term) -> bool:
    return term.op in ("=", "<=", "<") and term.args[0].sort is not BOOL


def _branches(value: Term) -> list[Term]:
    """The values that it can have, without their conditions."""
    if value.op == "ite":
        return [*_branches(value.args[1]), *_branches(value.args[2])]
    return [value]


class Vocabulary:
    """Two numbers are compared if they are of one *unit*: the model compares them, or assigns one to the other.

    `width` is the number of variables for each open type. A `rich` one also has the sums that the model assigns, and
    counts of processes.
    """

    def __init__(self, problem: Safety, width: int, *, rich: bool) -> None:
        self._problem, self._rich = problem, rich
        family = self._family = problem.family
        known = processes(family)
        self.variables = {type: [x for x in known if known[x] == type][:width] for type in family.open}
        self.types = {**family.types, **known, **{each.term: each.type for each in problem.variables}}
        self._counted = {type: terms.var(f"#counted {i}") for i, type in enumerate(family.open)}
        self.types |= {variable: type for type, variable in self._counted.items()}
        self._state, self._sizes = {each.term for each in problem.variables}, size_parameters(family)
        self._units: dict[Hashable, Hashable] = {}
        self._constants: list[tuple[Hashable, Term]] = []
        self._ordered: list[Hashable] = []
        self._linked: list[Hashable] = []
        moves = [each for each in problem.moves if each.updates or each.breaks is not terms.FALSE]
        self._assigned = [(cell, value) for each in moves for cell, value in each.updates.items()]
        tests = [*problem.claims, *[term for each in moves for term in (each.guard, each.breaks)]]
        # What another spec says is often the lemma that this one needs.
        others = [each.formula for each in family.demands.values() if rich and not isinstance(each, str)]
        tests += [
            x.data for each in others for x in p.subformulas(each) if x.op == "atom" and not speaks_of_step(x.data)
        ]
        self._parts = terms.subterms([*tests, problem.initial, *[value for _, value in self._assigned]])
        self._link()
        self.cells = [cell for each in problem.variables for cell in self._cells(each.term)]

    def _type(self, cell: Term) -> Type:
        return self.types[indexed(cell)[0]]

    def _unit(self, key: Hashable) -> Hashable:
        while key in self._units:
            key = self._units[key]
        return key

    def _key(self, base: Term) -> Hashable:
        type = self.types.get(root := indexed(base)[0])
        return type if type in self._family.open else root

    def _keys(self, value: Term) -> list[Hashable]:
        found: list[Hashable] = []
        for base in [base for each in _branches(value) for base in terms.linear((1, each))[0]]:
            if base.op in ("var", "select"):
                if base not in self._sizes:
                    found.append(self._key(base))
            elif base.op == "call" and base.function.name == "count":
                found.append("count")
            else:
                inner = base.args[-1:] if base.op == "call" else [base] if base.op == "ite" else base.args
                found += [key for each in inner for key in self._keys(each)]
        return found

    def _join(self, keys: list[Hashable]) -> None:
        self._linked += keys[:1] * (len(keys) > 1)
        for each in keys[1:]:
            if self._unit(each) != self._unit(keys[0]):
                self._units[self._unit(each)] = self._unit(keys[0])

    def _link(self) -> None:
        for part in self._parts:
            if _is_comparison(part):
                self._join(keys := self._keys(part.args[0]))
                self._ordered += keys[:1] * (part.op != "=" and len(keys) > 1)
                if part.op == "=" and len(keys) == 1 and part.args[0].op in ("var", "select"):
                    self._constants.append((keys[0], part.args[1]))
            elif part.op == "select" and part.sort.kind != "Array":
                array, indices = indexed(part)
                for hole, index in zip(indexed(self._family.cells[array])[1], indices, strict=True):
                    self._join([self._key(hole), *self._keys(index)])
        for cell, value in [each for each in self._assigned if each[0].sort is not BOOL]:
            for each in [each for each in _branches(value) if each is not cell]:
                self._join([self._key(cell), *self._keys(each)])
                if each.op == "const":
                    self._constants.append((self._key(cell), each))

    def _indices(self, type: Type) -> list[Term]:
        """The processes that a spec names are as good as variables."""
        named = [each.term for each in self._problem.variables if each.frozen and each.type == type]
        return [*self.variables[type], *[each for each in named if each.sort is INT]]

    def _cells(self, variable: Term) -> list[Term]:
        holes = indexed(self._family.cells.get(variable, variable))[1]
        return [at_indices(variable, row) for row in product(*[self._indices(self.types[each]) for each in holes])]

    def _instances(self, term: Term) -> Iterator[Term]:
        """With the lemmas' variables for its own, if those are all processes."""
        own = [each for each in terms.free_variables(term) if each in free_variables(term) - self._state]
        kinds = {each.function.name if each.op == "call" else each.op for each in terms.subterms([term])}
        if not kinds.isdisjoint(["min", "max", *terms.QUANTIFIERS]):
            return
        if all(self.types.get(each) in self.variables for each in own):
            for row in product(*[self._indices(self.types[each]) for each in own]):
                yield terms.substitute(term, dict(zip(own, row, strict=True)))

    def _tests(self, cell: Term) -> list[Term]:
        """Those of one cell alone."""
        type = self._type(cell)
        if cell.sort is BOOL:
            return [cell]
        if type not in self._family.open and type.size is not None and (type.names or type.size <= _FEW_VALUES):
            return [terms.eq(cell, each) for each in type.constants()]
        unit = self._unit(self._key(cell))
        values = [value.data for key, value in self._constants if self._unit(key) == unit]
        numbers = [
            terms.num(each, cell.sort)
            for each in dict.fromkeys([0, *values])
            if type.admits(terms.num(each, cell.sort)) is not terms.FALSE
        ]
        relations = [terms.eq] if unit == self._unit(type) and type.bounds else [terms.eq, terms.le, terms.ge]
        return [relation(cell, each) for each in numbers for relation in relations]

    def counts(self) -> list[Term]:
        """The model's own, and one for each value of a cell if there is a number to relate it to."""
        own = [
            x for x in self._parts if x.op == "call" and free_variables(x) <= self._state and any(self._instances(x))
        ]
        numbers = [x for x in self._problem.variables if x.term.sort is INT and not x.frozen and not x.type.names]
        found = []
        for type, (first, *_) in self.variables.items() if own or numbers else ():
            cells = [x for x in self.cells if x.op == "select" and set(indexed(x)[1]) == {first}]
            tests = [test for cell in cells if self._type(cell).size for test in self._tests(cell)]
            found += [self.count(first, type, each) for each in tests]
        return [*own, *found]

    def count(self, variable: Term, type: Type, condition: Term) -> Term:
        own = self._counted[type]
        inside = terms.substitute(terms.and_([type.admits(variable), condition]), {variable: own})
        return aggregate("count", own, inside, _ONE)

    def _somewhere(self) -> Iterator[Term]:
        """Whether some process meets a condition that the model or the spec quantifies."""
        for part in [each for each in self._parts if each.op in terms.QUANTIFIERS and len(each.data) == 1]:
            variable, body = part.data[0], part.args[0] if part.op == "exists" else terms.not_(part.args[0])
            if self.types.get(variable) in self.variables:
                found = terms.ge(self.count(variable, self.types[variable], body), _ONE)
                yield from self._instances(found)

    def _comparisons(self) -> Iterator[Term]:
        groups: dict[Hashable, dict[Term, None]] = {}
        plain = [each for each in self.cells if each.sort is not BOOL and each not in self._sizes]
        for each in [*[x for own in self.variables.values() for x in own], *plain]:
            groups.setdefault(self._unit(self._key(each)), {})[each] = None
        for cell, value in self._assigned if self._rich else ():
            sums = [x for each in _branches(value) if each.op in ("+", "mod") for x in self._instances(each)]
            groups.get(self._unit(self._key(cell)), {}).update(dict.fromkeys(sums))
        linked, ordered = set(map(self._unit, self._linked)), set(map(self._unit, self._ordered))
        labels = {self._unit(each) for each in self._family.open}
        labels |= {self._unit(self._key(each)) for each in plain if self._type(each).names}
        for unit, group in groups.items():
            relations = [terms.eq] if unit in labels - ordered else [terms.eq, terms.le, terms.ge]
            for left, right in combinations(group, 2) if unit in linked else ():
                if left.sort is not right.sort:
                    left, right = (each if each.sort is terms.REAL else terms.to_real(each) for each in (left, right))
                yield from [relation(left, right) for relation in relations]

    def atoms(self) -> list[Term]:
        """An atom and its negation count as one."""
        tests = [test for cell in self.cells if cell not in self._sizes for test in self._tests(cell)]
        written = [x for part in self._parts if _is_comparison(part) for x in self._instances(part)]
        written = [each for each in written if not any(part.op == "ite" for part in terms.subterms([each]))]
        found: dict[Term, None] = {}
        for each in *tests, *self._comparisons(), *written, *(self._somewhere() if self._rich else ()):
            if each.op != "const" and terms.not_(each) not in found:
                found[each] = None
        own = [each for type, variables in self.variables.items() for each in variables]
        trivial = [terms.eq(x, y) for x, y in combinations(own, 2)]
        trivial += [fact for each in own for fact in terms.conjuncts(self.types[each].admits(each))]
        return [each for each in found if each not in trivial and terms.not_(each) not in trivial]
