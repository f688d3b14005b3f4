"""Counterexamples as values and calls."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hflz.backends.catalog import named
from hflz.certificate.checker import Checked
from hflz.certificate.refutation import Event, check_refutation
from hflz.explanation.printing import print_call
from hflz.frontend.signatures import Signature
from hflz.logic import formulas as f
from hflz.logic.system import System
from hflz.syntax.printer import print_term
from hflz_chc import terms
from hflz_chc.evidence import Derivation, Inference, Undecided
from hflz_chc.terms import Term

_MOST_EVENTS = 60


def abridged(lines: list[str]) -> list[str]:
    half = _MOST_EVENTS // 2
    if len(lines) > _MOST_EVENTS + 1:
        lines = [*lines[:half], f"... {len(lines) - _MOST_EVENTS} more ...", *lines[-half:]]
    return [f"  {line}" for line in lines or ["(no call is needed)"]]


def event_lines(events: Sequence[Event], signatures: Sequence[Signature]) -> list[str]:
    """Calls of equations without a signature are left out."""
    known = {each.equation: each for each in signatures}
    shown = [each for each in events if not each.is_call or each.name in known]

    def line(event: Event) -> str:
        if event.is_call:
            return print_call(known[event.name], event.values)
        return "".join(f"{event.name} = {print_term(value)}" for value in event.values if value is not None)

    # There may be millions, of which `abridged` keeps only the ends.
    middle = range(_MOST_EVENTS, len(shown) - _MOST_EVENTS)
    return abridged(["" if i in middle else line(each) for i, each in enumerate(shown)])


def own_refutation(checked: Checked) -> Sequence[Event]:
    """A checked refutation of the formula as it was written. The search may not end. Raises `Undecided`."""
    assert checked.reduced is not None
    written = checked.reduced.view.system
    if checked.events and all(step["step"] == "tidy" for step in checked.reduced.steps):
        return checked.events
    refute = named("unfolding").refute
    assert refute is not None
    try:
        guided = _pinned(written, list(_chosen(checked)))
        return check_refutation(guided, refute(guided, 0).moves)
    except Undecided:
        return check_refutation(written, refute(written, 0).moves)


def _chosen(checked: Checked) -> Iterator[tuple[str, Term]]:
    for event in checked.events:
        yield from ((event.name, value) for value in event.values if value is not None and not event.is_call)
    if isinstance(checked.about_clauses, Derivation):
        last = checked.about_clauses.inferences[-1]
        yield from ((each.name, value) for each, value in last.values.items()) if isinstance(last, Inference) else ()


def _pinned(system: System, chosen: Sequence[tuple[str, Term]]) -> System:
    """A weaker formula, in which each ∀ whose name identifies it takes only the value that is known to refute."""
    binders = Counter(part.variable.name for part in system.subformulas() if isinstance(part, f.Quantifier))
    times = Counter(name for name, _ in chosen)
    values = {terms.var(name, value.sort): value for name, value in chosen if times[name] == binders[name] == 1}

    def pin(formula: f.Formula) -> f.Formula:
        parts = [pin(part) for part in f.parts(formula)]
        if isinstance(formula, f.Quantifier) and formula.universal and formula.variable in values:
            parts = [f.guarded(terms.eq(formula.variable, values[formula.variable]), parts[0])]
        return f.with_parts(formula, parts)

    return system.map_bodies(pin)
