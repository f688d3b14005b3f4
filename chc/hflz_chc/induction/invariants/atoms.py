"""Find candidate atoms for a loop invariant: those that hold in all sampled states."""

from collections.abc import Container, Iterator, Sequence
from itertools import combinations, permutations, product

from hflz_chc.induction.discovery.bank import Bank, Entry
from hflz_chc.induction.discovery.samples import NO, STUCK, TESTS, YES, Samples, Symbol, Vector
from hflz_chc.induction.discovery.vocabulary import Vocabulary
from hflz_chc.induction.invariants.loops import Loop
from hflz_chc.induction.invariants.reaching import Runs, State
from hflz_chc.induction.proving.patterns import calls_in, occurs, replace
from hflz_chc.terms import (
    BOOL,
    INT,
    TRUE,
    Function,
    Term,
    add,
    conjuncts,
    eq,
    is_,
    le,
    mul,
    not_,
    num,
    or_,
    scale,
    sub,
    subterms,
)
from hflz_chc.terms.conjectures import Definitions

_GROWN, _MOST_GROWN = 4, 120
_SEARCHED, _MOST_SEARCHED = 7, 1500
_MOST_COMPARED = 14


class Atoms:
    """`variables` are those of the `states`."""

    def __init__(
        self, runs: Runs, definitions: Definitions, loop: Loop, variables: Sequence[Term], states: Sequence[State]
    ) -> None:
        self._loop, self._variables, self._samples = loop, variables, Samples(runs.tester)
        rows = [states[row % len(states)] for row in range(TESTS)]
        for position, variable in enumerate(variables):
            self._samples.give(variable, [row[position] for row in rows])
        self._definitions = definitions
        self._numbers = [each for each in variables if each.sort is INT]

    def _is_true(self, formula: Term) -> bool:
        vector = self._samples.vector(formula)
        return formula is not TRUE and NO not in vector and YES in vector

    def _counters(self) -> list[Term]:
        """What a bound of the formula may stand for in the middle of the loop."""
        moving = [each for each in self._numbers if each in self._loop.step]
        gaps = [sub(a, b) for a, b in product(self._numbers, moving) if a not in moving]
        return [add([each, num(offset)]) for each in (*moving, *gaps) for offset in (0, -1, 1)]

    def from_the_claim(self) -> Iterator[Term]:
        """The claim about the work that is done so far."""
        loop = self._loop
        changes: list[dict[Term, Term]] = [{loop.start[loop.rest]: loop.done}] if loop.done and loop.rest else []
        changes += [{ghost: each} for ghost in loop.ghosts if ghost.sort is INT for each in self._counters()]
        results = [{loop.calls[0]: each} for each in loop.step if each.sort is loop.calls[0].sort]
        if all(part.op != "ite" for part in subterms(loop.results.values())):
            results.append(loop.results)
        for result, change in product(results, [{}, *changes]):
            (claim,) = replace([loop.claim], {**change, **loop.results, **result})
            yield from filter(self._is_true, conjuncts(claim))

    def from_the_functions(self) -> Iterator[Term]:
        """Equations for variables come first, and then other equations and tests by their size."""
        loop, samples = self._loop, self._samples
        vocabulary = Vocabulary(self._definitions, [], samples)
        symbols = without(vocabulary.structural, {each.function for each in loop.calls})
        if self._numbers:
            x, y = self._numbers[0], (self._numbers[1:] or [add([self._numbers[0], num(1)])])[0]
            operators = (
                [add([x, y]), sub(x, y), *([mul(x, y)] if self._is_nonlinear() else [])] if self._numbers[1:] else []
            )
            symbols += map(samples.symbol, operators)
        fixed = [each for each in calls_in([loop.claim, loop.premise]) if set(loop.calls).isdisjoint(calls_in([each]))]
        constants = [*vocabulary.constants, num(0), num(1), TRUE, not_(TRUE)]
        seeds = [*constants, *self._variables, *fixed, *self._counters()]
        bank = Bank(samples, symbols, seeds)
        equal = [
            eq(a, b) for a, b in combinations(seeds, 2) if a.sort is b.sort and samples.vector(a) == samples.vector(b)
        ]
        while bank.cost < _GROWN:
            equal += [eq(entry.term, first.term) for entry, first in bank.grown(_MOST_GROWN) if _is_known(entry.vector)]
        for variable in [*loop.step, *[each for each in fixed if each.sort is not BOOL]]:
            found = bank.equal_to(samples.vector(variable), variable.sort, _SEARCHED, _MOST_SEARCHED)
            others = (each for each in found if not occurs(variable, each))
            yield from [eq(variable, each) for _, each in zip(range(4), others, strict=False)]
        yield from self._polynomials()
        yield from self._comparisons(bank)
        yield from self._alternatives(bank.entries(BOOL))
        yield from sorted(equal, key=lambda each: each.size)

    def _is_nonlinear(self) -> bool:
        terms = [self._loop.claim, *self._loop.step.values(), *[each.body for each in self._definitions.values()]]
        return any(part.op == "*" and part.args[0].op != "const" for part in subterms(terms))

    def _polynomials(self) -> Iterator[Term]:
        """Twice a sum may be a product."""
        for variable, other in permutations(self._numbers, 2):
            guesses = [eq(scale(2, variable), mul(other, add([other, num(offset)]))) for offset in (-1, 1)]
            yield from filter(self._is_true, guesses if self._is_nonlinear() else [])

    def _simple_tests(self, numbers: Sequence[Term]) -> list[Term]:
        return [le(a, add([b, num(offset)])) for a, b in permutations([num(0), *numbers], 2) for offset in (-1, 0, 1)]

    def _comparisons(self, bank: Bank) -> list[Term]:
        observed = [each.term for each in bank.entries(INT) if each.symbol and each.symbol.template.op == "call"]
        vectors = {each: self._values(each) for each in [num(0), *self._numbers, *observed][:_MOST_COMPARED]}
        found = []
        for (a, lows), (b, highs) in permutations(vectors.items(), 2):
            gaps = [low - high for low, high in zip(lows, highs, strict=True) if low is not None and high is not None]
            found += [le(sub(a, b), num(max(gaps)))] if gaps and abs(max(gaps)) <= 1 else []
        return found

    def _values(self, term: Term) -> list[int | None]:
        return [self._samples.values[each] for each in self._samples.vector(term)]

    def _alternatives(self, predicates: Sequence[Entry]) -> Iterator[Term]:
        """Of two simple tests, neither of which always holds."""
        tests = [is_(each.sort.constructors[0].name, each) for each in self._loop.step if each.sort.group]
        tests += [each.term for each in predicates[:12] if each.term.op != "const"]
        tests += [eq(each, first) for each, first in self._loop.start.items() if each.sort is INT]
        tests = [*tests, *map(not_, tests), *self._simple_tests(self._numbers[:4])]
        failing = {each: {row for row, value in enumerate(self._samples.vector(each)) if value == NO} for each in tests}
        for first, second in combinations([each for each in failing if failing[each]], 2):
            if failing[first].isdisjoint(failing[second]):
                yield or_([first, second])


def without(symbols: Sequence[Symbol], barred: Container[Function]) -> list[Symbol]:
    return [each for each in symbols if each.template.op != "call" or each.template.function not in barred]


def _is_known(vector: Vector) -> bool:
    return vector.count(STUCK) < TESTS // 4
