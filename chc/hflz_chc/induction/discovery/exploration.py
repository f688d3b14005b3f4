"""The order in which laws are looked for: first about the compositions that a proof will meet, then about all terms."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, product

from hflz_chc.induction.discovery.bank import Bank
from hflz_chc.induction.discovery.laws import Laws, replaced
from hflz_chc.induction.discovery.patterns import Chain, pairs, plugged, reached
from hflz_chc.induction.discovery.samples import Samples, agree
from hflz_chc.induction.discovery.targets import Target
from hflz_chc.induction.discovery.vocabulary import Vocabulary, is_counter
from hflz_chc.induction.testing import Tester
from hflz_chc.terms import BOOL, INT, Term, eq, free_variables, rebuild, substitute, subterms
from hflz_chc.terms.conjectures import Conjecture, needed

_NEAR, _FAR = 60, 250
"""How many compositions are looked at in the first and in the second pass."""
_MOST_VARIABLES = 7
_TERMS_FOR_EACH_SYMBOL = 600
_MOST_EQUAL = 150
_LARGEST_TERM = 7
_LARGE_LAW = 11
"""A smaller one is proposed even if it follows from others, since it may be needed to prove those."""


class Discovery:
    """No law is given twice."""

    def __init__(self, conjecture: Conjecture, tester: Tester) -> None:
        self._roots = [conjecture.goal, *conjecture.hints]
        used = needed(conjecture.definitions, self._roots)
        self._definitions = used or conjecture.definitions
        self._roots += [] if used else [each.head for each in conjecture.definitions.values()]
        self._samples = Samples(tester)
        self._words = Vocabulary(self._definitions, self._roots, self._samples)
        self._laws = Laws(self._samples)
        for each in conjecture.assumptions:
            self._laws.note(each)
        self._targets: dict[Chain, Target | None] = {}
        self._numbers: list[Term] = []
        """The targets so far that may take part in a linear equation."""
        self._settled: set[Term] = set()
        self._done: set[tuple[Term, bool]] = set()

    def laws(self) -> Iterator[Term]:
        words = self._words
        chains = list(islice(reached(self._roots, self._definitions), _FAR))
        # Laws about constants and about one function are the quickest to find, and most others need them.
        basic = [*pairs(words.calls, [each for each in words.constructions if not each.args])]
        basic += [
            chain for each in words.calls for chain in pairs([each], [each]) if each.function.sorts == (each.sort,) * 2
        ]
        near = list(dict.fromkeys([*basic, *chains[:_NEAR], *pairs(words.calls, words.constructions)]))
        # A composition is left out if a law rewrites a part of it, so the short ones come first.
        near.sort(key=lambda chain: 0 if chain in basic else len(chain))
        far = list(dict.fromkeys([*chains, *pairs(words.calls, words.calls)]))[:_FAR]
        explored = self._explored()
        yield from self._about(near, thorough=False)
        yield from _until_pause(explored)
        yield from self._about(near, thorough=True)
        yield from self._about(far, thorough=False)
        yield from _until_pause(explored)
        yield from self._about(far, thorough=True)
        yield from filter(None, explored)

    def _proposed(self, guesses: Iterable[Term], most: int = 1, about: Term | None = None) -> Iterator[Term]:
        """For the first few that are plausible. These settle the term that they are `about`."""
        for guess in islice(filter(self._laws.is_plausible, guesses), most):
            if about is not None:
                self._settled.add(about)
            is_minor = guess.size > _LARGE_LAW and self._laws.follows(guess)
            if not is_minor and (law := self._laws.added(guess)) is not None:
                yield law

    def _about(self, chains: Iterable[Chain], thorough: bool) -> Iterator[Term]:
        for chain in chains:
            if chain not in self._targets:
                self._targets[chain] = self._target(chain)
            target = self._targets[chain]
            if target and target.term not in self._settled and (target.term, thorough) not in self._done:
                self._done.add((target.term, thorough))
                yield from self._further(target) if thorough else self._first(chain, target)

    def _first(self, chain: Chain, target: Target) -> Iterator[Term]:
        term = target.term
        if len({each.head for each in chain}) == 1:
            yield from self._proposed(target.symmetries(), most=3)
        if term.sort is INT or is_counter(term.sort):
            yield from self._proposed(target.sums(self._numbers[::-1]))
            self._numbers.append(term)
        yield from self._proposed(target.equations(thorough=False), about=term)
        for first, second in combinations(free_variables(term) if term not in self._settled else (), 2):
            if first.sort is second.sort:
                yield from self._proposed(self._trivial(substitute(term, {second: first})))
        if len(chain) == 2 and chain[-1].head.op == "construct" and term not in self._settled:
            for variable, constant in product(term.args[chain[0].position].args, self._words.constants):
                if variable.sort is constant.sort is chain[-1].head.sort:
                    yield from self._proposed(self._trivial(substitute(term, {variable: constant}), target.hints))

    def _further(self, target: Target) -> Iterator[Term]:
        yield from self._proposed(target.equations(thorough=True), about=target.term)
        if target.term not in self._settled and target.term.sort is not BOOL:
            yield from self._proposed(target.conditional_equations(), most=2)

    def _trivial(self, term: Term, hints: Sequence[Term] = ()) -> Iterator[Term]:
        """That it is a constant, one of its own parts or one of the hints."""
        for other in () if self._is_reducible(term) else (*self._words.constants, *subterms(term.args), *hints):
            if other.sort is term.sort and agree(self._samples.vector(other), self._samples.vector(term)):
                yield eq(term, other)

    def _is_reducible(self, term: Term) -> bool:
        """Whether a definition or a law makes a part of it simpler."""
        return any(
            self._words.unfolds(part) or any(each.size < part.size for each in self._laws.rewritten(part))
            for part in subterms([term])
        )

    def _target(self, chain: Chain) -> Target | None:
        *context, (head, _) = chain
        taken: list[Term] = []
        hole = self._samples.variable(head.sort, _MOST_VARIABLES)
        around = plugged(tuple(context), hole, self._samples, taken)
        inner = rebuild(head, [self._samples.fresh(arg.sort, taken) for arg in head.args])
        term = substitute(around, {hole: inner})
        parts = [self._samples.renamed(part) for part in subterms(term.args) if part.size > len(part.args) + 1]
        if len(taken) > _MOST_VARIABLES or self._is_reducible(term) or not self._settled.isdisjoint(parts):
            return None
        target = Target(term, self._echoes(around, hole, inner, term), self._words, self._samples)
        return target if target.is_testable else None

    def _echoes(self, around: Term, hole: Term, inner: Term, term: Term) -> Sequence[Term]:
        """The context at each argument of the innermost call, and the term with a constant for one of its variables."""
        if around is not hole:
            # A function may also pass through the innermost call to a longer context's own argument.
            holes = [part for part in subterms([around]) if hole in subterms([part]) and part is not around]
            echoes = [replaced(around, each, arg) for each in holes for arg in inner.args if arg.sort is each.sort]
            return [*echoes, *self._shifted(echoes, around, inner)]
        neutral = [(each, one) for each in inner.args for one in self._words.constants if one.sort is each.sort]
        special = [substitute(term, {variable: constant}) for variable, constant in neutral]
        return [each for each in special if not self._words.unfolds(each)]

    def _shifted(self, echoes: Sequence[Term], around: Term, inner: Term) -> Iterator[Term]:
        """The last echo at an index less the length of an argument, as in a law about `take` of `append`."""
        words = self._words
        for index in free_variables(around) if len(echoes) == 2 else ():
            for measure in words.calls if index.sort is INT or is_counter(index.sort) else ():
                if (measure.function.sorts, measure.sort) == ((inner.args[0].sort,), index.sort):
                    rest = words.difference(index, rebuild(measure, inner.args[:1]))
                    yield from [substitute(echoes[-1], {index: rest})] if rest else ()

    def _explored(self) -> Iterator[Term | None]:
        """The equations between all small terms. It gives `None` before the terms grow to a costly size."""
        words, samples = self._words, self._samples
        counts = range(3 if len(words.structural) < 7 else 2)
        variables = [
            samples.variable(sort, position) for sort in words.sorts if sort is not BOOL for position in counts
        ]
        bank = Bank(samples, words.structural, [*words.constants, *variables])
        while bank.cost < _LARGEST_TERM:
            equal = [(new.term, old.term) for new, old in bank.grown(_TERMS_FOR_EACH_SYMBOL)]
            for new, old in sorted(equal, key=lambda pair: -len(free_variables(pair[0])))[:_MOST_EQUAL]:
                if not self._is_reducible(new) and not self._is_reducible(old) and not self._laws.follows(eq(new, old)):
                    yield from self._proposed([eq(new, old)])
            if bank.cost in (4, 5):
                yield None


def _until_pause(laws: Iterator[Term | None]) -> Iterator[Term]:
    while (law := next(laws, None)) is not None:
        yield law
