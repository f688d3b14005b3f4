"""Compute the successor of a symbolic state under one clause."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hflz_chc.clauses import Clause, ClauseSet, fixed_variables
from hflz_chc.evidence import Undecided, parameters
from hflz_chc.passes.branches import cases
from hflz_chc.passes.equalities import solve_equalities
from hflz_chc.terms import (
    FALSE,
    TRUE,
    Predicate,
    Term,
    and_,
    apply,
    bv_const,
    conjuncts,
    eq,
    free_variables,
    not_,
    rewrite,
    substitute_all,
    var,
)
from hflz_chc.terms.arithmetic import order

_MOST_BRANCHES = 1024
_SMALL_WIDTH = 8


class State(NamedTuple):
    """Each of the `values` is a constant, or the first parameter that holds the same. The `facts` are about those."""

    predicate: Predicate
    values: tuple[Term, ...]
    facts: tuple[Term, ...] = ()


_Outcome = tuple[Sequence[Term], Sequence[Term]]
"""Conditions, and the values that a step computes if they hold."""


class Step:
    """A clause over the parameters of its body. Most arguments are only copied, so it remembers what it computes."""

    def __init__(self, clause: Clause) -> None:
        self.clause, self.target = clause, clause.target
        self.source = clause.body[0].predicate if clause.body else None
        given = clause.body[0].args if clause.body else ()
        params = parameters(self.source) if self.source else []
        self.tested = {i: arg for i, arg in enumerate(given) if arg.op == "const"}
        renaming = {each: var(f"local{i}", each.sort) for i, each in enumerate(clause.variables())}
        renaming.update({arg: param for arg, param in zip(given, params, strict=True) if arg.op == "var"})
        renamed = clause.substitute(renaming)
        self._guard = and_([*map(eq, renamed.body[0].args if clause.body else (), params), renamed.constraint])
        results = renamed.head.args if renamed.head else ()
        position = {param: i for i, param in enumerate(params)}
        self._computed = list(dict.fromkeys(each for each in results if each not in position))
        self._read = [each for each in free_variables(self._guard, *self._computed) if each in position]
        self._inputs = [position[each] for each in self._read]
        position.update({each: len(params) + i for i, each in enumerate(self._computed)})
        self._sources = [position[each] for each in results]
        self._params = parameters(self.target) if self.target else []
        self._outcomes: dict[tuple[Term, ...], list[_Outcome]] = {}

    def after(self, values: tuple[Term, ...], facts: Sequence[Term]) -> Iterator[State | None]:
        """States that take in all successors, or `None` if this is a query that may be reached."""
        inputs = tuple([values[i] for i in self._inputs])
        if inputs not in self._outcomes:
            mapping = dict(zip(self._read, inputs, strict=True))
            guard, *results = substitute_all([self._guard, *self._computed], mapping)
            self._outcomes[inputs] = _branches(guard, results, set(inputs))
        for conditions, computed in self._outcomes[inputs]:
            known, everything = [*facts, *conditions], [*values, *computed]
            if conditions and (fixed := fixed_variables(conditions)):
                known, everything = substitute_all(known, fixed), [fixed.get(each, each) for each in everything]
            if known and and_(known) is FALSE:
                continue
            yield self._state([everything[i] for i in self._sources], known) if self.target else None

    def _state(self, values: Sequence[Term], known: Sequence[Term]) -> State:
        """Forgets what cannot be said of the arguments alone."""
        assert self.target is not None
        first: dict[Term, Term] = {}
        named = tuple(
            [v if v.op == "const" else first.setdefault(v, p) for v, p in zip(values, self._params, strict=True)]
        )
        kept = [each for each in conjuncts(and_(known)) if all(one in first for one in free_variables(each))]
        return State(self.target, named, tuple(sorted(substitute_all(kept, first), key=order)) if kept else ())


def _branches(guard: Term, computed: Sequence[Term], inputs: set[Term]) -> list[_Outcome]:
    """Splits on the choices that decide a result, and on the value of a small word that it is computed from."""
    results = Predicate("results", tuple(each.sort for each in computed))
    pending, done = [Clause((), guard, apply(results, computed))], list[_Outcome]()
    while pending:
        clause = pending.pop()
        if clause.constraint.op != "const":
            clause = solve_equalities(clause, keep=inputs)
        if clause.constraint is FALSE:
            continue
        values, parts = clause.atoms[0].args, conjuncts(clause.constraint)
        choices = _choices(parts, values, inputs) if len(pending) + len(done) < _MOST_BRANCHES else ()
        pending += [_assuming(clause, each) for each in choices]
        if not choices:
            done.append((parts, values))
    return done


def _choices(parts: Sequence[Term], values: Sequence[Term], inputs: set[Term]) -> Sequence[Term]:
    if test := next((each.args[0] for each in values if each.op == "ite"), None):
        return [test, not_(test)]
    operands = free_variables(*[each for each in values if each.args])
    if small := next((each for each in operands if 0 < each.sort.width <= _SMALL_WIDTH), None):
        return [eq(small, bv_const(value, small.sort.width)) for value in range(1 << small.sort.width)]
    unknown = set(free_variables(*values)) - inputs
    for part in parts if unknown else ():
        if part.op in ("or", "ite") and not unknown.isdisjoint(free_variables(part)):
            return part.args if part.op == "or" else [part.args[0], not_(part.args[0])]
    return ()


def _assuming(clause: Clause, choice: Term) -> Clause:
    truths = fixed_variables([choice]) or {choice: TRUE, not_(choice): FALSE}
    constraint, head = [
        rewrite(each, lambda part: truths.get(part, part)) for each in (clause.constraint, *clause.atoms)
    ]
    return Clause((), and_([choice, constraint]), head)


class Steps:
    """The steps by the constants that they ask of their source, such as the value of a program counter."""

    def __init__(self, problem: ClauseSet) -> None:
        if not problem.is_linear:
            raise Undecided("the clauses are not linear")
        self.initial: list[Step] = []
        self._tables: dict[Predicate, dict[tuple[int, ...], dict[tuple[Term, ...], list[Step]]]] = {}
        for step in [Step(case) for clause in problem.clauses for case in cases(clause)]:
            if step.source is None:
                self.initial.append(step)
            else:
                table = self._tables.setdefault(step.source, {}).setdefault(tuple(step.tested), {})
                table.setdefault(tuple(step.tested.values()), []).append(step)

    def tested(self, predicate: Predicate) -> Counter[int]:
        """For each position, how many different tests there are of it."""
        return Counter(
            i for positions, table in self._tables.get(predicate, {}).items() for i in positions * len(table)
        )

    def leaving(self, state: State) -> Iterator[Step]:
        for positions, table in self._tables.get(state.predicate, {}).items():
            key = tuple([state.values[i] for i in positions])
            if all(each.op == "const" for each in key):
                yield from table.get(key, ())
            else:
                yield from (step for steps in table.values() for step in steps)
