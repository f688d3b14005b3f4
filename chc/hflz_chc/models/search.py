"""Turn any proof that clauses are satisfiable into a model that another solver can validate."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from hflz_chc import certificate
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.engines.spacer import spacer
from hflz_chc.evidence import Covering, Induction, Model, Proof, Rejected, Undecided, instance, parameters, successors
from hflz_chc.models.completion import complete, elimination_deadline
from hflz_chc.models.paths import forward_model, implied_model
from hflz_chc.models.projection import Shadows
from hflz_chc.models.triggers import with_plain_indices
from hflz_chc.passes.pipeline import preprocess
from hflz_chc.terms import FALSE, TRUE, Term, and_, apply, not_, subterms
from hflz_chc.terms.arithmetic import is_partial
from hflz_chc.terms.term import BINDERS, CALLS, FOLDS

_READABLE = 60
"""Subterms. A larger model is worth a quick search for another, and one with quantifiers a thorough one."""

_LONG = 500
"""Subterms. Beyond that, the least solution of the undefined predicates gives way to a weaker one."""

_FEW_ARGUMENTS = 8
"""With more, Z3 seldom removes the quantifiers of a step."""

_EFFORT = 5_000_000


def whole_models(problem: ClauseSet, proof: Proof | None) -> Iterator[Model]:
    """As `models`, with a definition of every predicate."""
    was_plain = False
    for partial in models(problem, proof):
        for model in _completions(problem, partial):
            if (is_plain := not _has(BINDERS, model.definitions.values())) or not was_plain:
                was_plain = is_plain
                yield model._replace(definitions={p: with_plain_indices(body) for p, body in model.definitions.items()})


def _has(kinds: int, terms: Iterable[Term]) -> bool:
    return any(each.has & kinds for each in terms)


def _completions(problem: ClauseSet, model: Model) -> Iterator[Model]:
    """The least solutions say all that the clauses do, and their locals need an ∃. Spacer says only what is needed."""
    denied = [each.body[0] for each in problem.clauses if len(each.body) == 1 and each[1:] == (TRUE, None)]
    given = {**{atom.predicate: FALSE for atom in denied if not atom.args}, **model.definitions}
    least = complete(problem, Model(given), deadline=0)
    yield model._replace(definitions=least)
    added = [body for each, body in least.items() if each not in given]
    if not _has(BINDERS, added) and len(subterms(added)) <= _LONG:
        return
    if not _has(BINDERS | CALLS | FOLDS, given.values()):
        with suppress(Undecided):
            reduction = preprocess(_remainder(problem, Model(given)), None)
            found = reduction.back(spacer(reduction.problem, Session(), {"rlimit": _EFFORT}))
            if isinstance(found, Model):
                whole = Model({p: given.get(p) or found.definitions.get(p, TRUE) for p in problem.predicates})
                if not _has(BINDERS, whole.definitions.values()) and _checked(problem, None, whole):
                    yield whole
                    return
    if _has(BINDERS, added):
        yield model._replace(definitions=complete(problem, Model(given), elimination_deadline()))


def _remainder(problem: ClauseSet, model: Model) -> ClauseSet:
    """What the model leaves to the undefined predicates. These clauses have no recursion."""
    known, clauses = model.definitions, []
    for clause in problem.clauses:
        body = tuple(atom for atom in clause.body if atom.predicate not in known)
        facts = [instance(known[atom.predicate], atom) for atom in clause.body if atom.predicate in known]
        if (head := clause.head) is not None and head.predicate in known:
            facts.append(not_(instance(known[head.predicate], head)))
            head = None
        if body or head:
            clauses.append(Clause(body, and_([clause.constraint, *facts]), head))
    return ClauseSet.of(clauses)


def models(problem: ClauseSet, proof: Proof | None) -> Iterator[Model]:
    """Each is better than the one before. The search for the next may not end, so the caller must have a deadline.

    From a proof the first comes soon. If it has quantifiers, or is exact, it rests on the check of that proof.
    """
    if isinstance(proof, Model):
        yield proof
        return
    if isinstance(proof, Induction) and (model := _checked(problem, proof, Model(proof.hypotheses))):
        yield model
        return
    searches = [(problem, "guess"), (_helped(problem, proof) if proof else problem, "spacer-informed")]
    if proof is not None:
        is_wide = sum(map(len, proof.state.values())) > _FEW_ARGUMENTS
        for is_forward in is_wide, not is_wide:
            shadows = Shadows()
            model = forward_model(problem, proof, shadows) if is_forward else implied_model(problem, proof)
            if _has(BINDERS, model.definitions.values()):
                yield model
            elif (is_forward and _is_exact(problem, shadows)) or _checked(problem, None, model):
                yield model
                is_readable = len(subterms(model.definitions.values())) <= _READABLE
                searches = [] if is_readable or is_wide else searches[:1]
                break
    for clauses, engine in searches:
        with suppress(Undecided):
            found = solving.solve(clauses, engine, Session())
            if isinstance(found, Model) and (better := _checked(problem, proof, found)):
                yield better
                return


def _is_exact(problem: ClauseSet, shadows: Shadows) -> bool:
    """A second check would then take as long as that of the proof, and show no more."""
    is_open = any(is_partial(each) or each.op == "field" for each in problem.subterms())
    return shadows.are_exact and not is_open


def _checked(problem: ClauseSet, proof: Induction | Covering | None, candidate: Model) -> Model | None:
    """The candidate may need the proof's invariants to become a model."""
    known, found = proof.invariants.definitions if proof else {}, candidate.definitions
    model = Model({each: and_([known.get(each, TRUE), found.get(each, TRUE)]) for each in {**known, **found}})
    with suppress(Rejected, Undecided):
        certificate.check(problem, model)
        return model
    return None


def _helped(problem: ClauseSet, proof: Induction | Covering) -> ClauseSet:
    """Bodies assume the invariants, and relations are clauses, which spares Spacer from unrolling their loops."""
    known, clauses = proof.invariants.definitions, list(problem.clauses)
    for predicate, formula, _ in proof.relations if isinstance(proof, Covering) else ():
        body, head = apply(predicate, parameters(predicate)), apply(predicate, successors(predicate))
        clauses.append(Clause((body,), and_([formula, instance(known[predicate], head)]), head))
    for position, clause in enumerate(clauses):
        facts = [instance(known.get(atom.predicate, TRUE), atom) for atom in clause.body]
        clauses[position] = clause._replace(constraint=and_([clause.constraint, *facts]))
    return problem._replace(clauses=tuple(clauses))
