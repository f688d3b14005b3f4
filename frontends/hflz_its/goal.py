"""Does every run of a transition system end?"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from hflz.frontend import Goal, Search, View, Witness
from hflz.logic import formulas as f
from hflz.logic.system import Equation, System
from hflz_chc.certificate.flowcharts import Flowchart, flowchart
from hflz_chc.certificate.termination import check_termination
from hflz_chc.clauses import Clause
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import ClauseEvidence, Rejected
from hflz_chc.queries import Oracle
from hflz_chc.smtlib.printer import print_clauses
from hflz_chc.terms import Names, Predicate, Term, all_equal, and_
from hflz_its.reader import TransitionSystem

if TYPE_CHECKING:
    from hflz_chc.termination.narration import Narration


class TerminationGoal(Goal):
    verdicts = ("terminating", "nonterminating")
    prefers_witness = True

    def __init__(self, system: TransitionSystem) -> None:
        self._system, self.question = system, {}

    @cached_property
    def _chart(self) -> Flowchart:
        return flowchart(self._system.clauses)

    @cached_property
    def _view(self) -> View:
        """A location holds of the states from which every run ends."""
        clauses, variables = self._system
        steps: dict[Predicate | None, list[f.Formula]] = {each: [] for each in (None, *clauses.predicates)}
        for clause in clauses.clauses:
            source = clause.body[0].predicate if clause.body else None
            steps[source].append(_after(clause, variables[source.name] if source else ()))
        equations = [Equation(p.name, False, tuple(variables[p.name]), f.conj(steps[p])) for p in clauses.predicates]
        return View("system", System(f.conj(steps[None]), tuple(equations)), proves=True, refutes=True)

    def views(self) -> Sequence[View]:
        return [self._view]

    def statement(self) -> str:
        return print_clauses(self._system.clauses)

    def searches(self) -> Sequence[Search]:
        return [
            Search("ranking", self._prove, 16),
            Search("lasso", self._refute, 16),
            Search("trap", self._trap, 5, late=True),
        ]

    def _prove(self, seed: int) -> Witness:
        from hflz_chc.termination.proving import prove

        return Witness(prove(self._chart), holds=True)

    def _refute(self, seed: int) -> Witness:
        from hflz_chc.termination.refuting import refute

        return Witness(refute(self._chart, Session(seed)))

    def _trap(self, seed: int) -> Witness:
        from hflz_chc.termination.traps import find_trap

        return Witness(find_trap(self._chart, Session(seed)))

    def check_witness(self, witness: Witness, oracle: Oracle) -> None:
        if check_termination(self._chart, witness.data, oracle) != witness.holds:
            raise Rejected("the evidence shows the opposite")

    check_proof = check_witness

    def _narration(self, witness: Witness) -> "Narration":
        from hflz_chc.termination.narration import Narration

        return Narration(self._chart, witness.data, self._system.variables, _shown)

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        return self._narration(witness).lines() if witness else ()

    def explain(self, evidence: Witness | ClauseEvidence) -> Sequence[str]:
        assert isinstance(evidence, Witness)
        return self._narration(evidence).invariants() or ["no invariant is needed"]


def _shown(term: Term) -> str:
    """As in a formula, but with `div(x, 2)` and `mod(x, 2)` for those operators of the input."""
    from hflz.syntax.printer import print_term

    return print_term(term, {"div": "div(", "mod": "mod("})


def _after(clause: Clause, parameters: Sequence[Term]) -> f.Formula:
    """Whatever the step leads to holds."""
    given = [arg for atom in clause.body for arg in atom.args]
    renaming = {arg: each for arg, each in zip(given, parameters, strict=True) if arg.op == "var"}
    names = Names(each.name for each in parameters)
    own = {each: names.variable(each.name, each.sort) for each in clause.variables() if each not in renaming}
    body, constraint, head = clause.substitute({**renaming, **own})
    assert head is not None
    call = f.app(Equation(head.predicate.name, False, head.args, f.TRUE).ref, head.args)
    guard = and_([constraint, all_equal([arg for atom in body for arg in atom.args], parameters)])
    return f.forall(list(own.values()), f.guarded(guard, call))
