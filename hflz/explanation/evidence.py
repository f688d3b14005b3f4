"""The winning evidence as it stands, about the formula that the steps led to."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from hflz.backends import abstraction
from hflz.certificate.checker import Checked, Evidence
from hflz.certificate.first_order import flowchart_of
from hflz.explanation.frames import Place, origin_of
from hflz.explanation.printing import print_call, print_type
from hflz.explanation.refutations import abridged, event_lines
from hflz.frontend.signatures import Data, Function, Signature, plain_signatures
from hflz.logic.system import System
from hflz.passes.rank import data
from hflz.passes.steps import Reduced
from hflz.syntax.printer import print_system, print_term
from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import Derivation, Inference, Model, Theory
from hflz_chc.models.narration import conclusion, loop_ends, path_proof_lines
from hflz_chc.termination.narration import Narration
from hflz_chc.terms import TRUE, Term


def formula_lines(reduced: Reduced) -> Iterator[str]:
    steps = [step["step"] for step in reduced.steps if step["step"] != "tidy"]
    yield f"After the steps {', '.join(steps)}, the formula is:" if steps else "The formula is:"
    yield from (f"  {line}" for line in print_system(reduced.system, keep_names=True).splitlines())


def evidence_lines(checked: Checked, refinements: Mapping[Place, Term], written: Sequence[Signature]) -> list[str]:
    assert checked.reduced is not None
    system, lines = checked.reduced.system, list(formula_lines(checked.reduced))
    if checked.abstraction is not None:
        lines += abstraction.describe(system, checked.evidence, checked.abstraction)
    elif checked.evidence["by"] == "cases":
        lines += _case_lines(system, checked.evidence["cases"])
    elif checked.evidence["by"] == "flowchart":
        lines += _flowchart_lines(system, checked.evidence["flowchart"])
    elif checked.evidence["by"] == "diagram":
        diagram = checked.evidence["diagram"]
        lines += [f"It is valid, since a diagram of {len(diagram['nodes'])} sets of calls covers every unfolding."]
        lines += ["None leads to a false condition, or stays in a μ for ever."]
    elif checked.evidence["by"] == "states":
        size = checked.evidence["positions"]
        lines += [f"It is valid, since a strategy wins the game on its calls, in {size} positions."]
    elif checked.clauses is None:
        lines += ["It is false along this unfolding:", *event_lines(checked.events, plain_signatures(system))]
    elif isinstance(checked.about_clauses, Derivation):
        lines += ["It is false because these calls are, innermost first:"]
        lines += abridged(_false_calls(checked.clauses, checked.about_clauses))
    elif isinstance(checked.about_clauses, Model) and not system.equations:
        lines += ["It is valid, and has no recursion left."]
    elif isinstance(checked.about_clauses, Model):
        lines += ["It is valid with these refinement types, where o[P] is a proposition that holds whenever P does:"]
        labels = {each.equation: each.label for each in written}
        for each in plain_signatures(system):
            origin = labels.get(origin_of(each.equation, labels), each.label)
            lines.append(
                f"  {print_type(each, refinements)}" + (f"    (from {origin})" if origin != each.label else "")
            )
        lines += _theory_lines(checked.about_clauses.theory) if checked.about_clauses.theory else []
    elif checked.about_clauses is not None:
        lines += ["It is valid because its Horn clauses are satisfiable."]
        lines += path_proof_lines(checked.about_clauses, _shown)
    return lines


def flowchart_narration(
    system: System, evidence: Evidence, show: Callable[[Term], str] = print_term, label: Callable[[str], str] = str
) -> Narration:
    variables = {each.name: data(each.params) for each in system.equations}
    return Narration(flowchart_of(system), evidence, variables, show, label)


def _flowchart_lines(system: System, evidence: Evidence) -> list[str]:
    narration = flowchart_narration(system, evidence)
    heading = (
        "It is false along these calls:" if "recurrence" in evidence else "It is valid, as its calls come to an end:"
    )
    return [heading, *abridged([*narration.lines(), *narration.invariants()])]


def _case_lines(system: System, written: Sequence[Evidence]) -> list[str]:
    from hflz.certificate.cases import Quantifiers, read_case, sentence

    quantifiers, lines = Quantifiers(sentence(system)), []
    for quantifier, condition, example in [read_case(quantifiers, each) for each in written]:
        binder = "∃" if quantifier.op == "exists" else "∀"
        claim = "holds" if (binder == "∀") == (example is None) else "fails"
        line = f"{binder}{' '.join(each.name for each in quantifier.data)} {claim}"
        if condition is not TRUE:
            line += f" where {print_term(condition)}"
        if example is not None:
            values = [f"{x.name} = {print_term(value)}" for x, value in zip(quantifier.data, example, strict=True)]
            line += f", as {', '.join(values)} shows"
        lines.append(line)
    return ["Its quantifiers are decided by these cases:", *abridged(lines)] if lines else ["It has no quantifier."]


def _shown(term: Term) -> str:
    if term.op != "apply":
        return print_term(term)
    name = term.predicate.name
    return print_call(Signature(name, name, Function("", [Data("", arg.sort) for arg in term.args])), term.args)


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


def _theory_lines(theory: Theory) -> list[str]:
    definitions = [*theory.functions.values(), *theory.proof.definitions]
    lines = ["They call these functions:", *[f"  {print_term(d.head)} = {print_term(d.body)}" for d in definitions]]
    if lemmas := [each.formula for each in theory.proof.lemmas if each.hypotheses]:
        lines += ["These lemmas hold by induction:", *[f"  {print_term(each)}" for each in lemmas]]
    return [line for each in lines for line in each.splitlines()]
