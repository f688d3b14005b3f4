"""Turn a lemma into a rewrite rule, or into triggers that select its instances."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hflz_chc.induction.proving.patterns import calls_in, occurs, orientations
from hflz_chc.terms import FALSE, INT, TRUE, Function, Term, conjuncts, free_variables, not_, or_, subterms

Precedence = Callable[[Function], tuple[int, ...]]


class Rule(NamedTuple):
    fact: int
    variables: frozenset[Term]
    left: Term
    right: Term
    conditions: tuple[Term, ...]


class Trigger(NamedTuple):
    """The `formula`, which is a part of the fact, is instantiated where all the `patterns` match."""

    fact: int
    variables: tuple[Term, ...]
    formula: Term
    patterns: tuple[Term, ...]
    rewrites: bool = False
    """If so, rewriting has already used every instance that matches without the help of equations."""


def clauses(formula: Term) -> Iterator[tuple[list[Term], Term]]:
    """Premises and a conclusion, for each conjunct of the formula's last alternative."""
    *premises, denied = conjuncts(not_(formula)) or [TRUE]
    parts = conjuncts(not_(denied))
    if len(parts) == 1:
        yield premises, parts[0]
        return
    for part in parts:
        for inner, conclusion in clauses(part):
            yield [*premises, *inner], conclusion


def clause(premises: Sequence[Term], conclusion: Term) -> Term:
    return or_([*map(not_, premises), conclusion])


def uses(fact: int, formula: Term, precedence: Precedence) -> Iterator[Rule | Trigger]:
    for premises, conclusion in clauses(formula):
        whole = clause(premises, conclusion)
        variables = tuple(free_variables(whole))
        oriented = _oriented(conclusion, premises, set(variables), precedence)
        if oriented:
            yield Rule(fact, frozenset(variables), *oriented, tuple(premises))
        if oriented and not premises:
            for inner in [arg for arg in oriented[0].args if arg.op == "call"][:1]:
                is_observed = not oriented[0].sort.group
                yield Trigger(fact, variables, whole, (inner if is_observed else oriented[0],), rewrites=True)
        else:
            yield from (Trigger(fact, variables, whole, each) for each in _patterns(whole, conclusion))


def _oriented(
    conclusion: Term, premises: Sequence[Term], variables: set[Term], precedence: Precedence
) -> tuple[Term, Term] | None:
    if conclusion.op == "=":
        options = orientations(conclusion)
    else:
        options = [(conclusion.args[0], FALSE) if conclusion.op == "not" else (conclusion, TRUE)]
    for left, right in options:
        covers = left.op == "call" and variables == set(free_variables(left))
        if covers and _above(left, right, precedence) and not any(occurs(left, each) for each in premises):
            return left, right
    return None


def _above(left: Term, right: Term, precedence: Precedence) -> bool:
    """The lexicographic path order, with every function above all that is built in."""
    if left is right or not (left.args or left.op == "call"):
        return False
    if right.op == "var":
        return occurs(right, left)
    if any(arg is right or _above(arg, right, precedence) for arg in left.args):
        return True
    if left.op == right.op and left.data == right.data:
        differing = [(a, b) for a, b in zip(left.args, right.args, strict=False) if a is not b]
        leads = bool(differing) and _above(*differing[0], precedence)
    elif left.op == "call":
        leads = right.op != "call" or precedence(left.function) > precedence(right.function)
        # A fold of a given function's result is above every fold.
        leads = leads or precedence(right.function)[0] < max(precedence(each.function)[0] for each in calls_in([left]))
    else:
        leads = not right.args and right.op != "call"
    return leads and all(_above(left, arg, precedence) for arg in right.args)


def _patterns(formula: Term, conclusion: Term) -> list[tuple[Term, ...]]:
    """The smallest calls that hold every variable. Without one, several calls that hold as many as possible."""
    held = {each: set(free_variables(each)) for each in calls_in([formula])}
    held |= {each: set(free_variables(each)) for each in subterms([formula]) if each.op == "select" and not held}
    variables = {variable for each in held.values() for variable in each}
    covering = [each for each in held if held[each] == variables]
    smallest = [each for each in covering if not any(other is not each and occurs(other, each) for other in covering)]
    # A pattern that matches a larger call of the lemma itself would feed on its own instances.
    calm = [each for each in smallest if not any(other.data == each.data and other.size > each.size for other in held)]
    if covering:
        return [(each,) for each in (calm or [max(covering, key=lambda each: each.size)])[:3]]
    chosen: list[Term] = []
    while variables:
        best = max(held, key=lambda each: (len(held[each] & variables), occurs(each, conclusion), -each.size))
        chosen.append(best)
        variables = variables - held[best]
    # A single number that is left over may be any of those at hand.
    loose = {each for term in chosen[1:] for each in held[term] - held[chosen[0]]}
    return [(chosen[0],)] if [each.sort for each in loose] == [INT] else [tuple(chosen)]
