"""Runs the clauses on small random inputs, for states that each predicate surely has."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice, zip_longest
from random import Random

from hflz_chc.clauses import Clause
from hflz_chc.engines.quantified.array_values import State, Table, Value, same, with_tables
from hflz_chc.engines.quantified.roles import Roles
from hflz_chc.evidence import parameters
from hflz_chc.terms import BOOL, INT, Predicate, Sort, Term, free_variables

_WANTED, _ENOUGH, _FROM_ONE_RUN, _OF_ONE_SHAPE, _LEAST_RUNS = 160, 50, 6, 8, 150
_MOST_RUNS, _MOST_STEPS, _STEPS_IN_A_RUN, _TRIES = 1500, 15_000, 250, 6
_LENGTHS = (1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7)
_LARGEST = 1 << 70


class _Inputs:
    """The arrays of one run are alike, and often in order, so that a precondition has a chance."""

    def __init__(self, random: Random, constants: Sequence[int]) -> None:
        self._random = random
        near = [each + step for each in constants for step in (0, 0, 0, 1, -1)]
        spreads = [range(2), range(3), range(-3, 4), range(8), range(1, 9), range(-20, 20), range(-20, 20)]
        self._values: Sequence[int] = random.choice([*spreads, *[near, constants] * 2] if near else spreads)
        self._length = random.choice(_LENGTHS)
        self._order = random.choice(("any", "any", "any", "any", "rising", "rising", "strict", "falling", "mirrored"))

    def value(self, sort: Sort) -> Value:
        random = self._random
        if sort is BOOL or sort is INT:
            return random.random() < 0.5 if sort is BOOL else random.choice(self._values)
        table = Table(cache(lambda index: self.value(sort.args[1])))
        if sort.args[1] is INT and self._order != "any":
            cells = [self.value(INT) for _ in range(self._length)]
            if self._order == "mirrored":
                cells = cells[: len(cells) // 2] + cells[: (len(cells) + 1) // 2][::-1]
            else:
                cells.sort(reverse=self._order == "falling")
                cells = [each + place * (self._order == "strict") for place, each in enumerate(cells)]
            table.update(enumerate(cells))
        return table

    def position(self) -> int:
        """An array is often as long as its ordered part."""
        random = self._random
        return self._length if random.random() < 0.5 else random.randint(-1, self._length)

    def address(self) -> int:
        return self._random.choice((-1, -2, -3, -4))

    def integer(self) -> int:
        return self.position() if self._random.random() < 0.6 else int(self.value(INT))


class _Rule:
    def __init__(self, clause: Clause, roles: Roles) -> None:
        assert clause.head is not None
        self.clause, self.target = clause, clause.head.predicate
        args = [arg for atom in clause.body for arg in atom.args]
        bound = {arg: position for position, arg in reversed(list(enumerate(args))) if arg.op == "var"}
        free = [each for each in free_variables(clause.constraint, *clause.atoms) if each not in bound]
        self._positions, self._makers = list(bound.values()), [_maker(clause, each, roles) for each in free]
        self._compared = [position for position, arg in enumerate(args) if bound.get(arg) != position]
        self._test = with_tables([clause.constraint, *[args[each] for each in self._compared]], [*bound, *free])
        self._head = with_tables(clause.head.args, [*bound, *free])

    def fire(self, args: State, inputs: _Inputs) -> State | None:
        """`args` are those of all the atoms of the body."""
        known = [args[position] for position in self._positions]
        for _ in range(1 if not self._makers else _TRIES if self.clause.body else 4 * _TRIES):
            values = [*known, *[make(inputs) for make in self._makers]]
            holds, *found = self._test(*values)
            if holds and all(same(args[at], each) for at, each in zip(self._compared, found, strict=True)):
                return self._head(*values)
        return None


def _maker(clause: Clause, variable: Term, roles: Roles) -> Callable[[_Inputs], Value]:
    is_index, is_value = roles.is_index(clause, variable), roles.is_value(clause, variable)
    if variable.sort is not INT or (is_value and not is_index):
        return lambda inputs: inputs.value(variable.sort)
    if roles.is_address(clause, variable) and not is_index:
        return _Inputs.address
    return _Inputs.position if is_index and not is_value else _Inputs.integer


def sample(clauses: Sequence[Clause], roles: Roles, seed: int) -> dict[Predicate, list[State]]:
    random, rules = Random(seed), [_Rule(each, roles) for each in clauses if each.head is not None]
    states = dict.fromkeys([rule.target for rule in rules])
    users = {each: [rule for rule in rules if any(a.predicate == each for a in rule.clause.body)] for each in states}
    facts, steps = [rule for rule in rules if not rule.clause.body], 0
    shapes: dict[Predicate, dict[tuple[int, ...], list[State]]] = {each: {} for each in states}
    kept = {p: [i for i, x in enumerate(parameters(p)) if x.sort is BOOL or roles.is_index(p, x)] for p in states}
    counts = dict.fromkeys(states, 0)
    for number in range(_MOST_RUNS):
        run = _Run(users, _Inputs(random, list(roles.constants)))
        steps += run.explore(random.sample(facts, len(facts)))
        for predicate, found in run.states.items():
            for state in random.sample(found, min(len(found), _FROM_ONE_RUN)):
                alike = shapes[predicate].setdefault(tuple([state[i] for i in kept[predicate]]), [])
                counts[predicate] += len(alike) < _OF_ONE_SHAPE
                if len(alike) < _WANTED:
                    alike.append(state)
        if steps > _MOST_STEPS or (number > _LEAST_RUNS and min(counts.values(), default=_ENOUGH) >= _ENOUGH):
            break
    return {
        predicate: _varied([random.sample(alike, len(alike)) for alike in each.values()])
        for predicate, each in shapes.items()
    }


def _varied(shapes: Sequence[Sequence[State]]) -> list[State]:
    """States with different positions and flags come first."""
    rounds = zip_longest(*shapes)
    return list(islice((state for each in rounds for state in each if state is not None), _WANTED))


class _Run:
    def __init__(self, users: dict[Predicate, list[_Rule]], inputs: _Inputs) -> None:
        self._users, self._inputs, self._steps = users, inputs, 0
        self.states: dict[Predicate, list[State]] = {}
        self._seen: set[object] = set()

    def explore(self, facts: Sequence[_Rule]) -> int:
        """Returns the number of steps."""
        pending = [(rule.target, state) for rule in facts if (state := self._fire(rule, ())) is not None]
        for predicate, state in pending:
            self.states.setdefault(predicate, []).append(state)
            if len(pending) > _STEPS_IN_A_RUN or self._steps > 10 * _STEPS_IN_A_RUN:
                continue
            for rule in self._users[predicate]:
                for args in self._joins(rule.clause.body, predicate, state):
                    if (new := self._fire(rule, args)) is not None:
                        pending.append((rule.target, new))
        return self._steps

    def _fire(self, rule: _Rule, args: State) -> State | None:
        self._steps += 1
        state = rule.fire(args, self._inputs)
        if state is None or any(isinstance(each, int) and abs(each) > _LARGEST for each in state):
            return None
        key = rule.target, *[id(each) if isinstance(each, Table) else each for each in state]
        if key in self._seen:
            return None
        self._seen.add(key)
        return state

    def _joins(self, body: Sequence[Term], predicate: Predicate, new: State) -> Iterator[State]:
        """The arguments of the whole body, of which one atom has the `new` state."""
        if len(body) == 1:
            yield new
            return
        for position in [i for i, atom in enumerate(body) if atom.predicate == predicate]:
            start = dict(zip(body[position].args, new, strict=True))
            choices = [[new] if i == position else self.states.get(a.predicate, []) for i, a in enumerate(body)]
            yield from self._fitting(body, choices, start)

    def _fitting(self, body: Sequence[Term], choices: list[list[State]], known: dict[Term, Value]) -> Iterator[State]:
        if not body:
            yield ()
            return
        for state in choices[0]:
            pairs = list(zip(body[0].args, state, strict=True))
            if all(arg not in known or same(known[arg], value) for arg, value in pairs):
                yield from [(*state, *rest) for rest in self._fitting(body[1:], choices[1:], {**known, **dict(pairs)})]
