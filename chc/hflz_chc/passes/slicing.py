"""Drop the arguments that nothing reads, and those that are constant or repeat another."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import accumulate

from hflz_chc.clauses import Clause
from hflz_chc.evidence import parameters
from hflz_chc.passes.equalities import solve_equalities
from hflz_chc.passes.reduction import Reduction
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import Predicate, Term, all_equal, and_, free_variables, substitute_all

_Pattern = list[int | Term]
"""For each argument, its constant value or the first position that always equals it."""


def slice_arguments(reduction: Reduction) -> None:
    """An argument is read if some body constrains it, or hands it on to an argument that is read."""
    predicates = reduction.problem.predicates
    firsts = dict(zip(predicates, accumulate([len(each.sorts) for each in predicates], initial=0), strict=False))
    read: set[int] = set()
    feeds: dict[int, set[int]] = defaultdict(set)
    for clause in reduction.clauses:
        args = [arg for atom in clause.body for arg in atom.args]
        numbers = [number for atom in clause.body for number in _numbers(atom, firsts)]
        uses = Counter([*args, *free_variables(clause.constraint, *[arg for arg in args if arg.args])])
        sources = {arg: number for arg, number in zip(args, numbers, strict=True) if arg.op == "var" and uses[arg] == 1}
        read.update(set(numbers).difference(sources.values()))
        if clause.head is not None and sources:
            for number, arg in zip(_numbers(clause.head, firsts), clause.head.args, strict=True):
                if arg in sources:
                    feeds[number].add(sources[arg])
                elif arg.args:
                    feeds[number].update([sources[each] for each in free_variables(arg) if each in sources])
    needed = reachable(feeds, read)
    kept = {each: [i for i in range(len(each.sorts)) if first + i in needed] for each, first in firsts.items()}
    reduction.keep_arguments({each: left for each, left in kept.items() if len(left) < len(each.sorts)})


def _numbers(atom: Term, firsts: Mapping[Predicate, int]) -> range:
    """The arguments of all predicates are numbered through."""
    first = firsts[atom.predicate]
    return range(first, first + len(atom.args))


def merge_arguments(reduction: Reduction) -> None:
    """Finds the equalities by running the clauses on patterns until none changes."""
    patterns: dict[Predicate, _Pattern] = {}
    users: dict[Predicate, list[Clause]] = {}
    for clause in reduction.clauses:
        for atom in clause.body:
            users.setdefault(atom.predicate, []).append(clause)
    pending = dict.fromkeys(clause for clause in reduction.clauses if not clause.body)
    while pending:
        clause, _ = pending.popitem()
        if clause.head is None or any(atom.predicate not in patterns for atom in clause.body):
            continue
        target, values = clause.head.predicate, _head_values(clause, clause.head, patterns)
        old = patterns.get(target) or [value if value.op == "const" else 0 for value in values]
        first: dict[tuple[int | Term, Term], int] = {}
        new = [
            was if was is value else first.setdefault((was, value), i)
            for i, (was, value) in enumerate(zip(old, values, strict=True))
        ]
        if patterns.get(target) != new:
            patterns[target] = new
            pending.update(dict.fromkeys(users.get(target, ())))
    kept = {each: [i for i, entry in enumerate(pattern) if entry == i] for each, pattern in patterns.items()}
    kept = {each: left for each, left in kept.items() if len(left) < len(each.sorts)}
    for predicate in kept:
        params = parameters(predicate)
        reduction.note(predicate, all_equal(params, _filled(patterns[predicate], params)))
    for position, clause in enumerate(reduction.clauses):
        facts = [all_equal(a.args, _filled(patterns[a.predicate], a.args)) for a in clause.body if a.predicate in kept]
        if facts:
            reduction.clauses[position] = solve_equalities(
                clause._replace(constraint=and_([clause.constraint, *facts]))
            )
    reduction.keep_arguments(kept)


def _filled(pattern: _Pattern, args: list[Term] | tuple[Term, ...]) -> list[Term]:
    return [args[entry] if isinstance(entry, int) else entry for entry in pattern]


def _head_values(clause: Clause, head: Term, patterns: dict[Predicate, _Pattern]) -> list[Term]:
    mapping: dict[Term, Term] = {}
    for atom in clause.body:
        for arg, value in zip(atom.args, _filled(patterns[atom.predicate], atom.args), strict=True):
            if arg.op == "var" and arg is not value:
                mapping.setdefault(arg, mapping.get(value, value))
    return substitute_all(head.args, mapping) if mapping else list(head.args)
