"""From the evidence about a formula to a complete Coq file."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from hflz.certificate.checker import Checked
from hflz.coq import typings, wrappers
from hflz.coq.coinduction import by_coinduction, by_progress
from hflz.coq.duality import refute_by_dual
from hflz.coq.measures import Counted
from hflz.coq.prover import Prover
from hflz.coq.specialisation import carry_back_specialised
from hflz.coq.stages import Formula, Later, Proof, Stage, carry_back, formula_of
from hflz.coq.statement import Stated, include, new_document, state, state_dual
from hflz.coq.unfolding import refute_by_unfolding
from hflz.coq.wrappers import MERGED, Move
from hflz.coq.writing import indented
from hflz.frontend import View
from hflz.logic import formulas as f
from hflz.logic.dual import dual
from hflz.logic.system import System
from hflz.passes.rank import rank
from hflz.passes.steps import Reduced
from hflz.passes.threading import product
from hflz_chc.completion import complete
from hflz_chc.coq.document import Exported, Untranslatable
from hflz_chc.evidence import Model, Rejected

_TYPINGS = ("refinement", "summaries", "disjunctive")
_STAGES = (*MERGED, "copy", "specialise", "witness", "instantiate")


def stated_system(view: View) -> System:
    """A formula with modalities is stated over the numbers of the states."""
    return product(view.system) if view.system.is_modal else view.system


def export_formula(checked: Checked) -> Exported:
    """Raises `Untranslatable` if a step or the final argument has no translation."""
    reduced, evidence = checked.reduced, checked.evidence
    assert reduced is not None
    moves, is_dual = _moves(reduced)
    prover = Prover(new_document())
    stated = state(prover.document, stated_system(reduced.view))
    if evidence["by"] == "unfolding" and not moves and not is_dual:
        return _finished(prover, "~ statement", refute_by_unfolding(prover, stated, evidence["moves"]))
    if evidence["by"] not in ("chc", *_TYPINGS) or not isinstance(checked.about_clauses, Model):
        raise Untranslatable(f"this proof by `{evidence['by']}` has no translation to Coq")
    include(prover.document, "order")
    shown = state_dual(prover.document, dual(stated.system), stated.frame) if is_dual else stated
    lemma = _valid(prover, shown, moves, checked)
    if is_dual:
        return _finished(prover, "~ statement", refute_by_dual(prover, stated, shown, lemma))
    return _finished(prover, "statement", f"exact {lemma}.")


def _finished(prover: Prover, claim: str, script: str) -> Exported:
    prover.document.add(f"Theorem verdict : {claim}.\nProof.\n{indented(prover.arithmetic.written(script))}\nQed.")
    return Exported(prover.document.text(), 0)


def _moves(reduced: Reduced) -> tuple[list[Move], bool]:
    """The steps, as if a dual were taken before all others; and whether one is."""
    current, moves, is_dual = Reduced.of(reduced.view), list[Move](), False
    for step in reduced.steps:
        before, current = current.system, current.then(**step)
        if step["step"] == "dual":
            if not all(each.name in MERGED for each in moves):
                raise Untranslatable("a dual after an approximation has no translation to Coq")
            moves = [Move(x.step, dual(x.before), dual(x.after), not x.is_dual) for x in moves]
            is_dual = not is_dual
        elif step["step"] == "product":
            moves = [x._replace(before=product(x.before), after=product(x.after)) for x in moves]
        elif step["step"] not in (*_STAGES, "bound", "rank", "sequence"):
            raise Untranslatable(f"the step `{step['step']}` has no translation to Coq")
        elif step["step"] == "rank" and moves and moves[-1].name == "witness":
            moves[-1:] = _ranked_first(moves[-1], step, current.system)
        else:
            moves.append(Move(step, before, current.system))
    return moves, is_dual


def _ranked_first(witness: Move, step: Mapping[str, Any], after: System) -> list[Move]:
    try:
        ranked = rank(witness.before, step["rankings"])
    except Rejected:
        raise Untranslatable("the witnesses change which equations are recursive") from None
    instances = wrappers.instances_of(witness.before, witness.step)
    return [Move(step, witness.before, ranked), Move({"step": "witness", "instances": instances}, ranked, after)]


def _valid(prover: Prover, stated: Stated, moves: Sequence[Move], checked: Checked) -> str:
    """The lemma that proves the goal."""
    if all(each.greatest for each in stated.system.equations):
        return by_coinduction(prover, stated, _claims(prover, stated.system, moves, checked))
    include(prover.document, "progress")
    first = list(takewhile(lambda each: each.name in MERGED and not all(x.greatest for x in each.before.equations), moves))
    last = next((each for each in moves[len(first) : len(first) + 1] if each.name in ("bound", "rank")), None)
    counted = Counted(prover.document, stated, first, last)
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
