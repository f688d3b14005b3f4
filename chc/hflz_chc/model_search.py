"""A model for clauses that were proved satisfiable in another way."""

from collections.abc import Iterator
from contextlib import suppress

from hflz_chc import certificate, solving
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Covering, Induction, Model, Proof, Rejected, Undecided, instance, parameters, successors
from hflz_chc.terms import TRUE, and_, apply


def find_model(problem: ClauseSet, proof: Proof) -> Model | None:
    """A checked model. The search can take any time, so the caller must have a deadline."""
    if isinstance(proof, Model):
        return proof
    for found in _candidates(problem, proof):
        known = proof.invariants.definitions
        model = Model({each: and_([known.get(each, TRUE), body]) for each, body in found.definitions.items()})
        with suppress(Rejected, Undecided):
            certificate.check(problem, model)
            return model
    return None


def _candidates(problem: ClauseSet, proof: Induction | Covering) -> Iterator[Model]:
    """Each may need the proof's invariants to become a model."""
    if isinstance(proof, Induction):
        yield Model({**proof.invariants.definitions, **proof.hypotheses})
    for clauses, engine in (problem, "guess"), (_helped(problem, proof), "spacer-informed"):
        with suppress(Undecided):
            if isinstance(found := solving.solve(clauses, engine, Session()), Model):
                yield found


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
