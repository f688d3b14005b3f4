"""Detect vacuous proofs: deadlocks, dead actions, and unsatisfiable or redundant specs.

Each check is a goal, and becomes a warning only when the checker accepts its verdict.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from hflz.temporal import properties as p
from hflz.temporal.models.branching import as_ctl, linear
from hflz.temporal.models.model import STEP, Model, Transition, Variable, with_idle
from hflz.temporal.models.quantifiers import exists
from hflz.temporal.models.types import INTEGER
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_systems.language.document import Claim, Document
from hflz_systems.questions.goals import LinearGoal


class VacuityCheck(NamedTuple):
    """If the goal's verdict is `when`, the `message` is printed at the `place`."""

    question: str
    goal: LinearGoal
    when: bool
    place: str
    message: str


def vacuity_checks(document: Document, specs: Sequence[Claim], file: str) -> Iterator[VacuityCheck]:
    """`specs` are those that are asked about."""
    model = document.model
    run, never = _run(model), partial(_never, model.without_conditions())
    if document.actions and (stuck := model.transitions[model.idle].enabled) is not terms.FALSE:
        yield VacuityCheck(
            "whether there is a deadlock", never(stuck), False, file, f"deadlock: no action is enabled after {run}"
        )
    for name, place, numbers, *_ in document.actions:
        enabled = terms.or_([model.transitions[i].enabled for i in numbers])
        if enabled is not terms.TRUE:
            yield VacuityCheck(
                f"whether `{name}` can fire", never(enabled), True, place, f"the action `{name}` can never fire"
            )
    yield from blockages(document)
    for spec in specs:
        if not spec.reads_guards:
            yield from _about_spec(document, spec)


def blockages(document: Document) -> Iterator[VacuityCheck]:
    """Whether only a range keeps an action from firing."""
    run, steps = _run(document.model), document.model.without_conditions()
    for name, place, _, escapes, _ in document.actions:
        with suppress(Undecided):
            if (blocked := terms.or_([exists(*each) for each in escapes])) is not terms.FALSE:
                message = f"after {run} `{name}` would take a variable out of its range, so it is not enabled"
                yield VacuityCheck(f"whether a range blocks `{name}`", _never(steps, blocked), False, place, message)


def _run(model: Model) -> str:
    """A run that an assumption rules out is worth a warning, since the proofs pass over it."""
    return "this run" if model.assumed is p.TRUE else "this run (which need not meet the assumptions)"


def _never(steps: Model, term: terms.Term) -> LinearGoal:
    return LinearGoal(steps, p.always(p.atom(terms.not_(term))))


def _about_spec(document: Document, spec: Claim) -> Iterator[VacuityCheck]:
    """These ignore the actions and the initial conditions, or else every spec that holds would follow.

    So they make no sense for a spec that says which actions are enabled, and take no such formula as a premise.
    """
    model, name = document.model, spec.name
    hard = [each for each in document.hard if not each.reads_guards]
    assumed = p.both(*[each.formula for each in hard])
    under = " under the assumptions" if hard else ""
    negation = linear(model, as_ctl(model, p.negate(spec.formula)), exact=False)
    # Where the range of a `forall` is empty, the spec is true whatever follows.
    if negation is not None and not any(each.type.bounds for each in spec.unknowns):
        goal = _whatever_happens(model, spec, p.either(p.negate(assumed), negation))
        message = f"the spec `{name}` is unsatisfiable{under}: no behaviour at all meets it"
        yield VacuityCheck(f"whether `{name}` is satisfiable", goal, True, spec.place, message)
    others = [each for each in document.specs if each is not spec and not each.unknowns and not each.reads_guards]
    premises = [linear(model, as_ctl(model, each.formula)) or p.TRUE for each in others]
    repeated = any(each.formula is spec.formula for each in others)
    if (conclusion := p.TRUE if repeated else linear(model, as_ctl(model, spec.formula), exact=False)) is not None:
        goal = _whatever_happens(model, spec, p.either(p.negate(p.both(assumed, *premises)), conclusion))
        sources = [what for what, some in (("the other specs", others), ("the assumptions", hard)) if some]
        why = f"it follows from {' and '.join(sources)}" if sources else "every behaviour meets it"
        yield VacuityCheck(
            f"whether `{name}` is redundant", goal, True, spec.place, f"the spec `{name}` is redundant: {why}"
        )


def _whatever_happens(model: Model, spec: Claim, formula: Property) -> LinearGoal:
    """The formula, of a model in which any variable may take any value of its type at each step.

    Which action fires, and with which choices, becomes a variable like the others.
    """
    action = Variable(terms.var("#action"), INTEGER._replace(bounds=(terms.num(0), terms.num(model.idle))))
    formula = p.rewritten(
        formula, lambda each, _: p.atom(terms.substitute(each.data, {STEP: action.term})) if each.op == "atom" else None
    )
    atoms = [each.data for each in p.subformulas(formula) if each.op == "atom"]
    used = {each.name.rstrip("'") for each in terms.free_variables(*atoms)}
    # A range that depends on other values may be empty, and must not rule those values out.
    others = [*spec.unknowns, *[choice for each in model.transitions for choice in each.choices]]
    loosened = [each._replace(type=INTEGER) if each.type.bounds and not each.type.size else each for each in others]
    known = [*model.variables, action, *loosened]
    variables = [each for each in known if each.name in used or each.frozen]
    choices = {
        each.term: Variable(terms.var(f"#next {each.name}", each.term.sort), each.type)
        for each in variables
        if not each.frozen
    }
    typed = [terms.and_([each.type.admits(each.term) for each in group]) for group in (variables, choices.values())]
    anything = Transition(
        "anything",
        (),
        tuple(choices.values()),
        typed[1],
        {cell: each.term for cell, each in choices.items()},
        terms.TRUE,
    )
    return LinearGoal(Model(variables, typed[0], with_idle([anything])), formula)
