"""That a formula holds of a model, and which evidence shows that or the opposite. See docs/internals/evidence.md."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from hflz.certificate.models import plans, runs
from hflz.certificate.models.diagrams import check_diagram
from hflz.certificate.models.games import Game, check_strategy
from hflz.certificate.models.graphs import check_states
from hflz.certificate.models.runs import Run
from hflz.logic.system import System
from hflz.temporal import properties as p
from hflz.temporal.models import lowering
from hflz.temporal.models.branching import Fixpoints, as_ctl, linear, sufficient, sufficient_without
from hflz.temporal.models.model import Fairness, Model, Rules, taken, with_idle
from hflz.temporal.models.product import Product
from hflz.temporal.models.space import Space, State
from hflz.temporal.properties import Property
from hflz.temporal.words import necessary
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle
from hflz_chc.terms import Term

Data = Mapping[str, Any]


class LinearClaim:
    """Every run satisfies a formula of LTL."""

    def __init__(self, model: Model, formula: Property) -> None:
        self.model, self.formula = model, formula

    @cached_property
    def product(self) -> Product:
        return Product(self.model, p.negate(self.formula))

    def system(self, prefix: str) -> System:
        return lowering.linear_system(self.model, self.formula, prefix)

    @cached_property
    def conjuncts(self) -> list["LinearClaim"]:
        """Each has a far smaller automaton than all together."""
        return [LinearClaim(self.model, each) for each in p.conjuncts(self.formula)]

    def check_proof(self, data: Data, oracle: Oracle) -> None:
        if "conjuncts" in data:
            for claim, proof in zip(self.conjuncts, data["conjuncts"], strict=True):
                claim.check_proof(proof, oracle)
        elif "states" in data:
            check_states(self.product, data)
        else:
            check_diagram(self.product, data, oracle)

    def check_failure(self, data: Data, oracle: Oracle) -> None:
        run = runs.replay(self.model, data)
        if "onward" not in data:
            runs.check_run(self.product, run, oracle)
            return
        if run.loop is not None:
            raise Rejected("a run that goes on by a policy has no loop")
        path = [runs.require_index(each, self.model.idle) for each in data["policy"]]
        self.onward(run, path, runs.read_rules(self.model, data["rules"])).check_proof(data["onward"], oracle)

    def onward(self, run: Run, path: Sequence[int], rules: Rules) -> "LinearClaim":
        """If this holds, the run can be continued to break the formula: by only these steps, in any fair order."""
        model, owed = self.model, self.product.automaton.owed[runs.followed(self.product, run)[0][-1]]
        moves = [each._replace(guard=terms.FALSE, enabled=terms.FALSE) for each in model.transitions[:-1]]
        for number, own in zip(path, rules, strict=True):
            enabled = model.along([number], [own]).condition
            guard = terms.and_([enabled, terms.all_equal([each.term for each in moves[number].choices], own)])
            moves[number] = moves[number]._replace(
                guard=terms.or_([moves[number].guard, guard]), enabled=terms.or_([moves[number].enabled, enabled])
            )
        fairness = [Fairness(moves[number].enabled, taken(number)) for number in dict.fromkeys(path)]
        steered = Model(model.variables, runs.only(model, run.states[-1]), with_idle(moves), fairness)
        is_real = p.always(p.atom(terms.implies(taken(model.idle), model.transitions[-1].enabled)))
        met = [p.either(p.negate(_recurs(request)), _recurs(response)) for request, response in model.conditions]
        return LinearClaim(steered, p.both(owed, is_real, *met))


def _recurs(term: Term) -> Property:
    return p.atom(term) if term.op == "const" else p.always(p.eventually(p.atom(term)))


class Demand(NamedTuple):
    """The spec fails if the `denial` holds in a state with `arrival`: `anywhere` on a run, or at its start."""

    arrival: Term
    denial: Property
    anywhere: bool

    @property
    def forks(self) -> list[Property]:
        """The disjunctions in the denial that have several temporal operands."""
        parts = p.subformulas(self.denial)
        return [each for each in parts if each.op == "or" and sum(arg.op != "atom" for arg in each.args) > 1]

    def narrowed(self, picks: Sequence[int]) -> Property:
        """Implies the denial. Of each of the first forks it keeps the atom and the operand that is picked."""
        picked = dict(zip(self.forks, picks, strict=False))

        def kept(part: Property, args: Sequence[Property]) -> Property | None:
            if part not in picked:
                return None
            return p.either(*[each for each in part.args if each.op == "atom"], args[picked[part]])

        return p.rewritten(self.denial, kept)

    @property
    def staying(self) -> Term | None:
        """`p` if the denial is `AG p`."""
        path = self.denial.args[0] if self.denial.op == "all" else p.TRUE
        return path.args[1].data if p.is_always(path) and path.args[1].op == "atom" else None


class BranchingClaim:
    """Every initial state satisfies a formula of CTL or the μ-calculus."""

    def __init__(self, model: Model, formula: Property) -> None:
        self.model, self.formula = model, formula

    @cached_property
    def fixpoints(self) -> Fixpoints:
        return Fixpoints(self.model, self.formula)

    @cached_property
    def space(self) -> Space:
        return Space(self.model)

    def system(self, prefix: str) -> System:
        return lowering.fixpoint_system(self.model, self.fixpoints.formula, prefix)

    @cached_property
    def weaker(self) -> LinearClaim:
        """It follows from this one."""
        return LinearClaim(self.model, necessary(self.formula))

    def stronger(self, avoided: int | None) -> LinearClaim | None:
        """This one follows from it."""
        model, formula = self.model, self.formula
        found = sufficient(model, formula) if avoided is None else sufficient_without(model, formula, avoided)
        return found and LinearClaim(*found)

    def planned(self, sets: Sequence[Sequence[Term]]) -> LinearClaim | None:
        """This one follows from it, given the sets of a plan for each aim."""
        found = linear(self.model, plans.planned(self.model, self.formula, sets), exact=False)
        return None if found is None else LinearClaim(self.model, found)

    @cached_property
    def demands(self) -> list[Demand]:
        """One for each conjunct `AG (a implies f)` or `a implies f`."""
        found = []
        for conjunct in p.conjuncts(as_ctl(self.model, self.formula)):
            anywhere = conjunct.op == "all" and p.is_always(conjunct.args[0])
            for part in p.conjuncts(conjunct.args[0].args[1] if anywhere else conjunct):
                parts = p.conjuncts(p.negate(part))
                arrival = terms.and_([each.data for each in parts if each.op == "atom"])
                found.append(Demand(arrival, p.both(*[each for each in parts if each.op != "atom"]), anywhere))
        return found

    @cached_property
    def traps(self) -> list[Demand]:
        """Under recurrences a trap shows nothing, since it may have no run."""
        return [each for each in self.demands if each.staying is not None and not self.model.recurrences]

    def at(self, state: State, formula: Property) -> "Claim":
        return claim_for(self.model.starting(runs.only(self.model, state)), formula)

    def check_proof(self, data: Data, oracle: Oracle) -> None:
        if "strategy" in data:
            root = self.fixpoints.formula
            starts = ((root, state) for state in self.space.initial())
            check_strategy(Game(self.space, root), starts, data["strategy"], data["positions"])
            return
        if "plans" in data:
            pairs = zip(plans.aims(self.model, self.formula).values(), data["plans"], strict=True)
            claim = self.planned([plans.sets_of(self.model, aim, plan, oracle) for aim, plan in pairs])
        else:
            avoided = data["avoided"]
            claim = self.stronger(None if avoided is None else runs.require_index(avoided, self.model.idle))
        if claim is None:
            raise Rejected("a diagram cannot prove this spec")
        claim.check_proof(data, oracle)

    def check_failure(self, data: Data, oracle: Oracle) -> None:
        if "trap" in data:
            trap = self.traps[runs.require_index(data["trap"], len(self.traps))]
            assert trap.staying is not None
            runs.check_trap(self.model, self._arriving(trap, data), trap.staying, oracle)
        elif "demand" in data:
            demand = self.demands[runs.require_index(data["demand"], len(self.demands))]
            state = self._arriving(demand, data).states[-1]
            self.at(state, demand.narrowed(data["picks"])).check_proof(data["denial"], oracle)
            if self.model.recurrences:
                self.at(state, p.FALSE).check_failure(data["run"], oracle)
        elif "strategy" in data:
            root, start = p.negate(self.fixpoints.formula), runs.values_of(self.model.variables, data["start"])
            if not self.space.is_initial(start):
                raise Rejected("the play does not start in an initial state")
            check_strategy(Game(self.space, root), [(root, start)], data["strategy"], data["positions"])
        else:
            self.weaker.check_failure(data, oracle)

    def _arriving(self, demand: Demand, data: Data) -> Run:
        run = runs.replay(self.model, data)
        if run.loop is not None or (run.steps and not demand.anywhere):
            raise Rejected("this run cannot show that part of the spec to be false")
        runs.require_inside(self.model, run.states[-1], demand.arrival)
        return run


Claim = LinearClaim | BranchingClaim


def claim_for(model: Model, formula: Property) -> Claim:
    """What can be said in LTL is, since a run then shows a failure."""
    equivalent = linear(model, as_ctl(model, formula))
    return BranchingClaim(model, formula) if equivalent is None else LinearClaim(model, equivalent)
