"""Turns a stuck goal into candidate lemmas: fertilisation, dropping premises, and variables for common subterms."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from hflz_chc.induction.proving.patterns import Binding, calls_in, occurs, orientations, replace
from hflz_chc.support.subsets import thinned
from hflz_chc.terms import BOOL, Names, Term, and_, eq, free_variables, not_, or_, subterms

Test = Callable[[Term], bool]
_Facts = list[Term]
"""They are contradictory. The last one denies the conclusion."""

_MOST_TRIES = 6


def denial(facts: Sequence[Term]) -> Term:
    return or_([not_(each) for each in facts])


def generalisations(facts: Sequence[Term], is_plausible: Test | None) -> Iterator[tuple[Term, Binding]]:
    """Formulas, each with values for its new variables at which it refutes the facts. The boldest come first."""
    if is_plausible is None:
        for variant in _fertilised(list(facts)):
            yield _abstracted(variant, lambda _: True, only_common=True)
        return
    modest = []
    for variant in _fertilised(list(facts)):
        if not is_plausible(denial(variant)):
            continue
        needed = _needed(variant, is_plausible)
        for start in _peeled(needed, is_plausible), needed:
            yield _abstracted(start, is_plausible)
        modest.append(needed)
    for each in modest:
        yield _abstracted(each, is_plausible, only_common=True)
    for each in modest:
        yield denial(each), {}


def _fertilised(facts: _Facts) -> list[_Facts]:
    """With each equation used in one direction or the other and then dropped, and at last as they are."""
    variants: list[_Facts] = []
    for choice, one_side in (0, True), (-1, True), (0, False), (-1, False):
        current = list(facts)
        for equation in [each for each in facts[:-1] if each.op == "=" and each in current][::-1]:
            if equation not in current:
                continue
            rest = [each for each in current if each is not equation]
            options = [pair for pair in orientations(equation) if pair[0].args and occurs(pair[0], rest[-1])]
            if options:
                options.sort(key=lambda pair: pair[1].size - pair[0].size)
                current = _replaced(rest, *options[choice], one_side)
        if current not in variants:
            variants.append(current)
    return variants if facts in variants else [*variants, facts]


def _replaced(facts: _Facts, old: Term, new: Term, one_side: bool) -> _Facts:
    conclusion = not_(facts[-1])
    if one_side and conclusion.op == "=" and conclusion.args[0].sort.group:
        first, second = sorted(conclusion.args, key=lambda side: (occurs(old, side), not occurs(new, side)))
        return [*facts[:-1], not_(eq(first, replace([second], {old: new})[0]))]
    return replace(facts, {old: new})


def _needed(facts: _Facts, is_plausible: Test) -> _Facts:
    if len(facts) > 1 and is_plausible(denial(facts[-1:])):
        return facts[-1:]
    order = [*sorted(facts[:-1], key=lambda each: -each.size), *facts[-1:]]
    return thinned(facts, lambda rest: bool(rest) and is_plausible(denial(rest)), order)


def _peeled(facts: _Facts, is_plausible: Test) -> _Facts:
    """To show `f(a) = f(b)`, show `a = b`."""
    conclusion = not_(facts[-1])
    if conclusion.op == "=":
        left, right = conclusion.args
        if left.op == right.op == "call" and left.data == right.data:
            inner = [*facts[:-1], not_(and_([eq(a, b) for a, b in zip(left.args, right.args, strict=True)]))]
            if is_plausible(denial(inner)):
                return _peeled(inner, is_plausible)
    return facts


def _abstracted(facts: _Facts, is_plausible: Test, only_common: bool = False) -> tuple[Term, Binding]:
    names = Names(each.name for each in free_variables(*facts))
    values: Binding = {}
    refused: set[Term] = set()
    while len(refused) < _MOST_TRIES:
        options = [each for each in _subterms_to_hide(facts, only_common) if each not in refused]
        if not options:
            break
        variable = names.variable("g", options[0].sort)
        general = replace(facts, {options[0]: variable})
        if calls_in(general) and is_plausible(denial(general)):
            facts, values[variable] = general, replace([options[0]], values)[0]
        else:
            refused.add(options[0])
    return denial(_needed(facts, is_plausible) if values and not only_common else facts), values


def _subterms_to_hide(facts: _Facts, only_common: bool) -> list[Term]:
    """Those that occur in several places come first, the largest among them first."""
    parts = subterms(facts)
    parents = Counter(arg for part in parts for arg in part.args)
    inside = {arg for part in parts if part.op in ("call", "construct") for arg in part.args}
    options = [each for each in parts if each in inside and each.op not in ("var", "const") and each.sort is not BOOL]
    common = [each for each in options if parents[each] > 1 and each.args]
    single = [] if only_common else [each for each in options if parents[each] == 1 and each.op == "call"]
    return sorted(common, key=lambda each: (each.op != "call", -each.size)) + sorted(
        single, key=lambda each: -each.size
    )
