"""Implement `--explain`: first the evidence as it stands, then, if a further search succeeds, the user's view."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from hflz.backends import pure
from hflz.certificate.checker import Checked
from hflz.explanation.evidence import evidence_lines, formula_lines
from hflz.explanation.hints import Claim
from hflz.explanation.products import relabelled
from hflz.explanation.proofs import own_types, refinements_of
from hflz.explanation.refutations import event_lines, own_refutation
from hflz.frontend import Goal
from hflz.frontend.programs import ExecutableGoal, asks_termination, signatures_of
from hflz.frontend.scripts import ScriptGoal
from hflz.passes.quantifiers import existentials
from hflz.passes.steps import Reduced
from hflz.tactics.approximate import has_least
from hflz_chc.evidence import Model, Rejected, Undecided


def _termination(goal: Goal, checked: Checked, details: Sequence[str]) -> Iterator[Sequence[str]]:
    from hflz.explanation.termination import termination_stories

    return ([*story, *details] for story in termination_stories(goal, checked))


def explanations(
    goal: Goal, checked: Checked, hints: Sequence[Claim] = (), verbose: bool = False
) -> Iterator[Sequence[str]]:
    """At least one. Each replaces the one before, and the search for the next may not end."""
    stories = _stories(goal, checked, hints, verbose)
    if not (checked.reduced and isinstance(goal, ExecutableGoal) and (glossary := goal.glossary(checked.reduced.view))):
        return stories
    if checked.holds and has_least(checked.reduced.view.system):
        first = next(stories)
        stories = chain([first], _termination(goal, checked, first if verbose else []))
    return ([*glossary.lines, *relabelled(each, glossary.labels)] for each in stories)


def _stories(goal: Goal, checked: Checked, hints: Sequence[Claim], verbose: bool) -> Iterator[Sequence[str]]:
    reduced = checked.reduced
    if reduced is None:
        evidence = checked.witness or checked.about_clauses
        assert evidence is not None
        if isinstance(goal, ScriptGoal):
            yield from goal.explanations(checked.holds, evidence)
            return
        if not (checked.holds and isinstance(goal, ExecutableGoal) and goal.explains_by_types(checked.witness)):
            yield goal.explain(evidence)
            return
        yield [f"# {line}" for line in goal.explain(evidence)]
        if types := own_types(goal, checked._replace(reduced=Reduced.of(goal.views()[0])), {}, hints):
            yield types
        return
    if isinstance(goal, ScriptGoal) and checked.holds in goal.explains:
        # The input asks in its own language, in which a proof of the formula is no answer.
        yield from goal.explanations(checked.holds, None)
        return
    if checked.evidence["by"] == "pure":
        side = "formula" if checked.holds else "dual of the formula"
        lines = [f"The {side} has a winning strategy:", *pure.describe(reduced.system, checked.evidence["strategy"])]
        yield lines
        yield from _termination(goal, checked, lines if verbose else []) if asks_termination(goal) else ()
        return
    known = refinements_of(checked)
    lines = evidence_lines(checked, known, signatures_of(goal, reduced.view))
    dual = sum(step["step"] == "dual" for step in reduced.steps) % 2
    if dual:
        outcome = "refuted" if checked.holds else "proved"
        lines.insert(0, f"The dual of the formula, which is its negation, was {outcome}.")
    if asks_termination(goal):
        yield lines
        yield from _termination(goal, checked, lines if verbose else [])
        return
    # Whatever follows `valid` must be fit for a hints file, where `#` starts a comment.
    yield [f"# {line}" for line in lines] if checked.holds else lines
    details = list(formula_lines(reduced)) if verbose else []
    written = reduced.view.system
    if isinstance(checked.about_clauses, Model) and checked.about_clauses.theory:
        return  # The types of the formula as it was written would need the functions too.
    if checked.holds:
        if (types := own_types(goal, checked, {} if dual else known, hints)) is not None:
            yield [*types, *[f"# {line}" for line in details]]
    elif not written.is_modal and (not dual or not (has_least(written) or existentials(written))):
        with suppress(Undecided, Rejected):
            events = event_lines(own_refutation(checked), signatures_of(goal, reduced.view))
            yield [*lines[:dual], "The formula is false with these values, along these calls:", *events, *details]
