"""From one round of a loop that does not return to its first state, to a set of states in which it can stay."""

from collections.abc import Iterator

from hflz.certificate.models.runs import Run, one_round
from hflz.temporal.models.evaluation import assignment
from hflz.temporal.models.model import Model
from hflz.temporal.models.product import Product
from hflz_chc import terms
from hflz_chc.smt.solver import Solver
from hflz_chc.termination.orbits import recurrent_set
from hflz_chc.terms import BOOL, Term

_MOST_ANCHORS = 3


def recurrent(product: Product, run: Run) -> Run | None:
    """The run with a region and rules, if some guessed rules have one."""
    model, loop = product.model, run.loop or 0
    first = assignment(model.state, run.states[loop])
    numbers = [each.term for each in model.variables if each.type.size is None]
    for rules in guessed_rules(model, run):
        condition, after = one_round(product, run._replace(rules=rules))
        following = dict(zip(model.state, after, strict=True))
        if (region := recurrent_set(Solver(), first, condition, following, numbers)) is not None:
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
                    rule.append(terms.constant(value, choice.sort))
            rules.append(rule)
        if rules not in seen:
            seen.append(rules)
            yield rules
