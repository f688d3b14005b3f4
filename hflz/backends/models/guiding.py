"""Plans that grow from examples: a state that a run reaches, and a path from there into the sets so far.

Each step of such a path becomes a phase, with rules for its choices. Steps that repeat become a loop with a rank.
An invariant shows in the end that no state is left out.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from hflz.backends.models.exploring import Guesser
from hflz.backends.models.invariants import kept_out
from hflz.backends.models.linear import FEW_RUNGS, by_diagram
from hflz.backends.models.symmetry import images
from hflz.backends.models.traps import nearest_states
from hflz.backends.models.unrolling import read_run, unroller
from hflz.certificate.models.claims import BranchingClaim, Data, LinearClaim
from hflz.certificate.models.plans import Aim, Phase, aims, leading_into, way_out
from hflz.certificate.models.ranks import Rank, counting
from hflz.certificate.models.runs import Run, only, print_rules
from hflz.temporal import properties as p
from hflz.temporal.models.evaluation import assignment
from hflz.temporal.models.model import Model, Passage
from hflz.temporal.models.quantifiers import boundary
from hflz.temporal.models.space import Space, State, Step
from hflz_chc import terms
from hflz_chc.engines.cubes import Valuation
from hflz_chc.engines.predicates import surviving
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.smtlib.printer import print_term
from hflz_chc.support.subsets import thinned
from hflz_chc.terms import BOOL, INT, REAL, Term

_MOST_PHASES, _MOST_ROUNDS, _MOST_FAILED_LOOPS = 400, 40, 40
_LONGEST_PATH, _LONGEST_LOOP = 24, 4
_MOST_BLIND = 20
"""Paths from any state at all, for one that is far from the sets whatever its numbers are."""
_NEAR = 6
"""A path of more steps is first looked for from a like state with other numbers."""

_Move = tuple[int, tuple[Term, ...]]
"""A transition, and the rules for its choices."""


def guided_plans(claim: BranchingClaim, seed: int) -> dict[str, Any]:
    guides = [Guide(claim.model, each, seed) for each in aims(claim.model, claim.formula).values()]

    def rest() -> LinearClaim:
        if not guides or (found := claim.planned([each.sets for each in guides])) is None:
            raise Undecided("the spec has no part that takes a plan")
        return found

    def everywhere() -> LinearClaim:
        return LinearClaim(claim.model, p.always(p.atom(terms.and_([terms.or_(each.sets) for each in guides]))))

    if all(each.op != "until" for each in p.subformulas(rest().formula)):
        proof = _grown(guides, rest, seed, anywhere=any(each.anywhere for each in claim.demands))
    else:
        # No invariant shows that something comes about. So the plans take in what they can, and a diagram follows.
        with suppress(Undecided):
            _grown(guides, everywhere, seed, anywhere=True)
        proof = by_diagram(rest(), seed, FEW_RUNGS).data
    return {**proof, "plans": [each.plan for each in guides]}


def _grown(guides: Sequence["Guide"], rest: Callable[[], LinearClaim], seed: int, *, anywhere: bool) -> Data:
    """Takes in states until an invariant proves the `rest`. If that is about states `anywhere`, many at a time."""
    space = Space(model := rest().model)

    def take_in(state: State) -> bool:
        return True in [each.take_in(state) for each in guides]

    for _ in range(_MOST_ROUNDS):
        if isinstance(found := kept_out(rest().product, "backward-whole", seed), dict):
            return found
        state, moves = found
        for move in moves:
            state = (space.step(state, *move) or Step(*move, state)).target
        if not take_in(state):
            raise Undecided("no short path leads from a reachable state to the aim")
        # Each round costs a search for an invariant, so it pays to take in what else is plainly missing.
        pending = [*nearest_states(model, state), *images(model, state)] if anywhere else []
        is_missing = rest().product.ends
        for near in pending:
            if is_missing(near)[0]:
                if not take_in(near):
                    break
                is_missing = rest().product.ends
                pending += images(model, near)
    raise Undecided("the plan keeps growing")


class Guide:
    """`sets` are those of the `plan`."""

    def __init__(self, model: Model, aim: Aim, seed: int) -> None:
        self._model, self._aim = model, aim
        self.plan: list[Phase] = []
        self.sets = [aim.aim]
        self._ways: list[tuple[_Move, ...]] = [()]
        """For each set, the first moves on its way to the aim."""
        self._path = unroller(model.system, seed)
        self._failed_loops = self._blind = 0

    def take_in(self, state: State) -> bool:
        """Adds phases until the state lies in a set, and says whether it added any."""
        model, before = self._model, len(self.sets)
        while len(self.sets) < _MOST_PHASES and self._set_with(state) is None and self._holds(self._aim.way, state):
            if self._aim.endless and self._stay_for_ever(state):
                continue
            exactly = only(model, state)
            run = self._run_from(exactly, _NEAR) or self._run_from(self._like(state), _NEAR)
            if (run := run or self._run_from(exactly, _LONGEST_PATH) or self._any_run(state)) is None:
                break
            for source, step in reversed(list(zip(run.states, run.steps, strict=False))):
                if self._set_with(source) is None:
                    self._add_step(source, step)
        return len(self.sets) > before

    def _holds(self, term: Term, state: State) -> bool:
        return bool(self._valuation(state).value(term))

    def _valuation(self, state: State, more: Mapping[Term, Any] = {}) -> Valuation:
        return Valuation({**dict(zip(self._model.state, state, strict=True)), **more}.__getitem__)

    def _set_with(self, state: State) -> int | None:
        valuation = self._valuation(state)
        return next((i for i, each in enumerate(self.sets) if valuation.value(each)), None)

    def _like(self, state: State) -> Term:
        """States that are still missing, with the same small values and parameters, and numbers nearer to the aim."""
        facts, values = [terms.not_(terms.or_(self.sets))], assignment(self._model.state, state)
        for variable, type, frozen, _ in self._model.variables:
            value = values[variable]
            if frozen or type.names or variable.sort is BOOL:
                facts.append(terms.eq(variable, value))
            else:
                zero = terms.num(0, variable.sort)
                facts += [
                    type.admits(variable),
                    terms.ge(variable, zero) if value.data >= 0 else terms.le(variable, zero),
                ]
        return terms.and_(facts)

    def _any_run(self, state: State) -> Run | None:
        """From a state that is still missing, and has the same parameters."""
        model, self._blind = self._model, self._blind + 1
        frozen = [each.term for each in model.variables if each.frozen]
        same = terms.all_equal(frozen, terms.substitute_all(frozen, assignment(model.state, state)))
        start = terms.and_([model.typed, same, terms.not_(terms.or_(self.sets))])
        return self._run_from(start, 1) if self._blind <= _MOST_BLIND else None

    def _run_from(self, start: Term, longest: int) -> Run | None:
        """A shortest one into the sets."""
        path, covered = self._path, terms.or_(self.sets)
        with path.solver.scope():
            path.add(start, 0)
            for depth in range(1, longest + 1):
                path.add(self._aim.way, depth - 1)
                path.add(path.system.step, depth - 1)
                with path.solver.scope():
                    path.add(covered, depth)
                    if path.solver.satisfiable():
                        return read_run(self._model, path, depth)
        return None

    def _add_step(self, source: State, step: Step) -> None:
        target = self._set_with(step.target)
        assert target is not None
        move = step.transition, self._rules(source, step, self.sets[target])
        way = (move, *self._ways[target])[: 2 * _LONGEST_LOOP]
        for size in range(1, _LONGEST_LOOP + 1):
            is_repeated = [number for number, _ in way[:size]] == [number for number, _ in way[size : 2 * size]]
            if is_repeated and self._add_loop(source, way[:size], is_endless=False):
                return
        self.plan.append(Phase(target, [move[0]], {}, print_rules([move[1]])))
        self.sets.append(leading_into(self.sets[target], self._passage([move])))
        self._ways.append(way)

    def _passage(self, moves: Sequence[_Move]) -> Passage:
        return self._model.along([number for number, _ in moves], [rules for _, rules in moves], self._aim.way)

    def _rules(self, source: State, step: Step, target: Term) -> tuple[Term, ...]:
        """Terms for the choices that serve here, and in as many other states as may be."""
        transition = self._model.transitions[step.transition]
        choices = [each.term for each in transition.choices]
        valuation = self._valuation(source, dict(zip(choices, step.choices, strict=True)))
        wanted = terms.and_([transition.guard, terms.substitute(target, transition.updates)])
        literals, rules = valuation.cube(wanted) if choices else [], list(choices)
        for choice, value in assignment(choices, step.choices).items():
            for rule in *_bounds(choice, literals, valuation), value:
                changed = terms.substitute_all(literals, {choice: rule})
                if all(map(valuation.value, changed)):
                    break
            literals, rules = changed, terms.substitute_all(rules, {choice: rule})
        return tuple(rules)

    def _stay_for_ever(self, state: State) -> bool:
        """By one transition."""
        steps = {each.transition: each for each in Space(self._model, Guesser()).steps(state)}
        moves = ((number, self._rules(state, step, self._aim.way)) for number, step in steps.items())
        return any(self._add_loop(state, [each], is_endless=True) for each in moves)

    def _add_loop(self, state: State, moves: Sequence[_Move], *, is_endless: bool) -> bool:
        """Its set starts as all that holds in the state and that a round keeps. What it does not need then goes."""
        passage, covered, solver = self._passage(moves), terms.or_(self.sets), Solver()
        if self._failed_loops == _MOST_FAILED_LOOPS or not self._holds(passage.condition, state):
            return False
        self._failed_loops += 1
        under_way = [terms.not_(covered), terms.not_(terms.substitute(covered, passage.end))]
        facts = self._facts(state, passage, covered)
        facts = surviving(solver, {each: terms.substitute(each, passage.end) for each in facts}, under_way)

        def works(kept: Sequence[Term], rank: Rank | None) -> bool:
            return not solver.satisfiable(way_out(terms.and_(kept), passage, covered, rank))

        ranks: list[Rank | None] = [None] if is_endless else list(self._ranks(state, passage, covered))
        if not works(facts, None) or not (found := list(islice((each for each in ranks if works(facts, each)), 1))):
            return False
        self._failed_loops -= 1
        self.sets.append(region := terms.and_(thinned(facts, lambda kept: works(kept, found[0]))))
        rules, rank = print_rules([own for _, own in moves]), found[0] and found[0].printed()
        self.plan.append(Phase(None, [number for number, _ in moves], {}, rules, print_term(region), rank))
        self._ways.append(())
        return True

    def _facts(self, state: State, passage: Passage, covered: Term) -> list[Term]:
        """What holds in the state. The more particular a fact is, the later it comes."""
        model, valuation = self._model, self._valuation(state)
        atoms = terms.comparisons([passage.condition, covered])
        sides = [side for each in atoms if each.op == "=" for side in (terms.le(*each.args), terms.ge(*each.args))]
        facts = [*terms.conjuncts(passage.condition), *terms.conjuncts(model.typed), *terms.conjuncts(model.initial)]
        facts += [*sides, *atoms, *map(terms.not_, atoms)]
        for each in model.state:
            if (
                each.sort is INT
                and (change := terms.sub(passage.end[each], each)).op == "const"
                and abs(change.data) > 1
            ):
                facts.append(
                    terms.eq(rest := terms.mod(each, terms.num(abs(change.data))), terms.num(valuation.value(rest)))
                )
        facts += terms.conjuncts(only(model, state))
        return [each for each in dict.fromkeys(facts) if valuation.value(each)]

    def _ranks(self, state: State, passage: Passage, covered: Term) -> Iterator[Rank]:
        """The distances to bounds that a round shortens. A real counts in what it loses, or in a parameter."""
        valuation = self._valuation(state)
        rates = [each.term for each in self._model.variables if each.frozen and each.term.sort is REAL]
        for atom in terms.comparisons([passage.condition, covered]):
            for height in terms.sub(*atom.args), terms.sub(*atom.args[::-1]):
                loss = terms.sub(height, terms.substitute(height, passage.end))
                if valuation.value(height) >= 0 and (amount := valuation.value(loss)) > 0:
                    units = [loss, terms.num(amount, REAL), *rates] if height.sort is REAL else []
                    yield from [Rank(height, each) for each in dict.fromkeys(units)] or [counting(height)]


def _bounds(choice: Term, literals: Sequence[Term], valuation: Valuation) -> Iterator[Term]:
    """What the choice equals, its tightest bounds, and values just within those."""
    found = [(each.op, bound) for each in literals if (bound := boundary(choice, each)) is not None]
    yield from [value for op, (value, _) in found if op == "="]
    low = max([value for op, (value, upper) in found if not upper], key=valuation.value, default=None)
    high = min([value for op, (value, upper) in found if upper], key=valuation.value, default=None)
    yield from [each for each in (high, low) if each is not None]
    if choice.sort is REAL and low is not None and high is not None:
        yield terms.real_div(terms.add([low, high]), terms.num(2, REAL))
    elif choice.sort is REAL:
        yield from [terms.add([each, terms.num(by, REAL)]) for each, by in ((low, 1), (high, -1)) if each is not None]
