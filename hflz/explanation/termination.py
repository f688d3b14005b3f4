"""Explain why a program terminates, or why it does not, in the names of its functions and their parameters.

The lines are about the formula that the simplifying steps led to. Those steps keep the names of parameters.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from hflz.backends.clausal import typable_shape
from hflz.certificate.checker import Checked, check
from hflz.explanation.evidence import flowchart_narration
from hflz.explanation.frames import origin_of
from hflz.explanation.inference import Typing, bounded
from hflz.explanation.printing import named, print_condition
from hflz.explanation.proofs import refinements_of
from hflz.frontend import Goal
from hflz.frontend.programs import signatures_of
from hflz.logic import formulas as f
from hflz.logic.system import Nest, System
from hflz.passes.quantifiers import existentials, scope_of
from hflz.passes.rank import data, least_nests
from hflz.passes.steps import Reduced
from hflz.passes.tidy import tidy
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import INT, Term

_Labels = Mapping[str, str]
_Witnesses = Sequence[Sequence[str]]


def termination_stories(goal: Goal, checked: Checked) -> Iterator[list[str]]:
    """Each is better than the one before. There may be none, and the search for the next may not end."""
    assert checked.reduced is not None
    labels = {each.equation: each.label for each in signatures_of(goal, checked.reduced.view)}
    before, step = _first_approximation(checked.reduced)
    if checked.holds:
        if step.get("step") == "rank":
            yield _rankings(before.system, step["rankings"], labels)
        elif step.get("step") == "bound":
            yield _bounds(before.system, step, labels)
        elif not cycles(tidy(before.view.system).calls()):
            yield ["No recursive function is called."]
        elif checked.evidence["by"] == "flowchart":
            yield _flowchart(checked.reduced.system, checked.evidence["flowchart"], labels)
    elif before.if_valid is False and (step.get("step") == "witness" or not existentials(before.system)):
        for witnesses, proof in _narrowed(goal, checked, before, step.get("witnesses", [])):
            yield _inputs(before.system, witnesses) + _recurrent_set(proof, labels)


def _narrowed(goal: Goal, proof: Checked, dual: Reduced, witnesses: _Witnesses) -> Iterator[tuple[_Witnesses, Checked]]:
    """Proofs of the dual with ever fewer values for its inputs, starting with the given one."""
    yield witnesses, proof
    for i, options in reversed(list(enumerate(witnesses))):
        for option in options if len(options) > 1 else ():
            narrower = [*witnesses[:i], [option], *witnesses[i + 1 :]]
            with suppress(Undecided, Rejected):
                yield narrower, (proof := _typed(goal, dual, narrower))
                witnesses = narrower
                break
    if not refinements_of(proof):
        with suppress(Undecided, Rejected):
            yield witnesses, _typed(goal, dual, witnesses)


def _first_approximation(reduced: Reduced) -> tuple[Reduced, Mapping[str, Any]]:
    """The last formula that is exact, and the step that follows it, if any."""
    before = Reduced.of(reduced.view)
    for step in reduced.steps:
        if not (after := before.then(**step)).is_exact:
            return before, step
        before = after
    return before, {}


def _label(name: str, labels: _Labels) -> str:
    return labels.get(origin_of(name, labels), "an anonymous function")


def _rankings(system: System, rankings: Sequence[Mapping[str, Sequence[str]]], labels: _Labels) -> list[str]:
    params = {each.name: data(each.params) for each in system.equations}
    texts = [(name, each) for ranking in rankings for name, each in ranking.items()]
    return _measures(
        [(name, [print_condition(read_term(x, params[name], [])) for x in own]) for name, own in texts], labels
    )


def _flowchart(system: System, evidence: Mapping[str, Any], labels: _Labels) -> list[str]:
    narration = flowchart_narration(system, evidence, print_condition, lambda name: _label(name, labels))
    invariants = [f"  {each}" for each in narration.invariants()]
    invariants = ["They rest on these invariants:", *invariants] if invariants else []
    if measures := narration.measures():
        return [*_measures(measures.items(), labels), *invariants]
    lines = narration.lines()
    heading = "Each ranking bounds how often its calls are made, once those of the earlier ones have stopped:"
    phases = "`a, then b` falls lexicographically, where all negative values count as equal."
    has_phases = any(", then " in each for each in lines)
    return [heading, *[f"  {each}" for each in lines], *([phases] if has_phases else []), *invariants]


def _measures(measures: Iterable[tuple[str, Sequence[str]]], labels: _Labels) -> list[str]:
    lines = ["At each recursive call these rankings fall, from a value that is not negative:"]
    has_tuples = False
    for name, shown in measures:
        has_tuples |= len(shown) > 1
        measure = shown[0] if len(shown) == 1 else f"({', '.join(shown)}), lexicographically"
        lines.append(f"  {_label(name, labels)}: {measure}")
    return [*lines, *(["In a tuple, all negative values count as equal."] if has_tuples else [])]


def _bounds(system: System, step: Mapping[str, Any], labels: _Labels) -> list[str]:
    counters = step.get("counters", 1)
    lines = [
        "From a first call with these arguments, the recursive calls nest no deeper than:"
        if counters == 1
        else f"Each recursive call lowers {counters} counters lexicographically. A counter starts, or starts anew, at:"
    ]
    for nest in least_nests(system):
        for each in system.equations:
            if each.name in nest.leaders:
                sizes = [f"|{param.name}|" for param in data(each.params) if param.sort is INT]
                if _is_given_captured_integers(system, nest):
                    sizes.append("|integers in closures or pending calls|")
                size = sizes[0] if len(sizes) == 1 else f"max({', '.join(sizes)})"
                growth = f" + {step['scale']} * {size}".replace(" 1 * ", " ") if sizes and step["scale"] else ""
                lines.append(f"  {_label(each.name, labels)}: {step['offset']}{growth}")
    return lines


def _is_given_captured_integers(system: System, nest: Nest) -> bool:
    return any(
        isinstance(variable, Term) and variable.sort is INT
        for part in f.subformulas(system.goal, *[e.body for e in system.equations if e.name not in nest.members])
        if isinstance(part, f.App) and isinstance(part.head, f.Ref) and part.head.name in nest.members
        for arg in part.args
        if not isinstance(arg, Term)
        for variable in arg.free
    )


def _typed(goal: Goal, dual: Reduced, witnesses: _Witnesses) -> Checked:
    form = typable_shape(specialised(simplify(dual.then("witness", witnesses=witnesses), quantifiers=False)))
    return check(goal, Typing(form, []).prove(bounded))


def _inputs(system: System, witnesses: _Witnesses) -> list[str]:
    """Those of the goal come first, in the order of the run."""
    if not witnesses:
        return ["No run ends, whatever the inputs are."]
    first, lines = set(f.subformulas(system.goal)), []
    pairs = list(zip(existentials(system), witnesses, strict=True))[::-1]
    for quantifier, texts in sorted(pairs, key=lambda pair: pair[0] not in first):
        scope = scope_of(quantifier)
        values = [read_term(text, scope, [each.sort for each in (quantifier.variable, *scope)]) for text in texts]
        remark = "" if quantifier in first else ", each time that it is drawn"
        lines.append(f"  {quantifier.variable.name} = {' or '.join(map(print_condition, values))}{remark}")
    return ["A run never ends with these inputs, whatever the others are:", *lines]


def _recurrent_set(checked: Checked, labels: _Labels) -> list[str]:
    """A typing of the dual gives each equation a condition under which it holds, which is to say diverges."""
    assert checked.reduced is not None
    system, known = checked.reduced.system, refinements_of(checked)
    recursive = {name for group in cycles(system.calls()) for name in group}
    states: dict[str, list[Term]] = {}
    for each in system.equations:
        if each.name in recursive and (each.name, ()) in known:
            condition = named(known[each.name, ()], data(each.params))
            states.setdefault(_label(each.name, labels), []).append(condition)
    lines = [
        f"  {label}: {'any arguments' if union is terms.TRUE else print_condition(union)}"
        for label, conditions in states.items()
        if (union := terms.or_(conditions)) is not terms.FALSE
    ]
    return ["Its recursive calls never leave this set:", *lines] if lines else []
