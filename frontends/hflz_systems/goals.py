"""The goal that a formula holds of a model. The searches are imported by the workers that run them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from hflz.backends.models.exploring import explore
from hflz.certificate.models import plans, runs
from hflz.certificate.models.games import Game, Position, check_strategy, played
from hflz.certificate.models.graphs import check_states
from hflz.certificate.models.runs import Run
from hflz.frontend import Goal, Search, View, Witness
from hflz.logic.system import System
from hflz.temporal import properties as p
from hflz.temporal.models import lowering
from hflz.temporal.models.branching import Fixpoints, as_ctl, linear, sufficient, sufficient_without
from hflz.temporal.models.model import Model
from hflz.temporal.models.product import Product
from hflz.temporal.models.space import Space, State, Step
from hflz.temporal.properties import Property
from hflz.temporal.words import necessary
from hflz_chc import terms
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import Oracle
from hflz_chc.terms import Term
from hflz_systems import display

_FEW_RUNGS, _FEW_STEPS = 1, 4
_MOST_DEAD_ENDS, _MOST_DIAGRAMS = 200, 6


class SpecGoal(Goal):
    """Each has the searches `states`, `traces` and `diagram`, so that `--backend` can name them for any model."""

    verdicts = ("holds", "fails")
    prefers_witness = True

    def __init__(self, model: Model, formula: Property, text: str = "") -> None:
        self.question = {}
        self.model, self.formula, self._text = model, formula, text

    def system(self, prefix: str) -> System:
        """`prefix` starts the name of each equation."""
        raise NotImplementedError

    @cached_property
    def _view(self) -> View:
        return View("spec", self.system("X"), proves=True, refutes=True)

    def views(self) -> Sequence[View]:
        return [self._view]

    def statement(self) -> str:
        return self._text

    @cached_property
    def _space(self) -> Space:
        return Space(self.model)

    def _searches(self, *runs: Callable[[int], Witness]) -> list[Search]:
        """Listing the states comes first if they are few and each has few successors."""
        small = all(each.type.size is not None for each in self.model.variables) and len(self.model.choices) < 4
        # The clause engines are as quick as a diagram on safety, and far slower on liveness under fairness.
        liveness = any(
            each.op == "until" for each in p.subformulas(p.either(self.formula, p.negate(self.model.assumed)))
        )
        weights = (12 if small else 2, 2, 16 if liveness else 6)
        states, traces, diagram = map(Search, ("states", "traces", "diagram"), runs, weights)
        return [states, traces, diagram] if small else [traces, states, diagram]

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        if holds:
            return ()
        if (trace := self.details(holds, witness)["trace"]) is None:
            return ["its negation was proved, but no single run was found to show it; --explain prints the proof"]
        return display.changes(trace)

    def details(self, holds: bool, witness: Witness | None) -> Mapping[str, Any]:
        return {"trace": None if holds or witness is None else self._trace(witness.data)}

    def _trace(self, data: Mapping[str, Any]) -> display.Trace:
        return display.trace_of(self.model, runs.replay(self.model, data))

    def explain(self, evidence: Any) -> Sequence[str]:
        data = evidence.data
        if "nodes" in data:
            size = f"{len(data['nodes'])} sets of states and {len(data['arcs'])} arcs"
            facts = [f"{key}: {each}" for key in ("observed", "ranks") for each in data[key]]
            facts += [f"an aim is reached by a plan of {len(each)} phases" for each in data.get("plans", ())]
            return [f"a diagram of {size} covers every run, and none of its fair cycles breaks the spec", *facts]
        if "states" in data:
            return [f"with the spec's automaton there are {data['states']} states, and no fair run of them breaks it"]
        return [f"a strategy wins the spec's game, in {data['positions']} positions"] if "strategy" in data else ()


class LinearGoal(SpecGoal):
    """Every run satisfies a formula of LTL."""

    @cached_property
    def product(self) -> Product:
        return Product(self.model, p.negate(self.formula))

    def system(self, prefix: str) -> System:
        return lowering.linear_system(self.model, self.formula, prefix)

    def searches(self) -> Sequence[Search]:
        return self._searches(self._explore, self.unroll, self.draw)

    def _explore(self, seed: int) -> Witness:
        found = explore(self.product)
        return (
            Witness({"states": found}, holds=True)
            if isinstance(found, int)
            else Witness(runs.encode(self.model, found))
        )

    def unroll(self, seed: int, longest: int | None = None) -> Witness:
        from hflz.backends.models.unrolling import first_run

        return Witness(runs.encode(self.model, first_run(self.product, seed, longest)))

    def draw(self, seed: int, rungs: int | None = None) -> Witness:
        from hflz.backends.models.abstraction import find_diagram

        return Witness(find_diagram(self.product, rungs), holds=True)

    def check_witness(self, witness: Witness, oracle: Oracle) -> None:
        runs.check_run(self.product, runs.replay(self.model, witness.data), oracle)

    def check_proof(self, witness: Witness, oracle: Oracle) -> None:
        if "states" in witness.data:
            check_states(self.product, self._space, witness.data)
        else:
            from hflz.certificate.models.diagrams import check_diagram

            check_diagram(self.product, witness.data, oracle)


class BranchingGoal(SpecGoal):
    """Every initial state satisfies a formula of CTL or the μ-calculus. `labels` name its parts."""

    def __init__(self, model: Model, formula: Property, text: str, labels: Mapping[Property, str]) -> None:
        super().__init__(model, formula, text)
        self._labels = labels

    @cached_property
    def _fixpoints(self) -> Fixpoints:
        return Fixpoints(self.model, self.formula)

    def system(self, prefix: str) -> System:
        return lowering.fixpoint_system(self.model, self._fixpoints.formula, prefix)

    def searches(self) -> Sequence[Search]:
        return self._searches(self._play, self._find_run, self._draw)

    def _play(self, seed: int) -> Witness:
        from hflz.backends.models.parity import solve_game

        holds, data = solve_game(self._space, self._fixpoints.formula)
        return Witness(data, holds)

    def _stronger(self, avoided: int | None) -> LinearGoal | None:
        model, formula = self.model, self.formula
        found = sufficient(model, formula) if avoided is None else sufficient_without(model, formula, avoided)
        return found and LinearGoal(*found)

    def _planned(self, sets: Sequence[Sequence[Term]]) -> LinearGoal | None:
        found = linear(self.model, plans.planned(self.model, self.formula, sets), exact=False)
        return None if found is None else LinearGoal(self.model, found)

    def _draw(self, seed: int) -> Witness:
        found = self._by_fairness(seed, _FEW_RUNGS) or self._by_plans(seed) or self._by_fairness(seed, None)
        if found is None:
            raise Undecided("no diagram proves a formula of LTL that implies the spec")
        return Witness(found, holds=True)

    def _by_fairness(self, seed: int, rungs: int | None) -> Mapping[str, Any] | None:
        """A transition is worth avoiding if it can undo the progress of a number."""
        numbers = {each.term for each in self.model.variables if each.type.size is None}
        moving = [i for i, each in enumerate(self.model.transitions) if not numbers.isdisjoint(each.updates)]
        for avoided in None, *moving:
            with suppress(Undecided):
                if (goal := self._stronger(avoided)) is not None:
                    return {**goal.draw(seed, rungs).data, "avoided": avoided}
        return None

    def _by_plans(self, seed: int) -> Mapping[str, Any] | None:
        from hflz.backends.models.abstraction import diagram_of_invariant
        from hflz.backends.models.planning import Planner

        planners = [Planner(self.model, each) for each in plans.aims(self.model, self.formula).values()]
        growing = bool(planners)
        while growing:
            growing = True in [each.extend() for each in planners]
            if (goal := self._planned([each.sets for each in planners])) is None:
                break
            with suppress(Undecided):
                found = diagram_of_invariant(goal.product, goal.formula, seed)
                if found is None and not growing:
                    found = goal.draw(seed, _FEW_RUNGS).data
                if found is not None:
                    return {**found, "plans": [each.plan for each in planners]}
        return None

    @cached_property
    def _demands(self) -> list[tuple[Term, Property, bool]]:
        """For each conjunct `AG (a implies f)` or `a implies f`: `a`, `not f`, and whether it has the `AG`."""
        found = []
        for conjunct in p.conjuncts(as_ctl(self.model, self.formula)) if not self.model.recurrences else ():
            anywhere = conjunct.op == "all" and p.is_always(conjunct.args[0])
            for part in p.conjuncts(conjunct.args[0].args[1] if anywhere else conjunct):
                first, *rest = parts = p.conjuncts(p.negate(part)) or [p.TRUE]
                found.append(
                    (first.data, p.both(*rest), anywhere)
                    if first.op == "atom"
                    else (terms.TRUE, p.both(*parts), anywhere)
                )
        return found

    @cached_property
    def _traps(self) -> list[tuple[Term, Term, bool]]:
        """Those demands where `f` is `EF b`, with `not b`."""
        return [
            (arrival, denial.args[0].args[1].data, anywhere)
            for arrival, denial, anywhere in self._demands
            if _is_trap(denial)
        ]

    def _find_run(self, seed: int) -> Witness:
        """The search for a single run may never end, so it comes last, but for its first few steps."""
        with suppress(Undecided):
            return self._find_trap(seed, far=False)
        with suppress(Undecided):
            return self._weaker.unroll(seed, _FEW_STEPS)
        with suppress(Undecided):
            return self._find_dead_end(seed)
        with suppress(Undecided):
            return self._find_trap(seed, far=True)
        if self._weaker.formula is p.TRUE:
            raise Undecided("found no state in which a part of the spec is false")
        return self._weaker.unroll(seed)

    def _find_trap(self, seed: int, far: bool) -> Witness:
        from hflz.backends.models.traps import find_trap

        for i, (arrival, staying, anywhere) in enumerate(self._traps):
            if (run := find_trap(self.model, arrival, staying, anywhere=anywhere, seed=seed, far=far)) is not None:
                return Witness({**runs.encode(self.model, run), "trap": i})
        raise Undecided("found no trap")

    def _denied(self, denial: Property, state: State) -> LinearGoal | None:
        """If this holds, so does the denial in that state, since it has a fair run."""
        model = self.model
        there = Model(model.variables, runs.only(model, state), model.transitions, model.fairness)
        return None if (found := linear(there, denial, exact=False)) is None else LinearGoal(there, found)

    def _find_dead_end(self, seed: int) -> Witness:
        """A run to a state from which every fair run denies a demand. A short run that does not rules a state out."""
        from hflz.backends.models.traps import runs_to

        for i, (arrival, denial, anywhere) in enumerate(self._demands):
            if _is_trap(denial) or linear(self.model, denial, exact=False) is None:
                continue
            drawn = 0
            for run in islice(runs_to(self.model, arrival, anywhere=anywhere), _MOST_DEAD_ENDS):
                goal = self._denied(denial, run.states[-1])
                with suppress(Undecided):
                    if not goal or drawn == _MOST_DIAGRAMS or goal.unroll(seed, _FEW_STEPS):
                        continue
                drawn += 1
                with suppress(Undecided):
                    assert goal
                    return Witness({**runs.encode(self.model, run), "demand": i, "denial": goal.draw(seed).data})
        raise Undecided("found no state in which a part of the spec is false")

    @cached_property
    def _weaker(self) -> LinearGoal:
        return LinearGoal(self.model, necessary(self.formula))

    def _drawn(self, data: Mapping[str, Any]) -> LinearGoal | None:
        """What the diagram of this evidence has to prove."""
        if "plans" in data:
            pairs = zip(plans.aims(self.model, self.formula).values(), data["plans"], strict=True)
            return self._planned([plans.sets_of(self.model, aim, plan) for aim, plan in pairs])
        return self._stronger(None if data["avoided"] is None else runs.require_index(data["avoided"], self.model.idle))

    def check_proof(self, witness: Witness, oracle: Oracle) -> None:
        if "nodes" in witness.data:
            if (goal := self._drawn(witness.data)) is None:
                raise Rejected("a diagram cannot prove this spec")
            goal.check_proof(witness, oracle)
            return
        root = self._fixpoints.formula
        starts = ((root, state) for state in self._space.initial())
        check_strategy(Game(self._space, root), starts, witness.data["strategy"], witness.data["positions"])

    def check_witness(self, witness: Witness, oracle: Oracle) -> None:
        data = witness.data
        if "trap" in data:
            arrival, staying, anywhere = self._traps[runs.require_index(data["trap"], len(self._traps))]
            run = runs.replay(self.model, data)
            if run.steps and not anywhere:
                raise Rejected("this part of the spec speaks only of initial states")
            runs.check_trap(self.model, run, arrival, staying, oracle)
            return
        if "demand" in data:
            arrival, denial, anywhere = self._demands[runs.require_index(data["demand"], len(self._demands))]
            run = runs.replay(self.model, data)
            runs.require_inside(self.model, run.states[-1], arrival)
            if (
                (run.steps and not anywhere)
                or run.loop is not None
                or not (goal := self._denied(denial, run.states[-1]))
            ):
                raise Rejected("this run cannot show that part of the spec to be false")
            goal.check_proof(Witness(data["denial"], holds=True), oracle)
            return
        if "strategy" not in data:
            self._weaker.check_witness(witness, oracle)
            return
        root, start = p.negate(self._fixpoints.formula), runs.values_of(self.model.variables, data["start"])
        if not self._space.is_initial(start):
            raise Rejected("the play does not start in an initial state")
        check_strategy(Game(self._space, root), [(root, start)], data["strategy"], data["positions"])

    def _trace(self, data: Mapping[str, Any]) -> display.Trace:
        if "demand" in data:
            label = self._labels.get(p.negate(self._demands[data["demand"]][1]))
            part = f"`{label}`" if label else "the spec"
            note = f"{part} is false here, as a proof about all runs from this state shows"
            return display.trace_of(self.model, runs.replay(self.model, data), note)
        if "trap" not in data:
            return self._play_out(data) if "strategy" in data else super()._trace(data)
        run, aim = runs.replay(self.model, data), terms.not_(self._traps[data["trap"]][1])
        region = display.condition(self.model, run.region or terms.TRUE)
        wanted = display.condition(self.model, aim)
        note = f"no state with {wanted} can be reached from here, since no step leaves the set: {region}"
        return display.trace_of(self.model, run, note)

    def _play_out(self, data: Mapping[str, Any]) -> display.Trace:
        """Follows the refuter's strategy for as long as it has only one line to follow."""
        root, start = p.negate(self._fixpoints.formula), runs.values_of(self.model.variables, data["start"])
        game = Game(self._space, root)
        graph = played(game, [(root, start)], iter(data["strategy"]), data["positions"])
        position, steps, seen = (root, start), list[Step](), dict[Position, int]()
        blamed = 0, "the spec"
        while position not in seen:
            seen[position] = len(steps)
            formula, state = position
            origin = self._fixpoints.origins.get(p.negate(formula), p.negate(formula))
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


def _is_trap(denial: Property) -> bool:
    return denial.op == "all" and p.is_always(denial.args[0]) and denial.args[0].args[1].op == "atom"


def goal_for(model: Model, formula: Property, text: str, labels: Mapping[Property, str]) -> SpecGoal:
    """What can be said in LTL is, since a run then shows a failure."""
    if (equivalent := linear(model, as_ctl(model, formula))) is not None:
        return LinearGoal(model, equivalent, text)
    return BranchingGoal(model, formula, text, labels)
