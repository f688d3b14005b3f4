"""Collect the proposed laws. A guess joins them once it is tested, generalised and new."""

from collections.abc import Iterator

from hflz_chc.induction.discovery.samples import Samples
from hflz_chc.induction.proving.patterns import Binding, match
from hflz_chc.terms import (
    BOOL,
    FALSE,
    TRUE,
    Term,
    free_variables,
    from_linear,
    linear,
    rebuild,
    rewrite,
    substitute,
    subterms,
)

_TESTS = 120
_TESTS_WITH_PREMISES = 300
_MOST_REWRITTEN = 25


def sides(law: Term) -> tuple[Term, Term] | None:
    """Those of an equation. A predicate equals true."""
    if law.op == "not" and law.args[0].op == "call":
        return law.args[0], FALSE
    if law.op == "=" and law.args[0].op == "+":
        coefficients, constant = linear((1, law.args[0]), (-1, law.args[1]))
        first = max(coefficients, key=lambda each: each.size)
        if abs(factor := coefficients.pop(first)) != 1:
            return None
        others = {each: -factor * value for each, value in coefficients.items()}
        return first, from_linear(others, -factor * constant, first.sort)
    if law.op == "=":
        return law.args[0], law.args[1]
    return (law, TRUE) if law.op == "call" else None


class Laws:
    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self._seen: set[Term] = set()
        self._rules: dict[object, list[tuple[Term, Term, set[Term]]]] = {}
        """Each equation in both directions, with the variables on its left, by the function there."""

    def note(self, law: Term) -> None:
        self._seen.add(self._samples.renamed(law))
        if both := sides(law):
            for left, right in both, both[::-1]:
                variables = set(free_variables(left))
                if left.op in ("call", "construct") and variables.issuperset(free_variables(right)):
                    self._rules.setdefault(left.data, []).append((left, right, variables))

    def rewritten(self, term: Term) -> Iterator[Term]:
        """What one of the equations makes of the whole term."""
        for left, right, variables in self._rules.get(term.data, ()) if term.op in ("call", "construct") else ():
            values: Binding = {}
            if match(left, term, variables, values):
                yield substitute(right, values)

    def follows(self, law: Term) -> bool:
        """Whether a few steps of rewriting join the sides of an equation."""
        both = sides(law)
        return both is not None and not self._variants(both[0]).isdisjoint(self._variants(both[1]))

    def _variants(self, term: Term) -> set[Term]:
        queue = [term]
        for each in queue:
            queue += [new for new in dict.fromkeys(self._steps(each)) if new not in queue and new.size <= term.size + 2]
            if len(queue) > _MOST_REWRITTEN:
                break
        return set(queue)

    def _steps(self, term: Term) -> Iterator[Term]:
        yield from self.rewritten(term)
        for position, arg in enumerate(term.args):
            for new in self._steps(arg):
                yield rebuild(term, [*term.args[:position], new, *term.args[position + 1 :]])

    def is_plausible(self, guess: Term) -> bool:
        tests = _TESTS_WITH_PREMISES if BOOL in [each.sort for each in guess.args] else _TESTS
        return self._samples.tester.is_plausible(guess, tests)

    def added(self, guess: Term) -> Term | None:
        """The law to propose for a plausible guess, unless that is known."""
        if guess.op == "const" or self._is_known(guess):
            return None
        law = self._samples.renamed(self._generalised(guess))
        is_new = not self._is_known(law)
        self._seen.add(self._samples.renamed(guess))
        if not is_new:
            return None
        self.note(law)
        return law

    def _is_known(self, law: Term) -> bool:
        if both := sides(law):
            return self._samples.renamed(law) in self._seen or any(
                right in self.rewritten(left) for left, right in (both, both[::-1])
            )
        return self._samples.renamed(law) in self._seen

    def _generalised(self, law: Term) -> Term:
        """With a variable for each repeated part that the tests allow."""
        parts = subterms([law])
        uses = [arg for part in parts for arg in part.args]
        for part in reversed(parts):
            if part.op in ("call", "construct") and uses.count(part) > 1:
                wider = replaced(law, part, self._samples.fresh(part.sort, free_variables(law)))
                if wider is not law and self.is_plausible(wider):
                    return self._generalised(wider)
        return law


def replaced(term: Term, old: Term, new: Term) -> Term:
    return rewrite(term, lambda part: new if part is old else part)
