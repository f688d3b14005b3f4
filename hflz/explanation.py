"""What `--explain` prints."""

from collections.abc import Iterator, Mapping, Sequence

from hflz.backends import abstraction, pure
from hflz.certificate.checker import Checked
from hflz.certificate.refinement import Template, templates
from hflz.certificate.refutation import Event
from hflz.frontend import Goal
from hflz.logic.system import System
from hflz.passes.steps import Reduced
from hflz.syntax.printer import print_system, print_term
from hflz_chc.clauses import ClauseSet
from hflz_chc.completion import complete
from hflz_chc.evidence import Derivation, Inference, Model, instance
from hflz_chc.narration import conclusion, loop_ends, path_proof_lines
from hflz_chc.terms import TRUE, Names, Predicate, Sort, Term, apply, not_

_MOST_EVENTS = 60


def explain(goal: Goal, checked: Checked) -> Sequence[str]:
    if checked.reduced is None:
        evidence = checked.witness or checked.about_clauses
        assert evidence is not None
        return goal.explain(evidence)
    if goal.wants_explanation and checked.holds:
        # The input asks in its own language, in which a proof of the formula is no answer.
        return [goal.no_explanation]
    system, by = checked.reduced.system, checked.evidence["by"]
    if by == "pure":
        side = "formula" if checked.holds else "dual of the formula"
        return [f"The {side} has a winning strategy:", *pure.describe(system, checked.evidence["strategy"])]
    lines = list(_formula(checked.reduced))
    if checked.abstraction is not None:
        lines += abstraction.describe(system, checked.evidence, checked.abstraction)
    elif checked.clauses is None:
        lines += ["It is false along this unfolding:", *_abridged([_event(event) for event in checked.events])]
    elif isinstance(checked.about_clauses, Derivation):
        lines += ["It is false because these calls are, innermost first:"]
        lines += _abridged(_false_calls(checked.clauses, checked.about_clauses))
    elif isinstance(checked.about_clauses, Model):
        definitions = complete(checked.clauses, checked.about_clauses)
        lines += _types(system, definitions, failures=by == "chc")
    elif checked.about_clauses is not None:
        lines += ["It is valid because its Horn clauses are satisfiable."]
        lines += path_proof_lines(checked.about_clauses, _shown)
    return lines


def _formula(reduced: Reduced) -> Iterator[str]:
    steps = [step["step"] for step in reduced.steps if step["step"] != "tidy"]
    yield f"After the steps {', '.join(steps)}, the formula is:" if steps else "The formula is:"
    yield from (f"  {line}" for line in print_system(reduced.system, keep_names=True).splitlines())


def _abridged(lines: list[str]) -> list[str]:
    half = _MOST_EVENTS // 2
    if len(lines) > _MOST_EVENTS + 1:
        lines = [*lines[:half], f"... {len(lines) - _MOST_EVENTS} more ...", *lines[-half:]]
    return [f"  {line}" for line in lines or ["(no call is needed)"]]


def _call(name: str, args: Sequence[Term | None]) -> str:
    shown = ["_" if arg is None else print_term(arg) for arg in args]
    return " ".join([name, *[text if text.isalnum() or text == "_" else f"({text})" for text in shown]])


def _event(event: Event) -> str:
    value = None if event.is_call else event.values[0]
    return _call(event.name, event.values) if value is None else f"{event.name} = {print_term(value)}"


def _shown(term: Term) -> str:
    return _call(term.predicate.name, term.args) if term.op == "apply" else print_term(term)


def _false_calls(clauses: ClauseSet, derivation: Derivation) -> list[str]:
    lines = []
    for each in derivation.inferences:
        if not isinstance(each, Inference):
            lines.append(f"{_shown(loop_ends(clauses, derivation, each)[0])}, for i from 1 to {each.rounds}")
        elif clauses.clauses[each.clause].head is not None:
            lines.append(_shown(conclusion(clauses, each)))
        elif values := [f"{variable.name} = {print_term(value)}" for variable, value in each.values.items()]:
            lines.append(f"the goal, at {', '.join(values)}")
    return lines


def _types(system: System, definitions: Mapping[Predicate, Term], failures: bool) -> Iterator[str]:
    """With `failures`, a definition says where its equation may be false."""
    if not system.equations:
        yield "It is valid, and has no recursion left."
        return
    yield "It is valid with these refinement types, where o[P] is a proposition that holds whenever P does:"

    def show(template: Template, outer: list[Term], written: Sequence[str], names: Names) -> str:
        data = {
            i: names.variable(written[i] if written else "r", param)
            for i, param in enumerate(template.params)
            if isinstance(param, Sort)
        }
        scope = [*outer, *data.values()]
        parts = [
            f"{print_term(data[i])}:{str(param).lower()}"
            if isinstance(param, Sort)
            else f"({show(param, scope, (), names)})"
            for i, param in enumerate(template.params)
        ]
        refinement = instance(definitions.get(template.predicate, TRUE), apply(template.predicate, scope))
        return " -> ".join([*parts, f"o[{print_term(not_(refinement) if failures else refinement)}]"])

    for each, template in zip(system.equations, templates(system, Names(system.calls())).values(), strict=True):
        yield f"  {each.name} : {show(template, [], [param.name for param in each.params], Names())}"
