"""Translate the evidence about a formula to a complete Coq file."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from hflz.certificate.checker import Checked
from hflz.coq import typings, wrappers
from hflz.coq.coinduction import by_coinduction, by_progress
from hflz.coq.duality import refute_by_dual
from hflz.coq.games import Played
from hflz.coq.prover import Prover
from hflz.coq.rankings import Ranked
from hflz.coq.specialisation import carry_back_specialised
from hflz.coq.stages import Formula, Later, Proof, Stage, carry_back, formula_of
from hflz.coq.statements.systems import Stated, include, new_document, state, state_dual
from hflz.coq.statements.writing import indented
from hflz.coq.unfolding import refute_by_unfolding
from hflz.coq.wrappers import MERGED, Move
from hflz.logic import formulas as f
from hflz.logic.dual import dual
from hflz.logic.system import System
from hflz.passes.rank import rank
from hflz.passes.steps import Reduced
from hflz.passes.threading import product
from hflz_chc.coq.statements.document import Exported, Untranslatable
from hflz_chc.evidence import Model, Rejected
from hflz_chc.models.completion import complete

_TYPINGS = ("refinement", "summaries", "disjunctive")
_STAGES = (*MERGED, "copy", "specialise", "witness", "instantiate")


def stated_system(system: System) -> System:
    """A formula with modalities is stated over the numbers of the states."""
    return product(system) if system.is_modal else system


def export_formula(checked: Checked) -> Exported:
    """Raises `Untranslatable` if a step or the final argument has no translation."""
    reduced = checked.reduced
    assert reduced is not None
    if checked.evidence["by"] == "unfolding" and not reduced.steps:
        return export_refutation(reduced.view.system, checked.evidence["moves"])
    _require_translation(checked)
    prover = Prover(new_document())
    stated = state(prover.document, stated_system(reduced.view.system))
    if sum(each["step"] == "dual" for each in reduced.steps) % 2 == 0:
        return finished(prover, "statement", f"exact {prove_valid(prover, stated, checked)}.")
    shown = state_dual(prover.document, dual(stated.system), stated.frame)
    return finished(prover, "~ statement", refute_by_dual(prover, stated, shown, prove_valid(prover, shown, checked)))


def export_refutation(system: System, moves: Sequence[int | str]) -> Exported:
    prover = Prover(new_document())
    return finished(prover, "~ statement", refute_by_unfolding(prover, state(prover.document, system), moves))


def _require_translation(checked: Checked) -> None:
    by = checked.evidence["by"]
    if by != "pure" and (by not in ("chc", *_TYPINGS) or not isinstance(checked.about_clauses, Model)):
        raise Untranslatable(f"this proof by `{by}` has no translation to Coq")


def finished(prover: Prover, claim: str, script: str) -> Exported:
    prover.document.add(f"Theorem verdict : {claim}.\nProof.\n{indented(prover.arithmetic.written(script))}\nQed.")
    return Exported(prover.document.text(), 0)


def _moves(reduced: Reduced) -> list[Move]:
    """The steps, as if a dual were taken before all others."""
    current, moves = Reduced.of(reduced.view), list[Move]()
    for step in reduced.steps:
        before, current = current.system, current.then(**step)
        if step["step"] == "dual":
            if not all(each.name in MERGED for each in moves):
                raise Untranslatable("a dual after an approximation has no translation to Coq")
            moves = [Move(x.step, dual(x.before), dual(x.after), not x.is_dual) for x in moves]
        elif step["step"] == "product":
            moves = [x._replace(before=product(x.before), after=product(x.after)) for x in moves]
        elif step["step"] not in (*_STAGES, "bound", "rank", "sequence"):
            raise Untranslatable(f"the step `{step['step']}` has no translation to Coq")
        elif step["step"] == "rank" and moves and moves[-1].name == "witness":
            moves[-1:] = _ranked_first(moves[-1], step, current.system)
        else:
            moves.append(Move(step, before, current.system))
    return moves


def _ranked_first(witness: Move, step: Mapping[str, Any], after: System) -> list[Move]:
    try:
        ranked = rank(witness.before, step["rankings"])
    except Rejected:
        raise Untranslatable("the witnesses change which equations are recursive") from None
    instances = wrappers.instances_of(witness.before, witness.step)
    return [Move(step, witness.before, ranked), Move({"step": "witness", "instances": instances}, ranked, after)]


def prove_valid(prover: Prover, stated: Stated, checked: Checked) -> str:
    """The lemma that proves the goal of the stated formula, which is that of the evidence or its dual."""
    assert checked.reduced is not None
    moves, document = _moves(checked.reduced), prover.document
    is_greatest = all(each.greatest for each in stated.system.equations)
    include(document, "order", *([] if is_greatest else ["progress"]))
    if checked.evidence["by"] == "pure":
        if moves:
            raise Untranslatable("a strategy for a simplified formula has no translation to Coq")
        played = Played(document, stated, checked.reduced.system, checked.evidence["strategy"])
        proof = carry_back(prover, played.stage(), None)
        return by_coinduction(prover, stated, proof) if is_greatest else by_progress(prover, played, proof)
    if is_greatest:
        return by_coinduction(prover, stated, _claims(prover, stated.system, moves, checked))
    first = list(
        takewhile(lambda each: each.name in MERGED and not all(x.greatest for x in each.before.equations), moves)
    )
    last = next((each for each in moves[len(first) : len(first) + 1] if each.name in ("bound", "rank")), None)
    counted = Ranked(prover.document, stated, first, last)
    system = last.after if last else first[-1].after if first else stated.system
    if not all(each.greatest for each in system.equations):
        raise Untranslatable("this way to remove a least fixpoint has no translation to Coq")
    proof = _claims(prover, system, moves[len(first) + bool(last) :], checked)
    counters = _bound_variables(system) - _bound_variables(last.before) if last and last.name == "bound" else set()
    later = Later(formula_of(prover.document, system, counters=counters), proof)
    return by_progress(prover, counted, carry_back(prover, counted.stage(), later))


def _bound_variables(system: System) -> set[Any]:
    return {each.variable for each in system.subformulas() if isinstance(each, f.Quantifier)}


def _claims(prover: Prover, system: System, moves: Sequence[Move], checked: Checked) -> Proof:
    document = prover.document
    if not moves or moves[0].name == "sequence":
        return carry_back(prover, _typed(prover, system, moves, checked), None)
    if moves[0].name not in _STAGES:
        raise Untranslatable(f"the step `{moves[0].name}` has no translation to Coq here")
    group = _merged(moves) or moves[:1]
    move, after = group[0], group[-1].after
    later = Later(formula_of(document, after), _claims(prover, after, moves[len(group) :], checked))
    if move.name == "specialise":
        return carry_back_specialised(prover, move, later)
    if move.name == "copy":
        return carry_back(prover, wrappers.copying_stage(document, move), later)
    if move.name in MERGED:
        return carry_back(prover, wrappers.merged_stage(document, group), later)
    instances = move.step.get("instances") or wrappers.instances_of(system, move.step)
    formula: Formula = formula_of(document, system, instances)
    return carry_back(prover, wrappers.merged_stage(document, group, formula), later)


def _merged(moves: Sequence[Move]) -> Sequence[Move]:
    """The first few, as far as one stage can take them."""
    count = len(list(takewhile(lambda each: each.name in MERGED, moves)))
    while count > 1 and not wrappers.can_merge(moves[:count]):
        count -= 1
    return moves[:count]


def _typed(prover: Prover, system: System, moves: Sequence[Move], checked: Checked) -> Stage:
    document, model = prover.document, checked.about_clauses
    assert checked.clauses is not None and checked.reduced is not None and isinstance(model, Model)
    if model.theory is not None or any(each.name != "tidy" for each in moves[1:]):
        raise Untranslatable("this model has no translation to Coq")
    definitions = complete(checked.clauses, model)
    if checked.evidence["by"] == "chc":
        claims = typings.of_failures(document, system, definitions)
    else:
        claims = typings.of_types(document, system, checked.reduced.system if moves else system, definitions)
    return Stage(formula_of(document, system), claims)
