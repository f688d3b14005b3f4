"""Resolve predicates away.

x > 0 ⇒ P(x)   and   P(y) ∧ Q(y) ⇒ R(y)    become    y > 0 ∧ Q(y) ⇒ R(y)
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

from hflz_chc.clauses import Clause
from hflz_chc.passes.equalities import solve_equalities
from hflz_chc.passes.reduction import Reduction
from hflz_chc.support.graphs import components
from hflz_chc.terms import FALSE, TRUE, Names, Predicate, Term, all_equal, and_, apply, or_, subterms

_WIDEST = 8
_FIRST_PIECE = 400
_MOST_PAIRS = 400
_LONGEST_CHAIN = 200
"""The checker unfolds a chain of inlined predicates in one query, whose cost grows faster than its length."""


class Inlining(NamedTuple):
    """How far to go. `copies` bounds the term nodes that inlining one predicate may duplicate."""

    copies: int
    join: bool
    """Join a predicate's clauses into one by disjunction when their bodies have the same predicates."""


class Inliner:
    """Lives through all rounds, to keep the inlined predicates free of cycles in the *original* clauses.

    The checker unfolds them there, where a cycle still counts although its resolvent turned out unsatisfiable.
    """

    def __init__(self, reduction: Reduction, limits: Inlining) -> None:
        self._reduction, self._limits = reduction, limits
        self._below: dict[str, set[str]] = {each.name: set() for each in reduction.original.predicates}
        self._above: dict[str, set[str]] = {name: set() for name in self._below}
        self._chain_below, self._chain_above = dict.fromkeys(self._below, 0), dict.fromkeys(self._below, 0)
        for clause in reduction.original.clauses:
            for atom in clause.body if clause.head is not None else ():
                assert clause.target is not None
                self._below[clause.target.name].add(atom.predicate.name)
                self._above[atom.predicate.name].add(clause.target.name)

    @cached_property
    def _names(self) -> Names:
        return Names(variable.name for clause in self._reduction.clauses for variable in clause.variables())

    def run(self) -> None:
        problem = self._reduction.problem
        self._defining: dict[Predicate | None, dict[Clause, None]] = {each: {} for each in (*problem.predicates, None)}
        self._using: dict[Predicate, dict[Clause, None]] = {each: {} for each in problem.predicates}
        for clause in problem.clauses:
            self._add(clause)
        order = [each for group in components(problem.dependencies()) for each in reversed(group) if each is not None]
        # Chains go first, so that what is left to cut the cycles is where they meet.
        for chains_only in True, False:
            waiting, largest = order, _FIRST_PIECE
            while waiting:
                due, waiting = [each for each in waiting if each.name not in self._reduction.inlined], []
                for predicate in due:
                    if self._ends_a_piece(predicate, largest):
                        waiting.append(predicate)
                    else:
                        self._try(predicate, chains_only)
                largest *= 3
        self._reduction.clauses = [clause for clauses in self._defining.values() for clause in clauses]

    def _ends_a_piece(self, predicate: Predicate, largest: int) -> bool:
        """A chain is resolved in pieces that grow by rounds. Link by link would take quadratic time."""
        if len(self._defining[predicate]) != 1 or len(self._using[predicate]) != 1:
            return False
        [definition] = self._defining[predicate]
        is_small = definition.constraint.size + sum(atom.size for atom in definition.atoms) <= largest
        return not is_small and _size(definition) > largest

    def _add(self, clause: Clause) -> None:
        if clause.constraint is not FALSE:
            self._defining[clause.target][clause] = None
            for atom in clause.body:
                self._using[atom.predicate][clause] = None

    def _remove(self, clause: Clause) -> None:
        del self._defining[clause.target][clause]
        for atom in clause.body:
            self._using[atom.predicate].pop(clause, None)

    def _try(self, predicate: Predicate, chains_only: bool) -> None:
        name = predicate.name
        if self._chain_below[name] + self._chain_above[name] > _LONGEST_CHAIN:
            return
        if name in self._below[name] or (chains_only and len(self._defining[predicate]) > 1 and not self._limits.join):
            return
        definitions, users = list(self._defining[predicate]), list(self._using[predicate])
        cases = self._joined(definitions) if self._limits.join else definitions
        if (chains_only and len(cases) > 1) or not self._pays(predicate, cases, users):
            return
        for clause in (*definitions, *users):
            self._remove(clause)
        for user in users:
            resolvents = [user._replace(body=tuple(atom for atom in user.body if atom.predicate != predicate))]
            for atom in user.body:
                if atom.predicate == predicate:
                    fitting = _fitting(cases, atom)
                    resolvents = [self._resolve(each, atom, case) for each in resolvents for case in fitting]
            for resolvent in resolvents:
                self._add(solve_equalities(resolvent))
        self._reduction.inlined.add(name)
        chain = self._chain_below[name] + 1 + self._chain_above[name]
        for upper in self._above[name]:
            self._chain_below[upper] = max(self._chain_below[upper], chain)
            self._below[upper] = self._below[upper] - {name} | self._below[name]
        for lower in self._below[name]:
            self._chain_above[lower] = max(self._chain_above[lower], chain)
            self._above[lower] = self._above[lower] - {name} | self._above[name]

    def _pays(self, predicate: Predicate, cases: Sequence[Clause], users: Sequence[Clause]) -> bool:
        counts = [sum(atom.predicate == predicate for atom in user.body) for user in users]
        if not cases or not users or (len(cases) == 1 and counts == [1]):
            return True
        if len(cases) * len(users) > _MOST_PAIRS and min(len(cases), len(users)) > 1:
            return False
        if len(cases) == 1 and not cases[0].body and cases[0].constraint is TRUE and _is_plain(cases[0].atoms[0]):
            return True
        fitting = [[_fitting(cases, atom) for atom in user.body if atom.predicate == predicate] for user in users]
        resolvents = [prod(map(len, each)) for each in fitting]
        widest = max(len(case.body) for case in cases)
        if sum(resolvents) > len(cases) + len(users) or (widest > 1 and max(counts) > 1):
            return False
        if widest > 1 and len(users) > 1 and widest + max(len(user.body) for user in users) > _WIDEST:
            return False
        uses = Counter(case for of_user in fitting for of_atom in of_user for case in of_atom)
        copied = sum((times - 1) * _size(case) for case, times in uses.items() if times > 1)
        copied += sum((times - 1) * _size(user) for times, user in zip(resolvents, users, strict=True) if times > 1)
        return copied <= self._limits.copies

    def _resolve(self, user: Clause, atom: Term, definition: Clause) -> Clause:
        assert definition.head is not None
        copy = self._copy(definition, [(definition.head, atom)])
        return Clause((*copy.body, *user.body), and_([copy.constraint, user.constraint]), user.head)

    def _copy(self, clause: Clause, links: Sequence[tuple[Term, Term]]) -> Clause:
        """The clause over fresh variables, with the first atom of each link made equal to the second."""
        renaming: dict[Term, Term] = {}
        for written, wanted in links:
            for arg, value in zip(written.args, wanted.args, strict=True):
                if arg.op == "var":
                    renaming.setdefault(arg, value)
        for variable in clause.variables():
            if variable not in renaming:
                renaming[variable] = self._names.variable("v", variable.sort)
        copy = clause.substitute(renaming)
        renamed = dict(zip(clause.atoms, copy.atoms, strict=True))
        equalities = [all_equal(renamed[written].args, wanted.args) for written, wanted in links]
        return copy._replace(constraint=and_([*equalities, copy.constraint]))

    def _joined(self, definitions: Sequence[Clause]) -> list[Clause]:
        groups: dict[tuple[Predicate, ...], list[Clause]] = {}
        for clause in definitions:
            body = tuple(sorted(clause.body, key=lambda atom: atom.predicate.name))
            groups.setdefault(tuple(atom.predicate for atom in body), []).append(clause._replace(body=body))
        return [group[0] if len(group) == 1 else self._join(group) for group in groups.values()]

    def _join(self, group: Sequence[Clause]) -> Clause:
        shared = [
            apply(atom.predicate, [self._names.variable("v", sort) for sort in atom.predicate.sorts])
            for atom in group[0].atoms
        ]
        cases = [self._copy(clause, list(zip(clause.atoms, shared, strict=True))).constraint for clause in group]
        return Clause(tuple(shared[:-1]), or_(cases), shared[-1])


def _fitting(cases: Sequence[Clause], atom: Term) -> Sequence[Clause]:
    """Those whose head has no other constant where the atom has one, such as another error code."""
    for i, value in enumerate(atom.args):
        if value.op == "const":
            cases = [each for each in cases if (arg := each.atoms[-1].args[i]) is value or arg.op != "const"]
    return cases


def _is_plain(atom: Term) -> bool:
    return all(not each.args for each in atom.args)


def _size(clause: Clause) -> int:
    return len(subterms([clause.constraint, *clause.atoms]))
