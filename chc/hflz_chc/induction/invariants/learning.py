"""Chooses an invariant for a loop: atoms that hold in the reached states and exclude those that go wrong."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from hflz_chc.induction.evaluation import Code
from hflz_chc.induction.invariants.atoms import Atoms
from hflz_chc.induction.invariants.loops import Loop
from hflz_chc.induction.invariants.reaching import Runs, State
from hflz_chc.induction.proving.patterns import calls_in, occurs, orientations
from hflz_chc.induction.values import Value, from_term
from hflz_chc.support.subsets import thinned
from hflz_chc.terms import INT, TRUE, Term, and_, free_variables, implies, substitute, subterms
from hflz_chc.terms.conjectures import Definitions

_TESTS, _STEPS, _MOST_STATES, _FEWEST_STATES = 250, 12, 400, 12
_MUTANTS, _MOST_WRONG = 500, 12
_MOST_ROUNDS, _MOST_ATOMS, _RIVALS = 14, 1500, 8


class Learner:
    def __init__(self, runs: Runs, definitions: Definitions, loop: Loop) -> None:
        self._runs, self._definitions, self._loop = runs, definitions, loop
        self._variables = [*loop.ghosts, *loop.step]
        self._codes: dict[Term, Code] = {}
        self._states = self._reached()
        self._confirmed: dict[Term, bool] = {}
        self._wrong: list[State] = []

    def _value(self, term: Term, state: Sequence[Value]) -> Value:
        if term not in self._codes:
            self._codes[term] = self._runs.code(term, self._variables)
        return self._codes[term](*state)

    def _changed(self, state: Sequence[Value], values: dict[Term, Term]) -> State:
        return (*state[: len(self._loop.ghosts)], *[self._value(values[each], state) for each in self._loop.step])

    def _reached(self) -> list[State]:
        loop, found = self._loop, dict[State, None]()
        for test in self._runs.tests(loop.ghosts, _TESTS):
            state = (*test, *[None] * len(loop.step))
            if self._value(loop.premise, state):
                state = self._changed(state, loop.start)
                for _ in range(_STEPS if None not in state and self._value(loop.claim, state) else 0):
                    if None in state:
                        break
                    found[state] = None
                    state = self._changed(state, loop.step) if self._value(loop.goes_on, state) else (None,)
        return self._runs.some(list(found), _MOST_STATES)

    def invariants(self) -> Iterator[Term]:
        """Each passes the tests. One from the claim alone comes first, if there is one."""
        if len(self._states) >= _FEWEST_STATES:
            atoms = Atoms(self._runs, self._definitions, self._loop, self._variables, self._states)
            pool = list(dict.fromkeys(atoms.from_the_claim()))
            if (first := self._chosen(pool)) is not None:
                yield first
            others = sorted(islice(atoms.from_the_functions(), _MOST_ATOMS), key=self._cost)
            pool = list(dict.fromkeys([*pool, *others]))
            if (second := self._chosen(pool)) not in (None, first):
                assert second is not None
                yield second

    def _cost(self, atom: Term) -> float:
        """An equation for a variable says much, and a call on a computed number is often an accident."""
        parts = subterms([atom])
        calls = [each for each in parts if each.op == "call"]
        odd = sum(arg.sort is INT and arg.op != "var" and bool(calls_in([arg])) for each in calls for arg in each.args)
        is_definition = atom.op == "=" and any(left in self._loop.step for left, _ in orientations(atom))
        return len(calls) + 0.2 * len(parts) + 4 * odd + (atom.op == "or") - 2.5 * is_definition

    def _whole(self, atoms: Sequence[Term]) -> Term:
        loop = self._loop
        return and_([loop.domain, loop.link if loop.done in free_variables(*atoms) else TRUE, *atoms])

    def _chosen(self, pool: list[Term]) -> Term | None:
        chosen: list[Term] = []
        for _ in range(_MOST_ROUNDS):
            if not (wrong := self._objections(chosen)):
                return self._whole(self._pruned(chosen))
            while wrong:
                if atom := self._excluding(pool, wrong):
                    chosen.append(atom)
                    wrong = [each for each in wrong if self._value(atom, each) is not False]
                    continue
                # No atom excludes this state, so those that its successor breaks are of no use.
                following = self._changed(wrong[0], self._loop.step)
                broken = [each for each in chosen if None not in following and self._value(each, following) is False]
                if not broken or self._value(self._loop.claim, wrong[0]) is False:
                    return None
                chosen, pool, wrong = (
                    [each for each in chosen if each not in broken],
                    [each for each in pool if each not in broken],
                    [],
                )
        return None

    def _excluding(self, pool: Iterable[Term], wrong: Sequence[State]) -> Term | None:
        """Of the first few atoms that exclude the first state, one that excludes many."""
        rivals = islice(
            (each for each in pool if self._value(each, wrong[0]) is False and self._is_kept(each)), _RIVALS
        )
        scores = {
            atom: sum(self._value(atom, each) is False for each in wrong) * 0.85**rank
            for rank, atom in enumerate(rivals)
        }
        return max(scores, key=scores.__getitem__, default=None)

    def _is_kept(self, atom: Term) -> bool:
        if atom not in self._confirmed:
            self._confirmed[atom] = all(self._value(atom, each) is not False for each in self._states)
        return self._confirmed[atom]

    def _pruned(self, chosen: list[Term]) -> list[Term]:
        return thinned(chosen, lambda rest: not self._objections(rest, 1), sorted(chosen, key=lambda each: -each.size))

    def _objections(self, atoms: Sequence[Term], most: int = _MOST_WRONG) -> list[State]:
        """States that meet the invariant, but break the claim, or the invariant at the next step."""
        loop, invariant = self._loop, self._whole(atoms)
        allowed = and_([loop.premise, invariant])
        is_fine = implies(allowed, and_([loop.claim, implies(loop.goes_on, substitute(invariant, loop.step))]))
        candidates = (each for source in (self._wrong, self._mutants(atoms)) for each in source)
        found = list(islice((each for each in candidates if self._value(is_fine, each) is False), most))
        for obligation in [] if found else loop.obligations(and_([invariant, loop.link]))[:-1]:
            if values := self._runs.tester.counterexample(obligation, 30):
                pairs = zip(self._variables, self._states[0], strict=True)
                found.append(tuple([from_term(values[each]) if each in values else other for each, other in pairs]))
        self._wrong = list(dict.fromkeys([*self._wrong, *found]))
        return found

    def _mutants(self, atoms: Sequence[Term]) -> Iterator[State]:
        """Reached states with a change, after which the variables that an atom defines are computed again."""
        loop, random = self._loop, self._runs.random
        free = [self._variables.index(each) for each in loop.step if each not in (loop.done, loop.rest)]
        pairs = [pair for atom in atoms if atom.op == "=" for pair in orientations(atom)]
        defined = {
            self._variables.index(left): right for left, right in pairs if left in loop.step and not occurs(left, right)
        }
        for _ in range(_MUTANTS if free else 0):
            state, other = list(random.choice(self._states)), random.choice(self._states)
            changed = random.sample(free, random.randint(1, len(free)))
            for position in changed:
                sort, luck = self._variables[position].sort, random.random()
                if luck < 0.3:
                    state[position] = self._runs.tester.generator.value(sort, random.randint(0, 3), 3)
                else:
                    state[position] = (
                        state[position] + random.choice((-1, 1)) if sort is INT and luck < 0.6 else other[position]
                    )
            for position in sorted(defined, key=lambda each: each in changed):
                if position in free and None not in state:
                    state[position] = self._value(defined[position], state)
            if None not in state:
                yield tuple(state)
