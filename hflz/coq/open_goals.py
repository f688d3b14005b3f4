"""The file for a formula without a complete proof: its goal in parts, each proved or left to the user."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import cast

from hflz.certificate.checker import Checked
from hflz.coq.arithmetic import Known
from hflz.coq.hypotheses import Context, Hypothesis
from hflz.coq.principles import with_principles
from hflz.coq.proofs import finished, prove_valid
from hflz.coq.prover import Prover, Script, after, blocks, conjunction
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import Reader
from hflz.coq.statements.systems import Stated, new_document, state
from hflz.coq.statements.values import Data, Function, Lambda, Prop, Value, applied
from hflz.coq.statements.writing import indented
from hflz.coq.unfolding import Unfolding, is_plain
from hflz.logic import formulas as f
from hflz.logic.reduction import unfold
from hflz.logic.system import Equation, System, mentioned
from hflz_chc.coq.statements.document import Exported, Untranslatable, comment
from hflz_chc.support.graphs import components, cycles, reachable

_LARGEST_PART, _MOST_PARTS = 400, 40


def _unfolded(system: System) -> dict[str, f.Formula]:
    """The definitions of the small equations that only the goal needs, and that are not recursive."""
    calls, equations = system.calls(), {each.name: each for each in system.equations}
    kept = reachable(calls, [name for group in cycles(calls) for name in group])
    found: dict[str, f.Formula] = {}
    for (name,) in components({name: callees for name, callees in calls.items() if name not in kept}):
        definition = unfold(equations[name].definition, found)
        if all(map(is_plain, definition.type.params)) and definition.size <= _LARGEST_PART:
            found[name] = definition
    return found


def _conjuncts(formula: f.Formula) -> Iterator[f.Formula]:
    match formula:
        case f.Junction(True, operands):
            for each in operands:
                yield from _conjuncts(each)
        case f.Quantifier(True, variable, body):
            yield from (f.forall([variable], x) if variable in x.free else x for x in _conjuncts(body))
        case f.Junction(False, (f.Atom() as condition, rest)):
            yield from (f.disj([condition, each]) for each in _conjuncts(rest))
        case _:
            yield formula


def parts_of(system: System) -> list[System]:
    """Formulas over the same equations, which are all valid exactly if the system is."""
    goals = list(dict.fromkeys(_conjuncts(unfold(system.goal, _unfolded(system)))))
    return [system._replace(goal=each) for each in goals] if len(goals) <= _MOST_PARTS else [system]


def export_open(system: System, proved: Mapping[int, Checked], notes: Sequence[str]) -> Exported:
    """`proved` has evidence for some of the `parts_of` the system. The `notes` go before the open goals."""
    with suppress(Untranslatable):
        return _in_parts(system, proved, notes)
    return _one_goal(system, "statement", [*notes, "The statement."])


def _in_parts(system: System, proved: Mapping[int, Checked], notes: Sequence[str]) -> Exported:
    prover = Prover(new_document())
    stated = state(prover.document, system)
    unfolding, parts = with_principles(prover, stated), parts_of(system)
    goals = [stated._replace(system=each).goal(prover.document) for each in parts]
    lemmas = {i: prove_valid(prover, stated._replace(system=parts[i]), each) for i, each in sorted(proved.items())}
    if notes:
        prover.document.add(comment("\n".join(notes)))
    for i, goal in enumerate(goals):
        if i not in lemmas:
            where = f"Part {i + 1} of {len(parts)} of the statement" if len(parts) > 1 else "The statement"
            calls = ", ".join(stated.meanings[each].text for each in mentioned(parts[i].goal))
            lines = [f"{where}, which depends on {calls}." if calls else f"{where}."]
            lemmas[i] = _admitted(prover, prover.writer.prop(goal), lines)
    known = [Hypothesis(lemmas[i], each, 0) for i, each in enumerate(goals)]
    script = f"exact {lemmas[0]}." if parts == [system] else _from_parts(prover, stated, unfolding, known)
    return finished(prover, "statement", script)._replace(goals_left=len(parts) - len(proved))


def export_open_refutation(system: System, note: str) -> Exported:
    return _one_goal(system, "~ statement", [note])


def _one_goal(system: System, claim: str, notes: Sequence[str]) -> Exported:
    """With as many of the principles as have a proof."""
    prover = Prover(new_document())
    stated = state(prover.document, system)
    with suppress(Untranslatable):
        with_principles(prover, stated)
    return finished(prover, claim, f"exact {_admitted(prover, claim, notes)}.")._replace(goals_left=1)


def _admitted(prover: Prover, claim: str, notes: Sequence[str]) -> str:
    name = prover.document.fresh("open_goal")
    prover.document.add(f"{comment(chr(10).join(notes))}\nLemma {name} :\n{indented(claim)}.\nProof.\nAdmitted.")
    return name


def _from_parts(prover: Prover, stated: Stated, unfolding: Unfolding, known: Sequence[Hypothesis]) -> str:
    """A part leaves out the ∀s that it does not use, so its variables are found by name."""
    equations: dict[str, Function] = dict(stated.meanings)
    reader = Reader(prover.document, equations)

    def opened(equation: Equation, args: Sequence[Value]) -> Prop:
        script = f"apply {unfolding.lemmas[stated.meanings[equation.name].text]}."
        return v.Rule(lambda: script, (), applied(reader.function(equation.definition), args))

    unfolded = _unfolded(stated.system)
    equations |= {x.name: Lambda(x.ref.type, partial(opened, x)) for x in stated.system.equations if x.name in unfolded}
    whole = Reader(prover.document, stated.meanings).prop(unfold(stated.system.goal, unfolded), {})
    joined = prover.lemma(
        "all_parts",
        prover.writer.prop(whole),
        partial(_joined, prover, unfold(stated.system.goal, unfolded), whole, known),
    )
    goal = reader.prop(stated.system.goal, {})
    find = partial(prover.assume, Hypothesis(joined, whole, 0), Context(), partial(prover.prove, goal))
    return f"exact {prover.lemma('goal_holds', 'statement', find)}."


def _joined(prover: Prover, formula: f.Formula, whole: Prop, known: Sequence[Hypothesis]) -> Script:
    by_goal = dict(zip(dict.fromkeys(_conjuncts(formula)), known, strict=True))
    left = iter(_conjuncts(formula))

    def script(part: f.Formula, prop: Prop, scope: Mapping[f.Variable, Data], context: Context) -> Script:
        match part, prop:
            case f.Junction(True, operands), v.Both(parts):
                scripts = [script(x, y, scope, context) for x, y in zip(operands, parts, strict=True)]
                return None if None in scripts else blocks(conjunction(len(parts)), cast(list[str], scripts))
            case f.Quantifier(True, variable, body), v.Every():
                value = prover.arithmetic.data(variable.name, variable.sort)
                inner = {**{x: y for x, y in scope.items() if x is not variable}, variable: value}
                return after(f"intros {value.text}.", script(body, prop.at([value]), inner, context))
            case f.Junction(False, (f.Atom(), rest)), v.Given(guard, body):
                name = prover.arithmetic.name("H")
                context = context._replace(facts=(*context.facts, Known(name, guard)))
                return after(f"intros {name}.", script(rest, body, scope, context))
        goal = next(left)
        trail = tuple([scope[each] for each in _leading(goal) if each in scope])
        return prover.prove(prop, context._replace(hypotheses=(by_goal[goal],), trail=trail))

    return script(formula, whole, {}, Context())


def _leading(formula: f.Formula) -> Iterator[f.Variable]:
    """The variables that `_conjuncts` has put in front."""
    match formula:
        case f.Quantifier(True, variable, body):
            yield variable
            yield from _leading(body)
        case f.Junction(False, (f.Atom(), rest)):
            yield from _leading(rest)
