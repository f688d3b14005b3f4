"""A spec as a goal of the race: its formula, its searches, and what its evidence says to the user."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any

from hflz.backends.models import branching, linear
from hflz.backends.models.finiteness import is_plainly_finite
from hflz.certificate.models import runs
from hflz.certificate.models.claims import BranchingClaim, Claim, LinearClaim, claim_for
from hflz.certificate.models.games import Game, Position, played
from hflz.certificate.models.runs import Run
from hflz.frontend import Goal, Search, View, Witness
from hflz.logic.system import System
from hflz.temporal import properties as p
from hflz.temporal.models.model import Model
from hflz.temporal.models.space import Space, Step
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.queries import Oracle
from hflz_chc.terms import Term
from hflz_systems.reports import display


class SpecGoal(Goal):
    """Each has the same searches, so that `--backend` can name them for any model."""

    verdicts = ("holds", "fails")
    prefers_witness = True

    def __init__(self, claim: Claim, text: str = "") -> None:
        self.question = {}
        self.claim, self.model, self.formula, self._text = claim, claim.model, claim.formula, text

    def system(self, prefix: str) -> System:
        """`prefix` starts the name of each equation."""
        return self.claim.system(prefix)

    @cached_property
    def _view(self) -> View:
        return View("spec", self.system("X"), proves=True, refutes=True)

    def views(self) -> Sequence[View]:
        return [self._view]

    def statement(self) -> str:
        return self._text

    def searches(self) -> Sequence[Search]:
        """Listing the states comes first if they are few and each has few successors."""
        small = len(self.model.choices) < 4 and is_plainly_finite(self.model)
        is_linear = isinstance(self.claim, LinearClaim)
        module, parts = (
            linear if is_linear else branching,
            p.subformulas(p.either(self.formula, p.negate(self.model.assumed))),
        )
        liveness = any(each.op == "until" for each in parts)
        states = Search("states", partial(module.by_states, self.claim), 12 if small else 1)
        traces = Search("traces", partial(module.by_traces, self.claim), 2)
        lemmas = Search("lemmas", partial(module.by_lemmas, self.claim), 8 if is_linear else 16)
        diagram = Search("diagram", partial(module.by_diagram, self.claim), 16 if liveness and is_linear else 3)
        return [states, traces, lemmas, diagram] if small else [traces, lemmas, diagram, states]

    def check_witness(self, witness: Witness, oracle: Oracle) -> None:
        self.claim.check_failure(witness.data, oracle)

    def check_proof(self, witness: Witness, oracle: Oracle) -> None:
        self.claim.check_proof(witness.data, oracle)

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        if holds:
            return ()
        if (trace := self.details(holds, witness)["trace"]) is None:
            return ["its negation was proved, but no run to show it was found in time; --explain prints the proof"]
        return display.changes(trace)

    def details(self, holds: bool, witness: Witness | None) -> Mapping[str, Any]:
        return {"trace": None if holds else self._only_start() if witness is None else self._trace(witness.data)}

    def _only_start(self) -> display.Trace | None:
        """What a refutation of the formula shows, if the model has one initial state."""
        with suppress(Undecided):
            start, *others = islice(Space(self.model).initial(), 2)
            note = "the spec is false here, by a proof of its negation that --explain prints"
            return None if others else display.trace_of(self.model, Run(start, ()), note)
        return None

    def starting(self, initial: Term) -> "SpecGoal":
        """The same question for other initial states."""
        return LinearGoal(self.model.starting(initial), self.formula)

    def _trace(self, data: Mapping[str, Any]) -> display.Trace:
        run, note = runs.replay(self.model, data), ""
        if "onward" in data:
            actions = ", ".join(dict.fromkeys(f"`{self.model.transitions[each].action}`" for each in data["policy"]))
            note = f"it goes on for ever with {actions}, in any fair order; a proof shows that this breaks the spec"
        return display.trace_of(self.model, run, note)

    def explain(self, evidence: Any) -> Sequence[str]:
        return self._explained(evidence.data)

    def _explained(self, data: Mapping[str, Any]) -> Sequence[str]:
        if "conjuncts" in data:
            parts = enumerate(data["conjuncts"], 1)
            lines = [f"conjunct {i}: {line}" for i, each in parts for line in self._explained(each)]
            return [*lines, *_plans(data)]
        if "nodes" in data:
            size = f"{len(data['nodes'])} sets of states and {len(data['arcs'])} arcs"
            facts = [f"observed: {each}" for each in data["observed"]]
            facts += [
                f"ranks: {each if isinstance(each, str) else ' in steps of '.join(each)}" for each in data["ranks"]
            ]
            facts += _plans(data)
            return [f"a diagram of {size} covers every run, and none of its fair cycles breaks the spec", *facts]
        if "states" in data:
            count = data["states"] if isinstance(data["states"], int) else len(data["states"])
            return [f"with the spec's automaton there are {count} states, and no fair run of them breaks it"]
        return [f"a strategy wins the spec's game, in {data['positions']} positions"] if "strategy" in data else ()


class LinearGoal(SpecGoal):
    """Every run satisfies a formula of LTL."""

    claim: LinearClaim

    def __init__(self, model: Model, formula: Property, text: str = "") -> None:
        super().__init__(LinearClaim(model, formula), text)


class BranchingGoal(SpecGoal):
    """Every initial state satisfies a formula of CTL or the μ-calculus. `labels` name its parts."""

    claim: BranchingClaim

    def __init__(self, model: Model, formula: Property, text: str, labels: Mapping[Property, str]) -> None:
        super().__init__(BranchingClaim(model, formula), text)
        self._labels = labels

    def starting(self, initial: Term) -> SpecGoal:
        return BranchingGoal(self.model.starting(initial), self.formula, "", self._labels)

    def _trace(self, data: Mapping[str, Any]) -> display.Trace:
        if "demand" in data:
            label = self._labels.get(p.negate(self.claim.demands[data["demand"]].denial))
            part = f"`{label}`" if label else "the spec"
            note = f"{part} is false here, as a proof about all runs from this state shows"
            return display.trace_of(self.model, runs.replay(self.model, data), note)
        if "trap" not in data:
            return self._play_out(data) if "strategy" in data else super()._trace(data)
        run, staying = runs.replay(self.model, data), self.claim.traps[data["trap"]].staying
        region = display.condition(self.model, run.region or terms.TRUE)
        wanted = display.condition(self.model, terms.not_(staying or terms.TRUE))
        note = f"no state with {wanted} can be reached from here, since no step leaves the set: {region}"
        return display.trace_of(self.model, run, note)

    def _play_out(self, data: Mapping[str, Any]) -> display.Trace:
        """Follows the refuter's strategy for as long as it has only one line to follow."""
        root, start = p.negate(self.claim.fixpoints.formula), runs.values_of(self.model.variables, data["start"])
        game = Game(self.claim.space, root)
        graph = played(game, [(root, start)], iter(data["strategy"]), data["positions"])
        position, steps, seen = (root, start), list[Step](), dict[Position, int]()
        blamed = 0, "the spec"
        while position not in seen:
            seen[position] = len(steps)
            formula, state = position
            origin = self.claim.fixpoints.origins.get(p.negate(formula), p.negate(formula))
            if origin in self._labels and not origin.free:
                blamed = len(steps), f"`{self._labels[origin]}`"
            if len(graph[position]) != 1 or formula.op == "box":
                where = "here" if blamed[0] == len(steps) else f"in state {blamed[0]}"
                return display.trace_of(self.model, Run(start, steps), f"{blamed[1]} is false {where}")
            position = graph[position][0]
            steps += (
                [each for each in game.steps(formula, state) if each.target == position[1]][:1]
                if formula.op == "diamond"
                else []
            )
        return display.trace_of(
            self.model, Run(start, steps, loop=seen[position] if seen[position] < len(steps) else None)
        )


def _plans(data: Mapping[str, Any]) -> list[str]:
    return [f"an aim is reached by a plan of {len(each)} phases" for each in data.get("plans", ())]


def goal_for(model: Model, formula: Property, text: str, labels: Mapping[Property, str]) -> SpecGoal:
    if isinstance(claim := claim_for(model, formula), LinearClaim):
        return LinearGoal(model, claim.formula, text)
    return BranchingGoal(model, formula, text, labels)
