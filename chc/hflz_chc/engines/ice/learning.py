"""The main loop of ICE learning, between the teachers and a learner."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

from hflz_chc.clauses import ClauseSet
from hflz_chc.disjunctive import DisjunctiveClause
from hflz_chc.engines.engine import Session
from hflz_chc.engines.ice import vocabulary
from hflz_chc.engines.ice.cubes import Cubes
from hflz_chc.engines.ice.labels import NoModel
from hflz_chc.engines.ice.samples import Samples, trace
from hflz_chc.engines.ice.table import Cube, Table, members
from hflz_chc.engines.ice.teacher import Candidate, Counterexample, Lemma, Teacher
from hflz_chc.evidence import Model, Trace, Undecided
from hflz_chc.smt.solver import tuning
from hflz_chc.terms import TRUE, Predicate, Term, all_equal, and_, or_, subterms

_ROUNDS_BETWEEN_READS = 25
_EXPLORING_ROUND = 40
_EXPLORED_STEPS = 8
_EXPLORED_FROM = 12
_EFFORT = 20_000_000


def ice(problem: ClauseSet, session: Session) -> Model | Trace:
    clauses = [DisjunctiveClause.of(clause) for clause in problem.clauses]
    return _learn(clauses, session.seed, lambda: session.invariants(problem))


def ice_disjunctive(clauses: Sequence[DisjunctiveClause], seed: int) -> Model:
    """A definition of every predicate. Raises `NoModel` if the samples show that there is none."""
    answer = _learn(clauses, seed, dict)
    if isinstance(answer, Trace):
        raise NoModel
    return answer


def _learn(
    clauses: Sequence[DisjunctiveClause],
    seed: int,
    invariants: Callable[[], dict[Predicate, Term]],
) -> Model | Trace:
    tables = vocabulary.tables(clauses)
    samples = Samples(tables)
    learner = Cubes(samples)
    parts = subterms(term for each in clauses for term in (each.constraint, *each.body, *each.heads))
    settings = {"rlimit": _EFFORT, "random_seed": seed, **tuning(parts, dense=True)}
    teachers = [Teacher(clause, settings) for clause in clauses]
    lemmas: dict[tuple[Table, Cube], Lemma] = {}
    known: dict[Predicate, Term] = {}
    numbers, rounds = count(), 0
    while samples.refutation is None:
        if rounds % _ROUNDS_BETWEEN_READS == 0 and (latest := invariants()) != known:
            known = latest
            vocabulary.admit_conditions(tables, known)
            for teacher in teachers:
                teacher.assume(known)
        rounds += 1
        if rounds == _EXPLORING_ROUND and all(len(clause.heads) <= 1 for clause in clauses):
            _explore(samples, teachers, numbers)
            if samples.refutation is not None:
                break
        candidate = {}
        for table, cubes in learner.propose().items():
            for cube in cubes:
                if (table, cube) not in lemmas:
                    lemmas[table, cube] = Lemma(table.lemma(cube), next(numbers))
            candidate[table.predicate] = [lemmas[table, cube] for cube in cubes]
        found = _counterexamples(teachers, candidate, only_one=True)
        if not found:
            return Model({p: and_([known.get(p, TRUE), *[each.formula for each in candidate[p]]]) for p in tables})
        new = [samples.add(body, heads) for body, heads in found]
        if not any(new):
            raise Undecided("an atom has no definite value in a sample")
    return trace(samples.refutation)


def _explore(samples: Samples, teachers: Sequence[Teacher], numbers: Iterator[int]) -> None:
    """Run the clauses forwards, by proposing just the latest proved samples. A query far away yields few of those."""
    rules = [teacher for teacher in teachers if len(teacher.clause.body) <= len(teacher.clause.heads) == 1]
    for _ in range(_EXPLORED_STEPS):
        candidate = {}
        for table, proved in samples.proved.items():
            latest = list(members(proved))[-_EXPLORED_FROM:]
            points = [all_equal(table.params, table.ground(position).args) for position in latest]
            candidate[table.predicate] = [Lemma(or_(points), next(numbers))]
        for body, heads in _counterexamples(rules, candidate, only_one=False):
            samples.add(body, heads)


def _counterexamples(teachers: list[Teacher], candidate: Candidate, only_one: bool) -> list[Counterexample]:
    """Facts come first, since they refute a lemma outright. The other teachers take turns."""
    found = []
    for teacher in sorted(teachers, key=lambda each: bool(each.clause.body)):
        if (counterexample := teacher.counterexample(candidate)) is not None:
            found.append(counterexample)
            if only_one:
                after = teachers.index(teacher) + 1
                teachers[:] = teachers[after:] + teachers[:after]
                break
    return found
