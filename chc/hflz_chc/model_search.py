"""A model for clauses that were proved satisfiable in another way."""

from collections.abc import Iterator
from contextlib import suppress

from hflz_chc import certificate, solving
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Covering, Induction, Model, Proof, Rejected, Undecided, instance, parameters, successors
from hflz_chc.path_models import implied_model
from hflz_chc.terms import QUANTIFIERS, TRUE, and_, apply, subterms

_READABLE = 60
"""Subterms. A larger model is worth a quick search for another, and one with quantifiers a thorough one."""


def models(problem: ClauseSet, proof: Proof | None) -> Iterator[Model]:
    """Each is better than the one before. The search for the next may not end, so the caller must have a deadline.

    From a proof the first comes soon. If it has quantifiers, it rests on the check of that proof.
    """
    if isinstance(proof, Model):
        yield proof
        return
    if isinstance(proof, Induction) and (model := _checked(problem, proof, Model(proof.hypotheses))):
        yield model
        return
    searches = [(problem, "guess"), (_helped(problem, proof) if proof else problem, "spacer-informed")]
    if proof is not None:
        parts = subterms((model := implied_model(problem, proof)).definitions.values())
        if any(part.op in QUANTIFIERS for part in parts):
            yield model
        elif _checked(problem, None, model):
            yield model
            searches = searches[:1] if len(parts) > _READABLE else []
    for clauses, engine in searches:
        with suppress(Undecided):
            found = solving.solve(clauses, engine, Session())
            if isinstance(found, Model) and (better := _checked(problem, proof, found)):
                yield better
                return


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
