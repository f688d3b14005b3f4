"""Guesses what a function does to sizes, tallies and order, from samples. Each guess is a candidate lemma."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import combinations, combinations_with_replacement, permutations, product

from hflz_chc.induction.proving.fitting import linear_fit, piecewise_fit, quotient_fit
from hflz_chc.induction.proving.folds import Folds, elements, is_container, is_ordered, is_recursive, orders
from hflz_chc.induction.proving.samples import Samples
from hflz_chc.induction.values import constructors
from hflz_chc.support.polynomials import product as multiplied
from hflz_chc.support.subsets import thinned
from hflz_chc.terms import (
    BOOL,
    INT,
    TRUE,
    Sort,
    Term,
    add,
    and_,
    eq,
    field,
    ge,
    implies,
    is_,
    ite,
    le,
    lt,
    mod,
    not_,
    num,
    substitute,
    var,
)

Observer = Callable[[Term], Term | None]
"""An integer that says something of a value, if it applies to the value's sort."""

_FEWEST_ROWS = 12


def parts(term: Term) -> list[Term]:
    """The components of a tuple, or else the value."""
    shapes = constructors(term.sort)
    if len(shapes) != 1 or term.sort.is_opaque or is_recursive(term.sort):
        return [term]
    return [each for position in range(len(shapes[0].fields)) for each in parts(field(shapes[0].name, position, term))]


class Summariser:
    """For one call with variables as arguments. `prepare` must see a term before it is evaluated."""

    def __init__(
        self, samples: Samples, folds: Folds, prepare: Callable[[], None], is_plausible: Callable[[Term], bool]
    ) -> None:
        self._samples, self._folds, self._prepare, self._is_plausible = samples, folds, prepare, is_plausible
        self._inputs = [part for each in samples.variables for part in parts(each)]
        self._outputs = parts(samples.result)
        self._containers = [each for each in self._inputs if is_container(each.sort)]
        self.elements = list(
            dict.fromkeys(one for each in (*self._inputs, *self._outputs) for one in elements(each.sort))
        )

    def _stated(self, formula: Term, premise: Term = TRUE) -> Term:
        samples = self._samples
        return implies(and_([samples.domain, premise]), substitute(formula, {samples.result: samples.call}))

    def _columns(self, terms: Sequence[Term]) -> dict[Term, list[int]]:
        self._prepare()
        return self._samples.columns(terms)

    def _always(self, formula: Term) -> bool:
        self._prepare()
        return formula.op != "const" and self._samples.always(formula) and self._is_plausible(self._stated(formula))

    def _numbers(self, terms: Sequence[Term]) -> list[Term]:
        sizes = [self._folds.key(each) for each in terms if each.sort is INT or is_recursive(each.sort)]
        return sizes + [bulk for each in terms if (bulk := self._folds.bulk(each))]

    def _probes(self, kinds: Sequence[str]) -> list[Term]:
        """Tallies of one argument in another."""
        pairs = [(one, each) for each in self._containers for one in self._inputs if one.sort in elements(each.sort)]
        found = [
            self._folds.tally(kind, one.sort, one if kind == "count" else self._folds.key(one), each)
            for kind in kinds
            for one, each in pairs
            if kind == "count" or is_ordered(one.sort)
        ]
        return [each for each in found if each]

    def _orderings(self) -> Iterator[Term]:
        """Conditions that each container among the arguments is in some order."""
        options = [
            [self._folds.order(kind, one, each) for one in elements(each.sort) for kind in orders(each.sort, one)]
            for each in self._containers
        ]
        if any(options):
            yield from map(and_, product(*[each for each in options if each]))

    def _equation(
        self, target: Term, features: Sequence[Term], conditions: Sequence[Term], rich: Sequence[Term] = ()
    ) -> Term | None:
        """`rich` features are used only without pieces."""
        if target not in self._columns([target]) or len(rows := self._samples.rows) < _FEWEST_ROWS:
            return None
        values, columns = self._samples.column(target), self._columns([num(1), *features])
        guesses: list[Callable[[], Term | None]] = [
            lambda: linear_fit(values, columns, rows),
            lambda: linear_fit(values, columns | self._columns(rich), rows) if rich else None,
            lambda: quotient_fit(values, columns, rows),
            lambda: piecewise_fit(values, columns, self._columns(conditions), rows, 3),
        ]
        for guess in guesses:
            if (fit := guess()) is not None and self._is_plausible(stated := self._stated(eq(target, fit))):
                return stated
        # A function on two containers may be meant only for a first one that is at least as long.
        for longer, shorter in permutations(self._containers, 2) if len(self._containers) == 2 else ():
            premise = le(self._folds.size(shorter), self._folds.size(longer))
            if found := self._equation_where(premise, target, features):
                return found
        return None

    def _equation_where(self, premise: Term, target: Term, features: Sequence[Term]) -> Term | None:
        columns = self._columns([num(1), *features])
        rows, values = self._samples.where(premise), self._samples.column(target)
        is_usable = len(rows) >= _FEWEST_ROWS and all(values[row] is not None for row in rows)
        if not is_usable or (fit := linear_fit(values, columns, rows)) is None:
            return None
        stated = self._stated(implies(premise, eq(target, fit)))
        return stated if self._is_plausible(stated) else None

    def variants(self) -> Iterator[Term]:
        """Which constructor builds the result, as for an option or a signed number, and with which numbers."""
        result = self._samples.result
        for name, fields in constructors(result.sort):
            yield from self.meanings([is_(name, result)])
            for target in self._numbers([field(name, position, result) for position in range(len(fields))]):
                if found := self._equation_where(is_(name, result), target, self._numbers(self._inputs)):
                    yield found

    def sizes(self, others: Sequence[Term] = (), *, bounds: bool = True) -> Iterator[Term]:
        """`others` are further numbers, over the arguments, on which the result may depend."""
        numbers, counts = self._numbers(self._inputs), self._probes(["count"])
        conditions = [le(each, num(0)) for each in (*numbers, *counts)] + [
            le(*pair) for pair in permutations(numbers[:4], 2)
        ]
        for target in self._numbers(self._outputs):
            is_number = not any(is_container(each.sort) for each in self._outputs)
            degrees = (2, 3) if len(numbers) <= 3 else (2,) if len(numbers) <= 5 else ()
            products = [reduce(multiplied, each) for n in degrees for each in combinations_with_replacement(numbers, n)]
            scaled = [multiplied(each, other) for other in others[:3] for each in numbers[:3]]
            rich = [*self._probes(["below", "above"]), *products, *others, *scaled] if is_number else [*others]
            if equation := self._equation(target, [*numbers, *counts], conditions, rich):
                yield equation
            elif bounds:
                yield from self._bounds(target, [each for each in numbers if each.op == "call" or is_number])

    def _bounds(self, target: Term, features: Sequence[Term]) -> Iterator[Term]:
        above = [*features, add(features)] if len(features) > 1 else features
        below = [*features, num(1), *([] if target.op == "call" else [num(0)])]
        for candidates in [le(target, each) for each in above], [ge(target, each) for each in below]:
            if holding := next(filter(self._always, candidates), None):
                yield self._stated(holding)

    def meanings(self, tests: Sequence[Term] = (), *, tallies: bool = True) -> Iterator[Term]:
        """What a Boolean result says, or else these tests of the result."""
        numbers = self._numbers(self._inputs)[:4]
        atoms = [eq(a, b) for a, b in combinations(self._inputs, 2) if a.sort is b.sort]
        atoms += [test(*pair) for pair in permutations(numbers, 2) for test in (le, lt)]
        atoms += [eq(mod(each, num(2)), num(0)) for each in numbers]
        if tallies:
            atoms += [le(each, num(0)) for each in self._probes(["count", "below", "above"])]
            atoms += [and_([le(each, num(0)) for each in self._probes([kind, "count"])]) for kind in ("below", "above")]
            atoms += self._orderings()
        for target in tests or [each for each in self._outputs if each.sort is BOOL]:
            values, columns = self._columns([target]).get(target), self._columns(atoms)
            for premise in (TRUE, *(self._orderings() if tallies else ())) if values else ():
                rows = self._samples.where(premise)
                agreements = {
                    atom: {values and values[row] == column[row] for row in rows} for atom, column in columns.items()
                }
                guesses = [atom if True in seen else not_(atom) for atom, seen in agreements.items() if len(seen) == 1]
                stated = [self._stated(eq(target, each), premise) for each in guesses if each is not premise]
                if found := next(filter(self._is_plausible, stated), None):
                    yield found
                    break

    def tallies(self, kind: str, element: Sort, siblings: Sequence[Term]) -> Iterator[Term]:
        """`siblings` are calls of other functions on the same arguments, which may hold the rest of the elements."""
        folds, probe = self._folds, var("probe!", element if kind == "count" else INT)
        loose = [each for each in self._inputs if each.sort is element]
        conditions = [le(each, num(0)) for each in self._probes(["count"])]
        if kind == "count":
            conditions += [eq(probe, each) for each in loose]
            keys = [(folds.key(probe), folds.key(each)) for each in loose if is_ordered(element)]
            conditions += [test(*pair) for pair in keys for test in (le, lt)]
        yield from self._observed(lambda term: folds.tally(kind, element, probe, term), conditions, siblings)
        if kind != "count":
            yield from self._limits(kind, element, loose)
        elif self._containers:
            for output in [each for each in self._outputs if each.sort is element]:
                found = add([num(0), *[folds.tally(kind, element, output, each) or num(0) for each in self._inputs]])
                claims = [ge(found, num(1)), implies(ge(folds.size(self._containers[0]), num(1)), ge(found, num(1)))]
                yield from [self._stated(each) for each in claims if self._always(each)][:1]

    def _observed(self, observer: Observer, conditions: Sequence[Term], siblings: Sequence[Term]) -> Iterator[Term]:
        features = [seen for each in self._inputs if (seen := observer(each))]
        rich = [seen for each in siblings if (seen := observer(each))]
        targets = [seen for each in self._outputs if is_container(each.sort) and (seen := observer(each))]
        for number, target in enumerate(targets):
            earlier = [substitute(each, {self._samples.result: self._samples.call}) for each in targets[:number]]
            if equation := self._equation(target, features, conditions, [*earlier, *rich]):
                yield equation
            else:
                held = [each for each in features if each.op == "call"]
                bounds = [le(target, add(each)) for each in (held, features) if each]
                yield from [self._stated(each) for each in bounds if self._always(each)][:1]

    def _limits(self, kind: str, element: Sort, loose: Sequence[Term]) -> Iterator[Term]:
        """That an argument bounds the elements of the result, or the result those of the arguments."""
        pairs = [(pivot, each) for pivot in loose for each in self._outputs if is_container(each.sort)]
        pairs += [
            (pivot, each)
            for pivot in self._outputs
            if pivot.sort is element and self._containers
            for each in self._inputs
        ]
        for pivot, each in pairs:
            key = self._folds.key(pivot)
            strict = add([key, num(1 if kind == "below" else -1)])
            claims = [self._folds.none(kind, element, bound, each) for bound in (key, strict)]
            yield from [self._stated(claim) for claim in claims if self._always(claim)]

    def orders(self, element: Sort) -> Iterator[Term]:
        """When the result is in order."""
        for output in self._outputs:
            for kind in orders(output.sort, element) if is_container(output.sort) else ():
                claim = self._folds.order(kind, element, output)
                premises = [TRUE, *self._orderings()]
                premises += [and_([each, fence]) for each in premises[1:] for fence in self._fences(element)]
                for premise in premises:
                    if self._always(implies(premise, claim)):
                        yield self._stated(claim, self._weakest(premise, claim))
                        break

    def _fences(self, element: Sort) -> Iterator[Term]:
        """That the arguments lie on two sides of a pivot."""
        loose = [self._folds.key(each) for each in self._inputs if each.sort is element]
        if (len(self._containers), bool(loose)) in ((2, False), (2, True), (1, True)):
            for pivot, sides in product(
                [*loose[:1], var("pivot!")][: len(self._containers)], permutations(["above", "below"])
            ):
                pairs = zip(sides, self._containers, strict=False)
                yield and_([self._folds.none(side, element, pivot, each) for side, each in pairs])

    def _weakest(self, premise: Term, claim: Term) -> Term:
        if premise.op != "and":
            return premise
        return and_(thinned(premise.args, lambda rest: self._always(implies(and_(rest), claim)), premise.args))

    def progress(self, element: Sort) -> Iterator[Term]:
        """That the result has fewer inversions, or does so when a flag in it is set."""
        flags = [num(0), *[ite(each, num(1), num(0)) for each in self._outputs if each.sort is BOOL]]
        for output, given in product(self._outputs, self._containers):
            if output.sort is given.sort and element in elements(given.sort):
                after, before = (self._folds.inversions(element, each) for each in (output, given))
                claims = [le(add([after, flag]), before) for flag in flags[::-1]]
                yield from [self._stated(each) for each in claims if self._always(each)][:1]

    def may_compare_contents(self) -> bool:
        """Whether the function could say that two containers have the same elements."""
        if self._samples.result.sort is not BOOL or len(self._inputs) != 2 or len(self._containers) != 2:
            return False
        first, second = self._containers
        if first.sort is not second.sort or len(self.elements) != 1:
            return False
        same_size = eq(self._folds.size(first), self._folds.size(second))
        result = self._samples.result
        return self._always(implies(result, same_size)) and not self._always(implies(result, eq(first, second)))
