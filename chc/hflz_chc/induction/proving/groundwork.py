"""Prove the preliminaries of a goal: termination, and summaries of functions."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from hflz_chc.certificate.descent import descent
from hflz_chc.evidence.proofs import Lemma
from hflz_chc.induction.proving import admitting
from hflz_chc.induction.proving.fold_laws import FoldLaws
from hflz_chc.induction.proving.folds import (
    TALLIES,
    Folds,
    is_ordered,
    is_peano,
    is_recursive,
)
from hflz_chc.induction.proving.patterns import calls_in, renaming
from hflz_chc.induction.proving.samples import Samples
from hflz_chc.induction.proving.schemes import nested_scheme
from hflz_chc.induction.proving.search import Search
from hflz_chc.induction.proving.summaries import Summariser, parts
from hflz_chc.terms import (
    BOOL,
    INT,
    Function,
    Sort,
    Term,
    and_,
    call,
    datatype_groups,
    eq,
    free_variables,
    implies,
    substitute,
    subterms,
    var,
)
from hflz_chc.terms.conjectures import Conjecture, called, groups, needed

_SUMMARY_EFFORT = 700
_TERMINATION_EFFORT = 900


class Groundwork:
    """Each piece of work is done once. One that runs out of effort is taken up again by the next call."""

    def __init__(self, problem: Conjecture, search: Search) -> None:
        self._search, self._library = search, search.library
        shapes = [each for group in datatype_groups(problem.sorts()) for sort in group for each in sort.constructors]
        taken = [name for each in shapes for name in (each.name, *dict(each.fields))]
        self.folds = Folds([*taken, *[each.name for each in problem.functions()]])
        self._done: set[tuple[object, ...]] = set()
        self.laws = FoldLaws(self.folds, search)
        self._summarisers: dict[Term, Summariser] = {}
        self._exact: set[Term] = set()

    def _once(self, work: Callable[..., None], *args: object) -> None:
        if (key := (work.__name__, *args)) not in self._done:
            work(*args)
            self._done.add(key)

    def recursive(self, terms: Iterable[Term]) -> list[list[Function]]:
        """The groups of given recursive functions that the terms need, each after those that it calls."""
        library = self._library
        found = groups(needed(library.definitions, terms))
        return [group for group in found if group[0] in library.groups and group[0] not in library.own]

    def begin(self, terms: Sequence[Term]) -> None:
        """Admit what the terms need, and relate Peano numbers to the integers."""
        bodies = [each.body for each in needed(self._library.definitions, terms).values()]
        for sort in dict.fromkeys(each.sort for each in subterms([*terms, *bodies])):
            if is_peano(sort):
                self._once(self.laws.number, sort)
        for group in self.recursive(terms):
            self._once(self._admit, tuple(group))
            for term in self._calls(group, terms):
                self._once(self._arithmetic, term)

    def summarise(self, terms: Sequence[Term], kinds: Sequence[str]) -> None:
        """The kinds are `size`, `order`, `inversions` and the tallies."""
        for group in self.recursive(terms):
            for kind in kinds:
                for term in self._calls(group, terms):
                    self._once(self._summarise, term, kind)

    def _calls(self, group: Sequence[Function], terms: Sequence[Term]) -> Iterator[Term]:
        """Of each function on its parameters, and then with constants as they occur, as in a division by two."""
        library = self._library
        for function in group:
            definition = library.definitions[function]
            is_inlined = function in library.gates and not any(each.steering for each in library.gates[function])
            if function not in library.gates or is_inlined or not self._search.is_testable(definition.head):
                continue
            yield definition.head
            bodies = [each.body for each in library.definitions.values() if each.function not in group]
            for inner in [] if definition.head in self._exact else calls_in([*terms, *bodies]):
                if inner.function == function:
                    pairs = zip(inner.args, definition.parameters, strict=True)
                    args = [old if free_variables(arg) else arg for arg, old in pairs]
                    yield from [call(function, args)] if free_variables(*args) else []

    def _prove(self, formula: Term, depth: int = 1, effort: int = _SUMMARY_EFFORT) -> int | None:
        self.laws.settle()
        return self._search.lemma(substitute(formula, renaming(formula)), depth, effort)

    def _is_plausible(self, formula: Term) -> bool:
        self.laws.define()
        if not self._search.is_testable(formula):
            return self._prove(formula, 0) is not None
        return self._search.is_plausible(formula) and self._search.tester.is_plausible(formula, 150)

    def _admit(self, group: Sequence[Function]) -> None:
        library = self._library
        if not all(each in library.definitions for each in group) or self.laws.admit_structurally(group):
            return
        if not set(called(each.condition for each in library.witnesses.choices.values())).isdisjoint(group):
            bodies = called(library.definitions[each].body for each in group)
            if not library.witnesses.choices.keys().isdisjoint(bodies):
                return
        definitions = [library.definitions[each] for each in group]
        arguments = [
            arg for each in calls_in(one.body for one in definitions) if each.function in group for arg in each.args
        ]
        for _, admissions in zip(
            range(3), admitting.guesses(definitions, self.folds, self._is_plausible), strict=False
        ):
            self.laws.settle()
            measures = called(term for each in admissions.values() for term in each.measure)
            is_disorder = any(self.laws.kinds.get(each) == "inversions" for each in measures)
            self.summarise(arguments, ["size", "below", "inversions"] if is_disorder else ["size"])
            nested = [
                each for each in group if _is_nested(descent(each, group, library.definitions, admissions), group)
            ]
            if len(nested) == 1 and self._admit_nested(nested[0], admissions):
                return
            reasons = {}
            for function, admission in admissions.items():
                claim = implies(admission.domain, descent(function, group, library.definitions, admissions))
                if (reason := self._search.lemma(claim, 1, _TERMINATION_EFFORT)) is None and not is_disorder:
                    self.summarise(arguments, ["count", "below"])
                    reason = self._search.lemma(claim, 2, _TERMINATION_EFFORT)
                if reason is None:
                    break
                reasons[function] = reason
            else:
                for function, admission in admissions.items():
                    library.admit(function, admission._replace(reason=reasons[function]))
                return

    def _admit_nested(self, main: Function, admissions: admitting.Admissions) -> bool:
        """The descent of `main` depends on its own results, so it is proved together with their sizes."""
        library, group = self._library, list(admissions)
        claims = {
            each: implies(admissions[each].domain, descent(each, group, library.definitions, admissions))
            for each in group
        }
        self.summarise(self._helpers(group), ["size"])
        reasons = {each: self._search.lemma(claims[each], 1, _TERMINATION_EFFORT) for each in group if each != main}
        if None in reasons.values():
            return False
        head, lemma = library.definitions[main].head, None
        try:
            library.admissions[main] = admissions[main]
            for each, reason in reasons.items():
                library.admit(each, admissions[each]._replace(reason=reason))
            summary = and_(self._summariser(head).sizes())
            claim = and_([claims[main], summary])
            lemma = self._search.induct_unfolded(claim, nested_scheme(library, claim, head))
        finally:
            for each in () if lemma else group:
                library.admissions.pop(each, None)
                library.gates.pop(each, None)
        if lemma:
            reason = library.record(lemma)
            library.admit(main, admissions[main]._replace(reason=reason))
            library.activate(library.record(Lemma(summary, uses=((reason, {}),))))
        return lemma is not None

    def _helpers(self, group: Sequence[Function]) -> list[Term]:
        """The heads of the other definitions that the group calls."""
        definitions = self._library.definitions
        callees = called(definitions[each].body for each in group)
        return [definitions[each].head for each in callees if each in definitions and each not in group]

    def _summariser(self, term: Term) -> Summariser:
        if term not in self._summarisers:
            library = self._library
            values = dict(zip(library.definitions[term.function].parameters, term.args, strict=True))
            domain = substitute(library.admissions[term.function].domain, values)
            samples = Samples(self._search.tester, library.effort, term, domain)
            self._summarisers[term] = Summariser(samples, self.folds, self.laws.define, self._is_plausible)
        return self._summarisers[term]

    def _arithmetic(self, term: Term) -> None:
        function = term.function
        if is_peano(function.result) or (function.result is INT and all(map(is_peano, function.sorts))):
            self._adopt(term, self._summariser(term).sizes(bounds=False))
        elif function.result is BOOL and all(map(is_peano, function.sorts)):
            self._adopt(term, self._summariser(term).meanings(tallies=False))
        elif _is_choice(function.result) and all(map(is_peano, function.sorts)):
            self._adopt(term, self._summariser(term).variants())

    def _adopt(self, term: Term, candidates: Iterable[Term]) -> None:
        for each in candidates:
            self.laws.settle()
            version = self._library.version
            if (number := self._prove(each)) is None:
                continue
            if version == self._library.version:
                self._search.assume(number)
            if _is_choice(term.sort):
                # As proved, it has variables for the fields, which no call would match.
                self._library.activate(number)
            elif each.op == "=" and (is_ordered(term.sort) or term.sort is BOOL):
                self._exact.add(term)

    def _summarise(self, term: Term, kind: str) -> None:
        summariser, function = self._summariser(term), term.function
        if kind == "size":
            if summariser.may_compare_contents():
                self.summarise(self._helpers(self._library.groups[function]), ["count"])
                self._compare_contents(term, summariser.elements[0])
            elif term not in self._exact:
                self._adopt(term, summariser.sizes(self._other_numbers(term)))
                self._adopt(term, summariser.variants() if _is_choice(term.sort) else summariser.meanings())
        for element in summariser.elements:
            if kind == "count" or (kind in TALLIES and is_ordered(element)):
                self._adopt(term, summariser.tallies(kind, element, self._siblings(term, kind)))
            elif kind == "order" and is_ordered(element):
                self._adopt(term, summariser.orders(element))
            elif kind == "inversions" and is_ordered(element):
                self._adopt(term, summariser.progress(element))
        if kind in ("below", "above"):
            for sort in dict.fromkeys(part.sort for each in (term, *term.args) for part in parts(each)):
                self._once(self.laws.relate_tallies, sort, kind)

    def _siblings(self, term: Term, kind: str) -> list[Term]:
        """Calls on the same arguments of functions that are summarised already, as `take` is beside `drop`."""
        function = term.function
        helpers = set(called([self._library.definitions[function].body])).difference(self._library.groups[function])
        earlier = [each.function for each in self._summarisers if (self._summarise.__name__, each, kind) in self._done]
        alike = [each for each in earlier if (each.sorts, each.result) == (function.sorts, function.result)]
        return [call(each, term.args) for each in dict.fromkeys(alike) if each not in helpers and each != function][-3:]

    def _observers(self, function: Function) -> list[Function]:
        """The given functions that measure a container, and that no fold of the prover's own explains."""
        heads = [each for each in self._summarisers if each not in self._exact and each.function != function]
        unary = [each.function for each in heads if len(each.args) == 1 and is_ordered(each.sort)]
        return [each for each in unary if each in self._library.gates]

    def _other_numbers(self, term: Term) -> list[Term]:
        observers = self._observers(term.function)
        return [
            self.folds.key(call(each, [arg])) for each in observers for arg in term.args if arg.sort is each.sorts[0]
        ]

    def _compare_contents(self, term: Term, element: Sort) -> None:
        first, second = (var(name, term.args[0].sort) for name in "ab")
        same, agree = self.laws.same(first, second, element)
        claim = call(term.function, [first, second])
        both = all(self._prove(each, 1, 1500) is not None for each in (implies(claim, agree), implies(same, claim)))
        if both and (number := self._search.direct(eq(claim, same))) is not None:
            self._library.activate(number)

    def identify_sorted(self, sort: Sort) -> None:
        self._once(self.laws.identify_sorted, sort)


def _is_choice(sort: Sort) -> bool:
    return len(sort.constructors) > 1 and not is_recursive(sort)


def _is_nested(condition: Term, group: Sequence[Function]) -> bool:
    """Whether a measure in this condition of descent holds a result of the group."""
    comparisons = [part for part in subterms([condition]) if part.op == "<="]
    return not set(called(comparisons)).isdisjoint(group)
