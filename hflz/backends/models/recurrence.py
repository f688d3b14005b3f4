"""From one round of a loop that does not return to its first state, to a set of states in which it can stay."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from hflz.backends.models.evident import surviving
from hflz.certificate.models.runs import Run, one_round
from hflz.temporal.models.evaluation import assignment
from hflz.temporal.models.model import Model
from hflz.temporal.models.product import Product
from hflz.temporal.models.types import constant
from hflz_chc import terms
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, Term

_MOST_RELATED = 8
_MOST_ANCHORS = 3


def recurrent(product: Product, run: Run) -> Run | None:
    """The run with a region and rules, if the largest inductive part of some guessed facts makes one."""
    model, loop = product.model, run.loop or 0
    first = assignment(model.state, run.states[loop])
    for rules in guessed_rules(model, run):
        condition, after = one_round(product, run._replace(rules=rules))
        following = dict(zip(model.state, after, strict=True))
        guessed = [*terms.conjuncts(condition), *_comparisons(model, condition, first)]
        facts = [each for each in dict.fromkeys(guessed) if terms.substitute(each, first) is terms.TRUE]
        if (region := _region(facts, condition, following)) is not None:
            return run._replace(region=region, rules=rules)
    return None


def guessed_rules(model: Model, run: Run) -> Iterator[list[list[Term]]]:
    """Each choice stays as it is, or keeps its distance from a variable that the loop moves."""
    loop, states = run.loop or 0, run.states
    moved = [i for i, value in enumerate(states[loop]) if value != states[-1][i] and model.state[i].sort is not BOOL]
    seen = []
    for anchor in None, "own", *moved[:_MOST_ANCHORS]:
        rules = []
        for state, (number, values, _) in zip(states[loop:], run.steps[loop:], strict=False):
            _, _, choices, _, updates, _ = model.transitions[number]
            rule = []
            for (choice, type, *_), value in zip(choices, values, strict=True):
                own = [i for i in moved if updates.get(model.state[i]) is choice]
                i = own[0] if own and anchor is not None else anchor
                if isinstance(i, int) and model.state[i].sort is choice.sort and type.size is None:
                    rule.append(terms.add([model.state[i], terms.num(value - state[i], choice.sort)]))
                else:
                    rule.append(constant(value, choice.sort))
            rules.append(rule)
        if rules not in seen:
            seen.append(rules)
            yield rules


def _comparisons(model: Model, condition: Term, first: dict[Term, Term]) -> list[Term]:
    """What holds in the first state: of the loop's own atoms, of each variable, and of each difference."""
    atoms = [part for part in terms.subterms([condition]) if part.op in ("=", "<=", "<")]
    numbers = [each.term for each in model.variables if each.type.size is None]
    pairs = combinations(numbers[:_MOST_RELATED], 2)
    measured = [*model.state, *[terms.sub(left, right) for left, right in pairs if left.sort is right.sort]]
    measured += [each.args[0] for each in atoms]
    facts = [*atoms, *map(terms.not_, atoms)]
    for term, value in zip(measured, terms.substitute_all(measured, first), strict=True):
        facts += [terms.eq(term, value), *([] if term.sort is BOOL else [terms.ge(term, value), terms.le(term, value)])]
    return facts


def _region(facts: Sequence[Term], condition: Term, following: dict[Term, Term]) -> Term | None:
    solver = Solver()
    later = dict(zip(facts, terms.substitute_all(facts, following), strict=True))

    def escapes(kept: Sequence[Term], *wanted: Term) -> bool:
        return solver.satisfiable([*kept, terms.not_(terms.and_([*wanted, *[later[each] for each in kept]]))])

    facts = surviving(solver, facts, later.__getitem__)
    if escapes(facts, condition):
        return None
    # The fewer facts, the more the set says about why the run goes on.
    for fact in reversed(list(facts)):
        if not escapes(rest := [each for each in facts if each is not fact], condition):
            facts = rest
    return terms.and_(facts)
