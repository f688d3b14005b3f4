"""Drop the arguments that nothing reads, and those that are constant or repeat another."""

from collections import Counter

from hflz_chc.clauses import Clause
from hflz_chc.evidence import parameters
from hflz_chc.graphs import reachable
from hflz_chc.passes.equalities import solve_equalities
from hflz_chc.passes.reduction import Reduction
from hflz_chc.terms import Predicate, Term, all_equal, and_, free_variables, substitute_all

_Position = tuple[Predicate, int]
_Pattern = list[int | Term]
"""For each argument, its constant value or the first position that always equals it."""


def slice_arguments(reduction: Reduction) -> None:
    """An argument is read if some body constrains it, or hands it on to an argument that is read."""
    read: list[_Position] = []
    feeds: dict[_Position, list[_Position]] = {}
    for clause in reduction.clauses:
        args = [arg for atom in clause.body for arg in atom.args]
        uses = Counter([*args, *free_variables(clause.constraint, *[arg for arg in args if arg.op != "var"])])
        sources: dict[Term, _Position] = {}
        for atom in clause.body:
            for i, arg in enumerate(atom.args):
                if arg.op == "var" and uses[arg] == 1:
                    sources[arg] = (atom.predicate, i)
                else:
                    read.append((atom.predicate, i))
        if clause.head is not None and sources:
            for i, arg in enumerate(clause.head.args):
                inputs = [sources[variable] for variable in free_variables(arg) if variable in sources]
                feeds.setdefault((clause.head.predicate, i), []).extend(inputs)
    needed = reachable(feeds, read)
    kept = {each: [i for i in range(len(each.sorts)) if (each, i) in needed] for each in reduction.problem.predicates}
    reduction.keep_arguments({each: left for each, left in kept.items() if len(left) < len(each.sorts)})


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
