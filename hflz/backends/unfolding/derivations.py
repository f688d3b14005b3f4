"""Turn a derivation of the clause engines into a refuting run.

The clauses come from a simplified formula. So each ∀ first gets a marker, an uninterpreted guard on its variable, which
steps and translations carry along like any other guard. The markers of a derivation then tell which values each ∀
takes, and a concrete run tries them out.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hflz.backends.backend import Refutation
from hflz.backends.clausal import typable_shape
from hflz.backends.unfolding.runs import follow
from hflz.certificate.first_order import first_order_clauses, is_first_order
from hflz.certificate.refinement import templates, typing_clauses
from hflz.frontend import View
from hflz.logic import formulas as f
from hflz.logic.system import System
from hflz.passes.bound import relax
from hflz.passes.steps import Reduced
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.clauses import ClauseSet
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import ROUND, Derivation, Inference, Undecided
from hflz_chc.terms import BOOL, INT, Names, Predicate, Term

_MOST_ROUNDS = 20_000


class _Marked(NamedTuple):
    """Clauses from which the markers were taken out, and the markers that each had."""

    clauses: ClauseSet
    markers: Sequence[Sequence[Term]]


class _Choice(NamedTuple):
    """A marker with its value, in a clause whose body starts with the `call`."""

    marker: Term
    call: Term | None


def refute(system: System, seed: int) -> Refutation:
    """Acceleration goes first, since it finds the deepest derivations, and soon gives up if it does not apply."""
    # Clauses cannot say μ, and a finite refutation is the same for μ and ν.
    search = _Search(relax(system), seed)
    reduced = specialised(simplify(Reduced.of(View("formula", search.marked, proves=True, refutes=True))))
    shaped = typable_shape(reduced).system
    with suppress(Undecided):
        if is_first_order(reduced.system):
            return search.by_failures(reduced.system)
        # Without the caller's context, a function that calls itself once has linear clauses.
        return search.by_typing(shaped, "accelerate", summaries=True)
    return search.by_typing(shaped, "spacer")


def follow_typing(system: System, clauses: ClauseSet, derivation: Derivation, seed: int) -> Refutation:
    """For a `derivation` which shows that the typing `clauses` of the system have no model."""
    search = _Search(system, seed)
    return search.by_typing(search.marked, "spacer-global", known={clauses: derivation})


class _Search:
    def __init__(self, system: System, seed: int) -> None:
        self._system, self._seed = system, seed
        self._quantifiers: dict[Predicate, f.Quantifier] = {}
        self._with_markers: dict[f.Formula, f.Formula] = {}
        self.marked = system.map_bodies(self._mark)

    def by_failures(self, system: System) -> Refutation:
        """These clauses say where a call fails, so their derivation runs from the failure back to the goal."""
        marked = _unmark(first_order_clauses(system))
        derivation = self._derivation(marked.clauses, "accelerate")
        return self._follow([each for step in [*_choices(marked, derivation)][::-1] for each in step], derivation)

    def by_typing(
        self, system: System, engine: str, summaries: bool = False, known: Mapping[ClauseSet, Derivation] = {}
    ) -> Refutation:
        """A body in an equation starts with the call that is checked. All clauses for one call repeat its choices."""
        marked = _unmark(typing_clauses(system, summaries))
        derivation = known.get(marked.clauses) or self._derivation(marked.clauses, engine)
        types = templates(system, Names(each.name for each in system.equations))
        equations = {each.predicate for each in types.values()}
        choices = [
            each if each.call is not None and each.call.predicate in equations else _Choice(each.marker, None)
            for step in _choices(marked, derivation)
            for each in step
        ]
        return self._follow(list(dict.fromkeys(choices)), derivation)

    def _mark(self, formula: f.Formula) -> f.Formula:
        new = self._with_markers
        for part in f.subformulas(formula):
            if part in new:
                continue
            if isinstance(part, f.Quantifier) and part.universal and part.variable.sort in (INT, BOOL):
                marker = Predicate(f"chosen!{len(self._quantifiers)}", (part.variable.sort,))
                self._quantifiers[marker] = part
                new[part] = f.forall([part.variable], f.guarded(terms.apply(marker, [part.variable]), new[part.body]))
            else:
                new[part] = f.with_parts(part, [new[inner] for inner in f.parts(part)])
        return new[formula]

    def _derivation(self, clauses: ClauseSet, engine: str) -> Derivation:
        evidence = solving.solve(clauses, engine, Session(self._seed))
        if not isinstance(evidence, Derivation):
            raise Undecided("the clauses have a model, so there is no derivation to follow")
        return evidence

    def _follow(self, choices: Sequence[_Choice], derivation: Derivation) -> Refutation:
        values: dict[f.Quantifier, list[int]] = {}
        for marker, _ in choices:
            if marker.args[0].op == "const":
                values.setdefault(self._quantifiers[marker.predicate], []).append(marker.args[0].data)
        return follow(self._system, values, _length(derivation), self._seed)


def _unmark(clauses: ClauseSet) -> _Marked:
    markers = [[x for x in terms.subterms([each.constraint]) if x.op == "apply"] for each in clauses.clauses]
    plain = [
        each._replace(constraint=terms.rewrite(each.constraint, lambda x: terms.TRUE if x.op == "apply" else x))
        for each in clauses.clauses
    ]
    return _Marked(clauses._replace(clauses=tuple(plain)), markers)


def _choices(marked: _Marked, derivation: Derivation) -> Iterator[list[_Choice]]:
    """Those of each inference. The rounds of a loop are spelled out only where they make a choice."""

    def of(inference: Inference, values: Mapping[Term, Term]) -> list[_Choice]:
        body = marked.clauses.clauses[inference.clause].body
        call = terms.substitute(body[0], values) if body else None
        return [_Choice(each, call) for each in terms.substitute_all(marked.markers[inference.clause], values)]

    for each in derivation.inferences:
        if isinstance(each, Inference):
            yield of(each, each.values)
            continue
        choosing = [inference for inference in each.body if marked.markers[inference.clause]]
        for number in range(min(each.rounds, _MOST_ROUNDS)):
            for inference in choosing:
                ground = terms.substitute_all(list(inference.values.values()), {ROUND: terms.num(number)})
                yield of(inference, dict(zip(inference.values, ground, strict=True)))


def _length(derivation: Derivation) -> int:
    """As a tree, with every round of its loops."""
    sizes: list[int] = []
    for each in derivation.inferences:
        if isinstance(each, Inference):
            sizes.append(1 + sum(sizes[premise] for premise in each.premises))
        else:
            sizes.append(sizes[each.premise] + each.rounds * len(each.body))
    return sizes[-1]
