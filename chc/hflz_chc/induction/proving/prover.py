"""Proves goals over one set of definitions, with ever more groundwork and ever deeper searches."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from math import inf

from hflz_chc.certificate.lemmas import terms_of
from hflz_chc.evidence.proofs import Lemma, Proof
from hflz_chc.induction.proving.folds import TALLIES, is_container
from hflz_chc.induction.proving.groundwork import Groundwork
from hflz_chc.induction.proving.library import Library
from hflz_chc.induction.proving.rewriting import Rewriter
from hflz_chc.induction.proving.search import Search
from hflz_chc.induction.testing import Tester
from hflz_chc.terms import BOOL, Function, Term, subterms
from hflz_chc.terms.conjectures import Conjecture, Definition, called, needed, opened

_DISCOVERY_EFFORT = 8
"""For finding one candidate law."""


def prove(problem: Conjecture, effort: float | None = None) -> Proof | None:
    """A unit of effort is about a millisecond. The proof is not yet checked."""
    prover = Prover(problem)
    return prover.proof([problem.goal]) if prover.prove(problem.goal, effort) else None


class Prover:
    """Uses the problem's definitions, assumptions and hints. Its goal only guides the discovery of lemmas."""

    def __init__(self, problem: Conjecture, tester: Tester | None = None) -> None:
        self._problem = problem
        self._library = Library(problem)
        self._tester = tester or Tester(problem)
        constrained = [each for each in called(problem.assumptions) if each not in problem.definitions]
        self._search = Search(self._library, self._tester, constrained)
        self._groundwork = Groundwork(problem, self._search)
        self._unused = list(range(len(problem.assumptions)))
        self._hints = [self._library.witnesses.eliminate(each) for each in problem.hints]
        self._proved: dict[Term, int] = {}
        self._laws: dict[Term, tuple[Iterator[Term], list[Term]]] = {}
        """For each goal, the stream of candidate laws, and those of them that had no quick proof."""

    @property
    def spent(self) -> float:
        return self._library.effort.spent

    def define(self, definitions: Iterable[Definition]) -> None:
        new = [each for each in definitions if each.function not in self._problem.definitions]
        self._problem = self._problem._replace(
            definitions={**self._problem.definitions, **{each.function: each for each in new}}
        )
        self._library.define(new)
        self._tester.define(new)

    def prove(self, goal: Term, effort: float | None = None) -> bool:
        """Lemmas are kept, so a later call with more effort goes on from here."""
        if goal not in self._proved:
            number = self.fact(self._library.witnesses.eliminate(opened(goal)), effort)
            if number is not None:
                self.conclude(goal, number)
        return goal in self._proved

    def fact(self, formula: Term, effort: float | None = None) -> int | None:
        """Prove a formula without quantifiers, and give its number in the library."""
        with self._library.effort.at_most(inf if effort is None else effort):
            for depth, allowance in self._stages(formula):
                if (number := self._search.lemma(formula, depth, allowance)) is not None:
                    return number
        return None

    def conclude(self, goal: Term, fact: int) -> None:
        """Note that a fact of the library implies the goal."""
        self._proved[goal] = fact

    @property
    def library(self) -> Library:
        return self._library

    def admit(self, functions: Iterable[Function], effort: float | None = None) -> bool:
        """Whether these functions, and those that they call, are shown to terminate on all arguments."""
        heads = [self._library.definitions[each].head for each in functions]
        with self._library.effort.at_most(inf if effort is None else effort):
            self._groundwork.begin(heads)
        found = [self._library.admissions.get(each) for group in self._groundwork.recursive(heads) for each in group]
        return all(each is not None and each.domain.op == "const" for each in found)

    def _stages(self, formula: Term) -> Iterator[tuple[int, float]]:
        """Does more groundwork before each attempt, for which it gives the depth and the effort."""
        search, groundwork = self._search, self._groundwork
        terms = [formula, *self._hints, *[self._library.facts[each].formula for each in self._unused]]
        groundwork.begin(terms)
        while self._unused:
            search.assume(self._unused[0])
            del self._unused[0]
        if search.is_testable(formula) and not search.is_plausible(formula):
            return
        yield 0, 150
        self._prove_hints(1)
        yield 1, 150
        groundwork.summarise(terms, ["size"])
        kinds = self._relevant(formula)
        groundwork.summarise(terms, kinds)
        self._prove_hints(2)
        yield 1, 200
        yield from self._discover(formula, 12, 1000)
        groundwork.summarise(terms, [*TALLIES, "order"])
        yield 2, 1200
        yield from self._discover(formula, 60, 3000)
        yield 3, 4000
        yield from self._discover(formula, 300, 10_000)

    def _discover(self, formula: Term, count: int, allowance: float) -> Iterator[tuple[int, float]]:
        """Prove more of the laws that testing suggests, and try the goal again whenever there are a few new ones."""
        library, search = self._library, self._search
        if not search.is_testable(formula):
            return
        if formula not in self._laws:
            from hflz_chc.induction.discovery import Discovery

            discovery = Discovery(self._problem._replace(goal=formula, assumptions=()), self._tester)
            self._laws[formula] = (discovery.laws(), [])
        laws, postponed = self._laws[formula]
        end, found = library.effort.spent + allowance, 0
        earlier = [postponed.pop(0) for _ in postponed[:8]]
        for law in chain(earlier, islice(laws, count)):
            library.effort.spend(_DISCOVERY_EFFORT)
            version = library.version
            if search.lemma(law, 1, 400 if law in earlier else 120) is None and law not in earlier:
                postponed.append(law)
            found += library.version > version
            if library.effort.spent > end:
                break
            if found == 3:
                found = 0
                yield 1, 150
        yield 2, 400

    def _prove_hints(self, depth: int) -> None:
        for hint in list(self._hints):
            if self._search.establish(hint, depth):
                self._hints.remove(hint)

    def _relevant(self, formula: Term) -> list[str]:
        """The kinds of summary that the goal speaks of, once its functions are related to the prover's folds."""
        groundwork, rewriter = self._groundwork, Rewriter(self._library)
        parts = subterms([rewriter.normal(formula)])
        # A predicate that no fold explains may be built from some that do, as a search tree's is from its bounds.
        predicates = [each for each in called(parts) if each.result is BOOL and each in self._problem.definitions]
        inner = [rewriter.normal(self._library.definitions[each].body) for each in predicates]
        used = {groundwork.laws.kinds.get(each) for each in called([*parts, *inner])}
        for equation in [each for each in parts if each.op == "=" and is_container(each.args[0].sort)]:
            sort = equation.args[0].sort
            if any(groundwork.laws.is_sorted(side) for side in equation.args if side.op == "call"):
                groundwork.identify_sorted(sort)
                used |= {"count", "ascending"}
        is_about_order = not used.isdisjoint(["ascending", "search", "below", "above"])
        return [*(["count"] if "count" in used else []), *(["below", "above", "order"] if is_about_order else [])]

    def proof(self, goals: Sequence[Term], admitting: Iterable[Function] = ()) -> Proof:
        """Of goals that were proved, with only what they need, and the admissions of the functions in `admitting`."""
        library, first = self._library, len(self._problem.assumptions)
        facts: set[int] = set()
        functions: dict[Function, None] = {}
        pending: list[int | Function] = [*[self._proved[each] for each in goals], *admitting]
        for item in pending:
            if isinstance(item, int) and item not in facts:
                facts.add(item)
                pending += [number for number, _ in library.facts[item].uses]
                pending += [each.function for each in library.facts[item].unfolded]
            elif not isinstance(item, int) and item in library.admissions and item not in functions:
                functions[item] = None
                pending += library.groups[item]
                pending += [reason for reason in [library.admissions[item].reason] if reason is not None]
        kept = sorted(facts.union(range(first)))
        numbers = {old: new for new, old in enumerate(kept)}
        lemmas = [_renumbered(library.facts[each], numbers) for each in kept[first:]]
        admissions = {each: library.admissions[each] for each in functions}
        admissions = {
            name: each._replace(reason=None if each.reason is None else numbers[each.reason])
            for name, each in admissions.items()
        }
        proof = Proof((), admissions, tuple(lemmas), tuple(numbers[self._proved[each]] for each in goals))
        terms = terms_of(proof)
        # The checker knows a witness only from the definition that holds its quantifier.
        witnesses = library.witnesses.choices.keys() & called(terms)
        holders = [each for each in library.own if witnesses.intersection(called([library.definitions[each].body]))]
        used = needed(library.own, [*terms, *[library.own[each].head for each in holders]])
        return proof._replace(definitions=tuple(used.values()))


def _renumbered(lemma: Lemma, numbers: dict[int, int]) -> Lemma:
    return lemma._replace(uses=tuple((numbers[number], values) for number, values in lemma.uses))
