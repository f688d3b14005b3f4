"""Starts from the queries, and proves each lemma that a proof has used, until none is left or a query has no proof."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.engines.quantified.array_values import State
from hflz_chc.engines.quantified.evidence import Step, model_of
from hflz_chc.engines.quantified.knowledge import SETTINGS, Knowledge, Stage, plain_invariants
from hflz_chc.engines.quantified.lemmas import Lemma
from hflz_chc.engines.quantified.links import Links
from hflz_chc.engines.quantified.miniature import Miniature, large_limits
from hflz_chc.engines.quantified.obligations import HEAD, Instance, Obligations
from hflz_chc.engines.quantified.paths import Outline, outline
from hflz_chc.engines.quantified.roles import Roles
from hflz_chc.engines.quantified.sampling import sample
from hflz_chc.engines.quantified.totals import Total, mine_totals
from hflz_chc.engines.quantified.vocabulary import Vocabulary, reads_of, vocabularies
from hflz_chc.engines.solving import prepare
from hflz_chc.evidence import Model, Undecided, instance
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import Predicate, Term, and_


def quantified(problem: ClauseSet, session: Session) -> Model:
    shape = outline(problem, prepare(problem, "guess"))
    clauses = [path.clause for path in shape.paths]
    roles = Roles(clauses)
    miniature, states = _samples(clauses, roles, session.seed)
    words = vocabularies(shape.predicates, clauses, roles, miniature)
    known = {each: Knowledge(words[each], states.get(each, []), (), Stage()) for each in shape.predicates}
    invariants, failure = plain_invariants(clauses, known), Undecided("there is nothing to try")
    attempts: Iterable[tuple[Mapping[Predicate, Vocabulary], Stage, list[Total]]]
    attempts = ((words, *each) for each in _stages(clauses, roles, invariants))
    if roles.has_links:
        attempts = chain(
            [({each: Links(each, words[each].switches(), roles, miniature) for each in words}, Stage(), [])], attempts
        )
    for own, stage, totals in attempts:
        known = {each: Knowledge(own[each], states.get(each, []), totals, stage) for each in shape.predicates}
        provers = [Obligations(clause, known, invariants, totals, roles) for clause in clauses]
        try:
            lemmas, steps = _Search(shape, provers).run()
        except Undecided as reason:
            failure = reason
            continue
        return model_of(problem, shape, invariants, lemmas, steps, totals)
    raise failure


def _samples(clauses: Sequence[Clause], roles: Roles, seed: int) -> tuple[Miniature, dict[Predicate, list[State]]]:
    """Of the clauses as they are, unless runs get further with small limits."""
    states = sample(clauses, roles, seed)
    if not all(states.values()) and (miniature := Miniature(large_limits(clauses, roles))).limits:
        small = list(map(miniature.clause, clauses))
        others = sample(small, Roles(small), seed)
        if sum(map(bool, others.values())) > sum(map(bool, states.values())):
            return miniature, others
    return Miniature(), states


def _stages(
    clauses: Sequence[Clause], roles: Roles, invariants: Mapping[Predicate, Term]
) -> Iterator[tuple[Stage, list[Total]]]:
    """A query that reads no cell, and is not about a total, is often the end of a search that has to succeed."""
    totals, solver = mine_totals(clauses, roles, of_counters=False), Solver(SETTINGS)
    blind = [each for each in clauses if each.head is None and not reads_of(each.constraint)]
    premises = [[each.constraint, *[instance(invariants[a.predicate], a) for a in each.body]] for each in blind]
    if totals or not any(solver.satisfiable([and_(each)]) for each in premises):
        yield Stage(), totals
    if totals:
        yield Stage(moving_ends=True), totals
    yield Stage(witnesses=True), totals
    if (more := mine_totals(clauses, roles, of_counters=True)) != totals:
        yield Stage(moving_ends=True), more


class _Search:
    def __init__(self, shape: Outline, provers: Sequence[Obligations]) -> None:
        self._paths, self._provers = shape.paths, provers
        self._by_head: dict[Predicate | None, list[int]] = {each: [] for each in (*shape.predicates, None)}
        for number, path in sorted(enumerate(shape.paths), key=lambda each: len(each[1].clause.body)):
            self._by_head[path.clause.target].append(number)
        self._proofs: dict[tuple[int, Lemma | None], list[Instance]] = {}

    def run(self) -> tuple[dict[Lemma, Predicate], list[Step]]:
        while True:
            needed, done, open = self._agenda()
            if not open:
                return needed, [self._step(*each) for each in done]
            for number, lemma in open:
                if (proof := self._provers[number].prove(lemma, needed)) is None:
                    if lemma is None:
                        raise Undecided("no lemmas of the families rule out a query")
                    break
                self._proofs[number, lemma] = proof
                needed.update(self._used(number, proof))

    def _used(self, number: int, proof: Sequence[Instance]) -> dict[Lemma, Predicate]:
        body = self._paths[number].clause.body
        return {each.lemma: body[each.atom].predicate for each in proof if each.atom != HEAD}

    def _agenda(self) -> tuple[dict[Lemma, Predicate], list[tuple[int, Lemma | None]], list[tuple[int, Lemma | None]]]:
        """The lemmas that the queries rest on so far, the obligations that have a proof, and those that have none."""
        needed: dict[Lemma, Predicate] = {}
        obligations: list[tuple[int, Lemma | None]] = [(number, None) for number in self._by_head[None]]
        done, open = [], []
        for obligation in obligations:
            used = self._used(obligation[0], self._proofs.get(obligation, ()))
            if obligation not in self._proofs or not all(each in each.family.known for each in used):
                open.append(obligation)
                continue
            done.append(obligation)
            for lemma, predicate in used.items():
                obligations += [] if lemma in needed else [(number, lemma) for number in self._by_head[predicate]]
                needed[lemma] = predicate
        return needed, done, open

    def _step(self, number: int, lemma: Lemma | None) -> Step:
        prover, proof = self._provers[number], self._proofs[number, lemma]
        return Step(self._paths[number], lemma, proof, [*prover.background, *[prover.uses[each] for each in proof]])
