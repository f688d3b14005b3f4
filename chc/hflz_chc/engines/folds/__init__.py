"""Datatypes through the built-in folds: each value is replaced by a few numbers that measure it.

len(xs, n) ⇒ len(cons(x, xs), n + 1)    becomes    len(count, sum, n) ⇒ len(count + 1, sum + x, n + 1)

Any fold that adds up its parts is a combination of the counts and sums, so the invariant's coefficients choose it.
"""

from collections.abc import Collection, Iterator
from functools import partial

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.engines.folds.features import features, without_datatypes
from hflz_chc.engines.spacer.turns import by_turns
from hflz_chc.evidence import Model, Trace, Undecided, instance, parameters
from hflz_chc.passes.pipeline import preprocess
from hflz_chc.terms import INT, TRUE, Predicate, Term, apply, field, is_, ite, num
from hflz_chc.terms.folds import contained, fold, folds_of

_FAMILIES = [{"count"}, {"count", "sum"}, {"count", "depth", "height", "last", "top"}]


def folds(problem: ClauseSet, session: Session) -> Model:
    """The families take turns, and each joins a turn later than the one before. A refuted one drops out."""
    if not any(part.sort.group for part in problem.subterms()):
        raise Undecided("the clauses have no datatype")
    distinct = {
        tuple(tuple(features(parameters(each), partial(_measures, kinds))) for each in problem.predicates): kinds
        for kinds in _FAMILIES
    }
    waiting = [_turns(problem, kinds, session) for kinds in distinct.values()]
    active: list[Iterator[Model | None]] = []
    while active or waiting:
        if waiting:
            active.append(waiting.pop(0))
        for turns in list(active):
            try:
                if (model := next(turns)) is not None:
                    return model
            except StopIteration:
                active.remove(turns)
    raise Undecided("every abstraction is too coarse")


def _turns(problem: ClauseSet, kinds: Collection[str], session: Session) -> Iterator[Model | None]:
    reduction = preprocess(_abstraction(problem, kinds), None)
    for answer in by_turns(reduction.problem, session):
        if isinstance(answer, Trace):
            return
        if answer is not None:
            model = reduction.back(answer)
            assert isinstance(model, Model)
            atoms = {each: _abstract_atom(kinds, apply(each, parameters(each))) for each in problem.predicates}
            yield Model({each: instance(model.definitions.get(a.predicate, TRUE), a) for each, a in atoms.items()})
        yield None


def sizes(term: Term) -> list[Term]:
    """The integers that `over_sizes` knows of a value: the fields of a record, or the counts of constructors."""
    return [each for each in features([term], partial(_measures, _FAMILIES[0])) if each.sort is INT]


def over_sizes(problem: ClauseSet) -> ClauseSet:
    """The coarsest abstraction. Each clause keeps its position."""
    return _abstraction(problem, _FAMILIES[0])


def _measures(kinds: Collection[str], term: Term) -> list[Term]:
    """`top` asks for the integer fields of the outermost constructor."""
    sort = term.sort
    constructors, inner = sort.constructors, contained(sort)
    leaves = {
        each.name
        for other in (sort, *inner)
        for each in other.constructors
        if other in contained(other) and not each.fields
    }
    own = {each.name for each in constructors} if sort not in inner else set()
    branching = any([each for _, each in constructor.fields].count(sort) > 1 for constructor in constructors)
    measures = [
        fold(each, term)
        for each in folds_of(sort)
        if each.kind in kinds
        and not (each.kind == "count" and each.constructor in leaves | own)
        and (branching or each.kind not in ("depth", "height"))
    ]
    tops = [
        ite(is_(name, term), field(name, i, term), num(0))
        for name, fields in constructors
        for i, (_, each) in enumerate(fields)
        if each is INT and "top" in kinds
    ]
    return [*measures, *tops]


def _abstract_atom(kinds: Collection[str], atom: Term) -> Term:
    args = features(atom.args, partial(_measures, kinds))
    return apply(Predicate(atom.predicate.name, tuple(arg.sort for arg in args)), args)


def _abstraction(problem: ClauseSet, kinds: Collection[str]) -> ClauseSet:
    def abstract(clause: Clause) -> Clause:
        atoms = [_abstract_atom(kinds, atom) for atom in clause.atoms]
        measured = Clause(tuple(atoms[: len(clause.body)]), clause.constraint, clause.head and atoms[-1])
        return without_datatypes(measured, partial(_measures, kinds))

    return ClauseSet.of(map(abstract, problem.clauses))
