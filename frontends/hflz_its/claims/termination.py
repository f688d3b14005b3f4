"""That every run of a transition system ends."""

from collections.abc import Sequence
from functools import cached_property

from hflz.frontend import Goal, View, Witness
from hflz.logic import formulas as f
from hflz.logic.system import Equation, System
from hflz_chc.certificate.flowcharts import Flowchart, flowchart
from hflz_chc.certificate.termination import check_termination
from hflz_chc.clauses import Clause
from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle
from hflz_chc.smtlib.printer import print_clauses
from hflz_chc.terms import Names, Predicate, Term, all_equal, and_
from hflz_its.claims.reader import TransitionSystem


class TerminationClaim(Goal):
    verdicts = ("terminating", "nonterminating")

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

    def check_witness(self, witness: Witness, oracle: Oracle) -> None:
        if check_termination(self._chart, witness.data, oracle) != witness.holds:
            raise Rejected("the evidence shows the opposite")

    check_proof = check_witness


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
