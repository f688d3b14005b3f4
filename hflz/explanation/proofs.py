"""Turn any proof of validity into refinement types for the equations that the user wrote."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from hflz.certificate.checker import Checked, check
from hflz.explanation.frames import Place, frame_of, origin_of, predicates_of
from hflz.explanation.hints import Claim
from hflz.explanation.inference import Typing, thorough, typable_forms, typing_evidence
from hflz.explanation.printing import named, positional, print_type
from hflz.explanation.simplification import in_context, pushed, simplified, weakened
from hflz.frontend import Goal
from hflz.frontend.programs import signatures_of
from hflz.frontend.signatures import Signature, plain_shape, plain_signatures
from hflz.logic.formulas import type_of
from hflz.logic.system import Equation, System
from hflz.passes.steps import Reduced
from hflz.tactics.precision import with_ghosts
from hflz_chc import certificate, terms
from hflz_chc.evidence import Model, Rejected, Undecided
from hflz_chc.models.completion import complete
from hflz_chc.terms import QUANTIFIERS, TRUE, Term


def refinements_of(checked: Checked) -> dict[Place, Term]:
    """What the proof says of the equations of its own formula, if it is a typing."""
    if checked.reduced is None or checked.clauses is None or not isinstance(checked.about_clauses, Model):
        return {}
    model, predicates = complete(checked.clauses, checked.about_clauses), predicates_of(checked.reduced.system)
    with suppress(Rejected, Undecided):
        shorter = {predicate: simplified(body) for predicate, body in model.items()}
        certificate.check(checked.clauses, Model(shorter))
        model = shorter
    # The predicates of first-order clauses say where an equation may be false.
    failures = checked.evidence["by"] == "chc"
    found = {place: model[each] for place, each in predicates.items() if each in model}
    return {place: pushed(body, failures) for place, body in found.items()}


def own_types(goal: Goal, checked: Checked, known: Mapping[Place, Term], hints: Sequence[Claim]) -> list[str] | None:
    """`known` is what `refinements_of` gives. `None` if the formula as it was written gets no typing."""
    assert checked.reduced is not None
    start = Reduced.of(checked.reduced.view)
    hints = [hint for hint in hints if hint.view == start.view.name]
    for form in _forms(start, hints, {step["step"] for step in checked.reduced.steps}):
        with suppress(Undecided, Rejected):
            if form == checked.reduced and known and checked.evidence["by"] != "chc":
                return _lines(goal, checked)
            fitting = () if any(step["step"] == "ghosts" for step in form.steps) else hints
            typing = Typing(form, [*fitting, *_seeds(checked.reduced.system, known, form.system)])
            typing.audit()
            return _lines(goal, check(goal, typing.prove(thorough)))
    return None


def _forms(start: Reduced, hints: Sequence[Claim], taken: set[str]) -> Iterator[Reduced]:
    """Ever more precise, but all with the parameters that the user wrote. `taken` has the steps of the proof."""
    base = start
    for form in typable_forms(start, {hint.place[0] for hint in hints}):
        yield form
        base = base if any(step["step"] == "copy" for step in form.steps) else form
    if taken & {"ghosts", "specialise", "defunctionalise"}:
        with suppress(Undecided, Rejected):
            yield with_ghosts(base, base.system.calls(), continuations=False)


def _seeds(proved: System, known: Mapping[Place, Term], written: System) -> Iterator[Claim]:
    """The steps keep the names of equations and parameters, so refinements are carried over by name, as guesses."""
    targets = {each.equation: each for each in plain_signatures(written)}
    for signature in plain_signatures(proved):
        if signature.equation not in targets:
            continue
        frames = list(frame_of(targets[signature.equation]).walk())
        for source in frame_of(signature).walk():
            for conjunct in terms.conjuncts(named(known.get(source.place, TRUE), source.scope)):
                for frame in frames:
                    alike = len(frame.place[1]) == len(source.place[1])
                    if alike and set(terms.free_variables(conjunct)) <= set(frame.scope):
                        renaming = dict(zip(frame.scope, positional(frame.scope), strict=True))
                        yield Claim(frame.place, terms.substitute(conjunct, renaming), guess=True)


def _lines(goal: Goal, checked: Checked) -> list[str]:
    reduced, clauses = checked.reduced, checked.clauses
    assert reduced is not None and clauses is not None and isinstance(checked.about_clauses, Model)
    predicates, by = predicates_of(reduced.system), checked.evidence["by"]
    model = complete(clauses, checked.about_clauses)
    weaker = weakened(clauses, model)
    for candidate in in_context(predicates, weaker), weaker, in_context(predicates, model), model:
        with suppress(Rejected, Undecided):
            check(goal, typing_evidence(reduced, "refinement" if by == "summaries" else by, candidate))
            model = candidate
            break
    else:
        raise Undecided("the checker did not confirm the completed typing")
    refinements = {place: model.get(each, TRUE) for place, each in predicates.items()}
    if any(part.op in QUANTIFIERS for part in terms.subterms(refinements.values())):
        raise Undecided("a refinement has a quantifier")
    lines = _listing(signatures_of(goal, reduced.view), reduced, refinements)
    return (
        [f"view {reduced.view.name}", *lines]
        if goal.views()[1:2] or reduced.view.name != goal.views()[0].name
        else lines
    )


def _listing(signatures: Sequence[Signature], reduced: Reduced, refinements: Mapping[Place, Term]) -> list[str]:
    """A type that holds for one use only, or needs ghosts, is no hint, so it is printed as a comment."""
    written = {each.name: each for each in reduced.view.system.equations}
    versions: dict[str, list[Equation]] = {}
    for each in reduced.system.equations:
        versions.setdefault(origin_of(each.name, written), []).append(each)
    lines = []
    for signature in signatures:
        own, types = written[signature.equation], {}
        for each in versions.get(own.name, ()):
            ghosts = [plain_shape(p.name, type_of(p)) for p in each.params[: len(each.params) - len(own.params)]]
            version = signature._replace(equation=each.name, captured=[*ghosts, *signature.captured])
            types[print_type(version, refinements, len(ghosts))] = "with ghost parameters" if ghosts else ""
        for text, remark in types.items():
            remark = "for one of its uses" if len(types) > 1 else remark
            lines.append(f"# {text}    ({remark})" if remark else f"  {text}")
    if not lines:
        lines = ["# The proof needs no refinement types."]
    elif signatures[0].shape.result is None:
        lines.insert(0, "# Refinement types, where o[P] is a proposition that holds whenever P does:")
    else:
        lines.insert(0, "# Refinement types:")
    inlined = {name for step in reduced.steps if step["step"] == "inline" for name in step["names"]}
    if labels := [each.label for each in signatures if each.equation in inlined]:
        lines.append(f"# Checked at each use, with no type of their own: {', '.join(labels)}")
    return lines
