"""The checker, which is the one place that accepts a verdict.

Evidence is JSON data; docs/internals/evidence.md describes it.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

from hflz.certificate.first_order import first_order_clauses, flowchart_of
from hflz.certificate.pure import check_pure
from hflz.certificate.refinement import disjunctive_typing_clauses, typing_clauses
from hflz.certificate.refutation import Event, check_refutation
from hflz.frontend import Goal, Obstacle, Witness
from hflz.frontend.programs import ExecutableGoal, veto_of
from hflz.frontend.scripts import clauses_of
from hflz.logic.system import System
from hflz.passes.steps import Reduced
from hflz_chc import certificate, codec, disjunctive
from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import ClauseEvidence, Model, Rejected, Undecided
from hflz_chc.queries import Oracle, ask_z3, with_restarts
from hflz_chc.support.source import InputError

Evidence = Mapping[str, Any]


class Translation(NamedTuple):
    """From a ν-formula to clauses whose model proves it. If `exact`, a derivation refutes it too."""

    clauses: Callable[[System], ClauseSet]
    exact: bool


TRANSLATIONS = {
    "chc": Translation(first_order_clauses, exact=True),
    "refinement": Translation(partial(typing_clauses, summaries=False), exact=False),
    "summaries": Translation(partial(typing_clauses, summaries=True), exact=False),
}


class Checked(NamedTuple):
    """Whether the goal holds, and those parts of the evidence that an explanation can use."""

    holds: bool
    witness: Witness | None = None
    reduced: Reduced | None = None
    evidence: Evidence = MappingProxyType({})
    abstraction: System | None = None
    events: Sequence[Event] = ()
    clauses: ClauseSet | None = None
    about_clauses: ClauseEvidence | None = None


def check(goal: Goal, evidence: Evidence, oracle: Oracle = ask_z3) -> Checked:
    """Raises `Rejected` if the evidence is damaged or proves nothing, and `Undecided` if the oracle cannot tell."""
    checked = _check(goal, evidence, oracle)
    if checked.holds and isinstance(goal, ExecutableGoal) and (reservations := goal.reservations()):
        raise Obstacle("; ".join(reservations))
    return checked


def _check(goal: Goal, evidence: Evidence, oracle: Oracle) -> Checked:
    try:
        match evidence["kind"]:
            case "witness":
                witness = Witness(evidence["data"])
                goal.check_witness(witness, oracle)
                return Checked(False, witness)
            case "proof":
                witness = Witness(evidence["data"], holds=True)
                goal.check_proof(witness, oracle)
                return Checked(True, witness)
            case "clauses" if (clauses := clauses_of(goal)) is not None:
                return _check_clauses(clauses, evidence, oracle)
            case "formula":
                return _check_formula(goal, evidence, oracle)
        raise Rejected("this kind of evidence does not fit the problem")
    except InputError as error:
        raise Rejected(f"a term of the evidence cannot be read: {error.message}") from error
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise Rejected(f"the evidence is malformed ({type(error).__name__}: {error})") from error


def objection(goal: Goal) -> Evidence | None:
    """What the goal's veto finds against it. A proof gives a verdict only if that is nothing."""
    veto = veto_of(goal)
    try:
        return about_witness(veto.run(0)) if veto else None
    except Undecided:
        return None


def _check_clauses(clauses: ClauseSet, evidence: Evidence, oracle: Oracle) -> Checked:
    decoded = codec.decode(clauses, evidence)
    return Checked(certificate.check(clauses, decoded, oracle), clauses=clauses, about_clauses=decoded)


def _check_disjunctive_typing(system: System, evidence: Evidence, oracle: Oracle) -> Checked:
    clauses = disjunctive_typing_clauses(system)
    model = codec.decode(disjunctive.outline(clauses), evidence)
    if not isinstance(model, Model):
        raise Rejected("clauses with disjunctive heads take no evidence but a model")
    return Checked(True, clauses=disjunctive.check(clauses, model, oracle), about_clauses=model)


def _check_system(system: System, evidence: Evidence, oracle: Oracle) -> Checked:
    """Here `holds` is whether the system is valid."""
    match evidence["by"]:
        case "unfolding":
            return Checked(False, events=check_refutation(system, evidence["moves"], oracle))
        case "disjunctive":
            return _check_disjunctive_typing(system, evidence, oracle)
        case "cases":
            from hflz.certificate.cases import check_cases

            return Checked(check_cases(system, evidence["cases"], with_restarts(oracle)))
        case "flowchart":
            from hflz_chc.certificate.termination import check_termination

            return Checked(check_termination(flowchart_of(system), evidence["flowchart"], oracle))
        case "diagram":
            from hflz.certificate.models.diagrams import check_diagram
            from hflz.certificate.models.formulas import refuting_runs

            check_diagram(refuting_runs(system), evidence["diagram"], oracle)
            return Checked(True)
        case "states":
            from hflz.certificate.models.calls import CallGame
            from hflz.certificate.models.games import check_strategy

            check_strategy(CallGame(system), [system.goal], evidence["strategy"], evidence["positions"])
            return Checked(True)
        case "pure":
            check_pure(system, evidence["strategy"])
            return Checked(True)
        case "abstraction":
            from hflz.certificate.abstraction import check_abstraction

            return Checked(True, abstraction=check_abstraction(system, evidence, oracle))
    translation = TRANSLATIONS[evidence["by"]]
    checked = _check_clauses(translation.clauses(system), evidence, oracle)
    if not checked.holds and not translation.exact:
        raise Rejected("a formula without a typing may still be valid")
    return checked


def _check_formula(goal: Goal, evidence: Evidence, oracle: Oracle) -> Checked:
    # A goal may make its views on demand, so the later ones are left alone.
    if (view := goal.view_named(evidence["view"])) is None:
        raise Rejected("the problem has no such view")
    reduced = Reduced.of(view)
    for step in evidence["steps"]:
        reduced = reduced.then(**step)
    checked = _check_system(reduced.system, evidence, oracle)
    holds = reduced.if_valid if checked.holds else reduced.if_invalid
    if holds is None:
        raise Rejected("the steps do not carry this result back to the problem")
    return checked._replace(holds=holds, reduced=reduced, evidence=evidence)


def about_formula(reduced: Reduced, by: str, details: Evidence) -> Evidence:
    return {"kind": "formula", "view": reduced.view.name, "steps": list(reduced.steps), "by": by, **details}


def about_clauses(clauses: ClauseSet, evidence: ClauseEvidence) -> Evidence:
    return {"kind": "clauses", **codec.encode(clauses, evidence)}


def about_witness(witness: Witness) -> Evidence:
    return {"kind": "proof" if witness.holds else "witness", "data": witness.data}
