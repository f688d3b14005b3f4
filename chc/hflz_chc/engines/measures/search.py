"""Solves the clauses over a few measures, and adds those that rule out each spurious refutation, after Catalia."""

from collections.abc import Sequence
from functools import partial

from hflz_chc.certificate import check
from hflz_chc.certificate.theories import resolved
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.engines.functions.goals import solved
from hflz_chc.engines.functions.recognition import Reading, conditions_of, readings
from hflz_chc.engines.measures.abstraction import Abstraction, abstract_atom, concrete
from hflz_chc.engines.measures.candidates import KEY, Measure, own_measures, templates
from hflz_chc.engines.measures.facts import Facts, keys_of
from hflz_chc.engines.measures.features import features, without_datatypes
from hflz_chc.engines.spacer.turns import alternate
from hflz_chc.evidence import Derivation, Inference, Model, Rejected, Undecided, parameters
from hflz_chc.passes.pipeline import preprocess
from hflz_chc.smt.solver import Solver
from hflz_chc.support.graphs import cycles, reachable
from hflz_chc.terms import BOOL, FALSE, TRUE, Names, Term, and_, datatype_groups, eq, implies, var
from hflz_chc.terms.conjectures import called

_MOST_INFERENCES = 300


def measures(problem: ClauseSet, session: Session) -> Model:
    reading = next(readings(problem))
    own = own_measures(reading.functions)
    search = _Search(problem, reading, own)
    sorts = [sort for group in datatype_groups(part.sort for part in problem.subterms()) for sort in group]
    names = Names([*[each.name for each in problem.predicates], *[each.name for each in reading.functions]])
    chosen, spare = own, list(templates(sorts, names))
    finest = search.abstraction(Facts([*own, *spare]))
    while True:
        facts = Facts(chosen)
        abstraction = search.abstraction(facts)
        reduction = preprocess(abstraction.clauses, None)
        evidence = reduction.back(alternate(reduction.problem, session))
        if isinstance(evidence, Model):
            return search.model(concrete(abstraction, evidence), facts)
        assert isinstance(evidence, Derivation)
        needed = _excluding(finest, evidence, spare)
        chosen, spare = [*chosen, *needed], [each for each in spare if each not in needed]


class _Search:
    """A reading that needs only measures is assumed. If it calls none, a recursive predicate may need more."""

    def __init__(self, problem: ClauseSet, reading: Reading, own: Sequence[Measure]) -> None:
        graph, read = problem.dependencies(), reading.definitions
        functions = {each.function for measure in own for each in measure.functions.values()}
        others = {each for each, body in read.items() if not functions.issuperset(called([body]))}
        assumed = {each: body for each, body in read.items() if others.isdisjoint(reachable(graph, [each]))}
        recursive = reachable(graph, [None]) & {each for group in cycles(graph) for each in group}
        self._unknown = [
            each for each in read if each not in assumed or (each in recursive and not called([read[each]]))
        ]
        self._problem, self._known = problem, {each: assumed.get(each, TRUE) for each in read}
        self._keys: dict[Clause, list[Term]] = {}
        self._clauses = []
        for clause in resolved(problem, {**self._known, **dict.fromkeys(self._unknown, FALSE)}):
            if clause.target is None or clause.target in self._unknown:
                rest = tuple(atom for atom in clause.body if atom.predicate in self._unknown)
                self._clauses.append(solved(Clause(rest, and_(conditions_of(clause, self._known)), clause.head)))
                self._keys[clause] = keys_of(self._clauses[-1]) if clause.head is None else []

    def abstraction(self, facts: Facts) -> Abstraction:
        """The clauses and the atoms of their bodies have the same positions in each."""

        def arguments(args: Sequence[Term], key: Term) -> list[Term]:
            return [key, *features(args, partial(facts.calls, [key]))]

        clauses = []
        for clause in self._clauses:
            keys = keys_of(clause) if clause.head is None else [KEY]
            body = [
                abstract_atom(each.predicate.name, arguments(each.args, key)) for each in clause.body for key in keys
            ]
            head = clause.head and abstract_atom(clause.head.predicate.name, arguments(clause.head.args, KEY))
            measured = Clause(tuple(body), clause.constraint, head)
            clauses.append(without_datatypes(measured, partial(facts.calls, keys), partial(facts.axioms, keys)))
        return Abstraction(ClauseSet.of(clauses), {each: arguments(parameters(each), KEY) for each in self._unknown})

    def model(self, found: Model, facts: Facts) -> Model:
        definitions = {each: and_([body, found.definitions.get(each, TRUE)]) for each, body in self._known.items()}
        keys = [self._keys.get(each, []) for each in resolved(self._problem, definitions)]
        model = Model(definitions, facts.theory(self._problem, definitions, keys))
        try:
            check(self._problem, model)
        except Rejected as reason:
            raise Undecided(f"a predicate was taken for a measure, and is none: {reason}") from reason
        return model


def _excluding(finest: Abstraction, derivation: Derivation, spare: Sequence[Measure]) -> list[Measure]:
    """Few and simple measures with which the derivation's clauses no longer fit together."""
    flags = [var(f"uses {i}", BOOL) for i in range(len(spare))]
    flag_of = {d.function: flag for flag, each in zip(flags, spare, strict=True) for d in each.functions.values()}
    conditions = {
        predicate.name: [flag_of.get(each.function, TRUE) if each.op == "call" else TRUE for each in arguments]
        for predicate, arguments in finest.features.items()
    }
    solver, names, copies = Solver(), Names(), iter(range(_MOST_INFERENCES))

    def copy(position: int) -> Clause:
        inference = derivation.inferences[position]
        if not isinstance(inference, Inference) or next(copies, None) is None:
            raise Undecided("the refutation is too long to learn from")
        clause = finest.clauses.clauses[inference.clause]
        clause = clause.substitute({each: names.variable("v", each.sort) for each in clause.variables()})
        solver.add([clause.constraint])
        for atom, premise in zip(clause.body, inference.premises, strict=True):
            links = zip(conditions[atom.predicate.name], atom.args, copy(premise).atoms[-1].args, strict=True)
            solver.add(implies(flag, eq(wanted, given)) for flag, wanted, given in links)
        return clause

    copy(len(derivation.inferences) - 1)
    if solver.satisfiable(flags) or not solver.satisfiable():
        raise Undecided("no further measure rules out a refutation")
    needed = flags
    for flag in reversed(flags):
        if not solver.satisfiable(fewer := [each for each in needed if each is not flag]):
            needed = fewer
    return [each for flag, each in zip(flags, spare, strict=True) if flag in needed]
