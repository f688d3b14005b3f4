"""Reads predicates as functions, one recursive group at a time.

len(nil, 0)  and  len(t, n) ⇒ len(cons(x, t), n + 1)    give    len(xs, n) := n = f(xs)
                                                        where   f(xs) = if xs is nil then 0 else f(tail(xs)) + 1

Nothing here is trusted. A wrong reading only leaves a clause that cannot be proved.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import NamedTuple

from hflz_chc.certificate.theories import resolvents
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.functions import modes
from hflz_chc.engines.functions.cases import Case, Unscheduled, cases_of
from hflz_chc.engines.functions.goals import solved
from hflz_chc.engines.functions.library import Library, replaced
from hflz_chc.engines.functions.modes import Mode
from hflz_chc.engines.functions.simplifying import built_by, simplified, truth_values
from hflz_chc.engines.functions.trees import Ambiguous, Branch, Tree, disjunction
from hflz_chc.engines.guessing.guess import first_invariants
from hflz_chc.evidence import Undecided, instance, parameters
from hflz_chc.induction.generation import smallest
from hflz_chc.induction.values import to_term
from hflz_chc.support.graphs import components, cycles, reachable
from hflz_chc.terms import (
    BOOL,
    INT,
    TRUE,
    Function,
    Names,
    Predicate,
    Sort,
    Term,
    and_,
    call,
    eq,
    ite,
    not_,
    var,
)
from hflz_chc.terms.conjectures import Definition, Definitions, called, needed

_MOST_MODES = 60
_MOST_CLAUSES = 200
"""Of one predicate."""


class Reading(NamedTuple):
    """A candidate for a model. The predicates that it leaves out are to be resolved away."""

    definitions: Mapping[Predicate, Term]
    functions: Definitions


def readings(problem: ClauseSet, exact_only: bool = False) -> Iterator[Reading]:
    """First with each partial function made total, which is simpler; then with its domain, which is exact."""
    first = _Recognition(problem, exact_only, results_first=False)
    results_first = first.votes_for_first > 0
    if results_first or (first.has_loops and not exact_only):
        first = _Recognition(problem, exact_only or first.has_loops, results_first)
    yield first.reading
    if exact_only or first.has_loops:
        return
    if (exact := _Recognition(problem, True, results_first).reading) != first.reading:
        yield exact


def renamed(clause: Clause) -> Clause:
    """With variables that differ from all parameters."""
    return clause.substitute({each: var(f"v!{i}", each.sort) for i, each in enumerate(clause.variables())})


def conditions_of(clause: Clause, definitions: Mapping[Predicate, Term]) -> list[Term]:
    return [clause.constraint, *[instance(definitions[atom.predicate], atom) for atom in clause.body]]


class _Signature(NamedTuple):
    """The functions that stand for a predicate in a mode: one for each output, and one for the domain."""

    mode: Mode
    parameters: tuple[Term, ...]
    results: tuple[Function, ...]
    domain: Function

    def formula(self) -> Term:
        inputs, outputs = self.mode
        values = [_decoded(call(each, inputs), slot.sort) for each, slot in zip(self.results, outputs, strict=True)]
        return and_([call(self.domain, inputs), *map(eq, outputs, values)])


class _Attempt(NamedTuple):
    gaps: int
    signatures: Mapping[Predicate, _Signature]
    cases: Mapping[Predicate, list[Case]]
    functions: list[Definition]
    has_loops: bool


class _Recognition:
    def __init__(self, problem: ClauseSet, keeps_domains: bool, results_first: bool) -> None:
        self._problem, self._keeps_domains, self._results_first = problem, keeps_domains, results_first
        self._rules = {target: [problem.clauses[i] for i in own] for target, own in problem.by_head().items()}
        self._library, self._graph = Library(), problem.dependencies()
        self.votes_for_first, self.has_loops = 0, False
        used = reachable(self._graph, [None])
        self._definitions = {each: TRUE for each in problem.predicates if each not in used}
        self._invariants = self._arithmetic_invariants(used)
        for group in components({head: body for head, body in self._graph.items() if head in used}):
            self._read([each for each in group if each is not None])
        self.reading = Reading(self._definitions, needed(self._library.definitions, self._definitions.values()))

    def _arithmetic_invariants(self, used: set[Predicate | None]) -> dict[Predicate, Term]:
        """For the recursive predicates that rest on integers alone. They bound a recursion that counts down."""
        plain: dict[Predicate | None, None] = {}
        for group in components(self._graph):
            below = [each for member in group for each in self._graph[member] if each not in group]
            if all(each in used and each and _is_arithmetic(each) for each in group):
                plain.update(dict.fromkeys(group if all(each in plain for each in below) else ()))
        recursive = [each for group in cycles(self._graph) for each in group if each in plain]
        clauses = [
            clause for each in plain if each in reachable(self._graph, recursive) for clause in self._rules[each]
        ]
        with suppress(Undecided):
            return first_invariants(ClauseSet.of(clauses)) if clauses else {}
        return {}

    def _read(self, group: list[Predicate]) -> None:
        is_recursive = len(group) > 1 or any(each in self._graph[each] for each in group)
        if not group or (not is_recursive and len(self._rules[group[0]]) <= 1):
            return
        kept = self._cut(group)
        bounds = {each: self._invariants.get(each, TRUE) if is_recursive else TRUE for each in kept}
        clauses = {each: self._clauses(each, kept) for each in kept}
        if all(each in self._invariants for each in kept) and is_recursive and self._is_exact(bounds, clauses):
            self._definitions.update(bounds)
        elif (attempt := self._best(clauses, bounds)) is not None:
            self._accept(attempt, bounds, is_recursive)
        elif is_recursive:
            self._definitions.update(bounds)

    def _cut(self, group: list[Predicate]) -> list[Predicate]:
        """The members that are left once those that only pass a call on are resolved away."""
        mentions = Counter(atom.predicate for clause in self._problem.clauses for atom in clause.body)
        skipped: list[Predicate] = []
        links = [each for each in group if mentions[each] == 1] + [
            each for each in group if len(self._rules[each]) == 1
        ]
        for each in dict.fromkeys(links) if len(group) > 1 else ():
            among: dict[Predicate | None, list[Predicate | None]] = {one: self._graph[one] for one in (*skipped, each)}
            if not cycles(among):
                skipped.append(each)
        return [each for each in group if each not in skipped]

    def _clauses(self, predicate: Predicate, group: Sequence[Predicate]) -> list[Clause]:
        kept = {*self._definitions, *group}
        clauses = [each for rule in self._rules[predicate] for each in resolvents(rule, self._rules, kept)]
        if len(clauses) > _MOST_CLAUSES:
            raise Undecided(f"{predicate.name} has too many cases")
        return [renamed(solved(self._with_definitions(each))) for each in clauses]

    def _with_definitions(self, clause: Clause) -> Clause:
        """The clause with only the atoms of the group that is being read."""
        known = clause._replace(body=tuple(atom for atom in clause.body if atom.predicate in self._definitions))
        rest = tuple(atom for atom in clause.body if atom not in known.body)
        return Clause(rest, and_(conditions_of(known, self._definitions)), clause.head)

    def _is_exact(self, bounds: Mapping[Predicate, Term], clauses: Mapping[Predicate, list[Clause]]) -> bool:
        """Whether each point of the invariants follows from others by some clause."""
        definitions = {**self._definitions, **bounds}
        for predicate, own in clauses.items():
            mode = modes.as_test(predicate)
            try:
                cases = [case for each in own for case in _cases(each, mode, mode.inputs, definitions)]
            except Unscheduled:
                return False
            if self._library.is_consistent([bounds[predicate], not_(_domain(cases))]):
                return False
        return True

    def _best(self, clauses: Mapping[Predicate, list[Clause]], bounds: Mapping[Predicate, Term]) -> _Attempt | None:
        """The first total function, or else the function with the fewest gaps, or else a test."""
        options = [modes.as_function(each, self._results_first) for each in clauses]
        if len(options) > 1:
            options = [[*own[:3], modes.as_test(each), *own[3:6]] for each, own in zip(clauses, options, strict=True)]
        best = None
        for chosen in islice(product(*options), _MOST_MODES):
            with suppress(Unscheduled, Ambiguous):
                attempt = self._attempt(dict(zip(clauses, chosen, strict=True)), clauses, bounds)
                if not attempt.gaps:
                    return attempt
                best = attempt if best is None or attempt.gaps < best.gaps else best
        if not self._keeps_domains and all(each is not TRUE for each in bounds.values()):
            return best  # The invariants may say enough, as they mostly do of the arguments of calls.
        with suppress(Unscheduled):
            return best or self._attempt({each: modes.as_test(each) for each in clauses}, clauses, bounds)
        return None

    def _attempt(
        self,
        chosen: Mapping[Predicate, Mode],
        clauses: Mapping[Predicate, list[Clause]],
        bounds: Mapping[Predicate, Term],
    ) -> _Attempt:
        names = Names([*[each.name for each in self._problem.predicates], *[f.name for f in self._library.definitions]])
        signatures = {each: _signature(each, mode, names) for each, mode in chosen.items()}
        definitions = {**self._definitions, **{p: and_([bounds[p], each.formula()]) for p, each in signatures.items()}}
        recursive = [function for each in signatures.values() for function in (*each.results, each.domain)]
        gaps, cases, functions, has_loops = 0, {}, [], False
        for predicate, (mode, params, results, domain) in signatures.items():
            found, skipped = _scheduled(clauses[predicate], mode, params, definitions)
            # A case that needs its own result derives nothing.
            own = [each for each in found if call(domain, params) not in each.guards]
            if len(own) < len(found):
                if len(results) > 1:
                    raise Ambiguous
                gaps, has_loops = gaps + 1, True
            if self.has_loops:
                # So does one that always asks for a value that a looping function does not have.
                own = [each for each in own if self._library.is_met(each.guards)]
            cases[predicate] = own
            for i, function in enumerate(results):
                branches = [Branch(guards, _encoded(values[i])) for guards, values in own]
                default = to_term(smallest(function.result), function.result)
                tree = Tree(branches, default, recursive, self._library.is_consistent)
                functions.append(Definition(function, params, simplified(tree.body)))
                gaps += tree.gaps
            # The other clauses may be facts about a function that is complete without them.
            recurses = any(function in recursive for each in functions for function in called([each.body]))
            if skipped and (gaps or not recurses or not self._is_total(own, [domain])):
                raise Unscheduled
            gaps += skipped
        return _Attempt(gaps, signatures, cases, functions, has_loops)

    def _is_total(self, cases: Sequence[Case], domains: Sequence[Function]) -> bool:
        """Whether some case always applies, given that each recursive call has a value."""
        covered = _domain(cases)
        for each in domains:
            covered = replaced(covered, Definition(each, _parameters(each.sorts), TRUE))
        return not self._library.is_consistent([not_(covered)])

    def _accept(self, attempt: _Attempt, bounds: Mapping[Predicate, Term], is_recursive: bool) -> None:
        signatures = attempt.signatures
        self.has_loops |= attempt.has_loops
        functions = [each.domain for each in signatures.values()]
        are_functions = all(each.results for each in signatures.values())
        is_total = are_functions and (
            (is_recursive and not self._keeps_domains)
            or all(self._is_total(cases, functions) for cases in attempt.cases.values())
        )
        domains = [
            Definition(each.domain, each.parameters, TRUE if is_total else _domain(attempt.cases[predicate]))
            for predicate, each in signatures.items()
        ]
        formulas = self._library.add([*domains, *attempt.functions], [each.formula() for each in signatures.values()])
        self._definitions.update(
            {p: and_([bounds[p], formula]) for p, formula in zip(signatures, formulas, strict=True)}
        )
        for predicate, each in signatures.items():
            if len(each.results) == 1 and each.parameters and called(formulas):
                params = parameters(predicate)
                self.votes_for_first += (params[0] in each.mode.outputs) - (params[-1] in each.mode.outputs)


def _is_arithmetic(predicate: Predicate) -> bool:
    return all(sort in (INT, BOOL) or (truth_values(sort) and INT in predicate.sorts) for sort in predicate.sorts)


def _parameters(sorts: Sequence[Sort]) -> tuple[Term, ...]:
    return tuple(var(f"x{i}", sort) for i, sort in enumerate(sorts))


def _signature(predicate: Predicate, mode: Mode, names: Names) -> _Signature:
    sorts = tuple(each.sort for each in mode.inputs)
    results = tuple(
        Function(names.fresh(f"{predicate.name}.value"), sorts, BOOL if truth_values(each.sort) else each.sort)
        for each in mode.outputs
    )
    domain = Function(names.fresh(f"{predicate.name}.{'domain' if results else 'holds'}"), sorts, BOOL)
    return _Signature(mode, _parameters(sorts), results, domain)


def _encoded(value: Term) -> Term:
    """A function into an enumeration of two becomes a Boolean one."""
    constants = truth_values(value.sort)
    return built_by(constants[1].data, value) if constants else value


def _decoded(value: Term, sort: Sort) -> Term:
    return ite(value, *reversed(constants)) if (constants := truth_values(sort)) else value


def _cases(clause: Clause, mode: Mode, params: Sequence[Term], definitions: Mapping[Predicate, Term]) -> list[Case]:
    assert clause.head is not None
    inputs, outputs = ([instance(slot, clause.head) for slot in side] for side in mode)
    return cases_of([*map(eq, params, inputs), *conditions_of(clause, definitions)], outputs, params)


def _scheduled(
    clauses: Sequence[Clause], mode: Mode, params: Sequence[Term], definitions: Mapping[Predicate, Term]
) -> tuple[list[Case], int]:
    """The cases, and the number of clauses that cannot be run in this mode. Only a recursive one may be such."""
    cases, skipped = [], 0
    for clause in clauses:
        try:
            cases += _cases(clause, mode, params, definitions)
        except Unscheduled:
            if skipped or all(atom.predicate != clause.target for atom in clause.body):
                raise
            skipped += 1
    return cases, skipped


def _domain(cases: Sequence[Case]) -> Term:
    return disjunction([Branch(each.guards, TRUE) for each in cases])
