"""Counterexamples, as evidence against a conjecture, and their JSON form. `certificate/falsity.py` checks them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from hflz_chc.codec.term_codec import Decoder, encode_definitions
from hflz_chc.evidence.proofs import Proof
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import Term, free_variables
from hflz_chc.terms.conjectures import Conjecture, Definition


class Counterexample(NamedTuple):
    """The goal evaluates to false when its variables have these `values`."""

    values: Mapping[Term, Term]
    functions: tuple[Definition, ...] = ()
    """For those that the conjecture leaves open."""
    choices: Mapping[Term, Term] = {}
    """For the divisions by zero and the fields of other constructors that the evaluation meets."""
    proof: Proof | None = None
    """That the assumptions hold of these functions, and perhaps that the definitions terminate."""

    def interpreted(self, problem: Conjecture) -> Conjecture:
        """The problem with the further definitions, and without assumptions."""
        definitions = {**problem.definitions, **{each.function: each for each in self.functions}}
        return Conjecture(definitions, (), problem.goal)


def encode_counterexample(problem: Conjecture, found: Counterexample) -> dict[str, Any]:
    """The values are in the order in which the goal first mentions its variables."""
    from hflz_chc.codec.proof_codec import encode_proof

    return {
        "values": [print_term(found.values[each]) for each in free_variables(problem.goal)],
        "functions": encode_definitions(found.functions),
        "choices": [[print_term(term), print_term(value)] for term, value in found.choices.items()],
        "proof": found.proof and encode_proof(found.proof),
    }


def decode_counterexample(data: dict[str, Any], problem: Conjecture) -> Counterexample:
    """Damaged data raises `InputError`, or the built-in error of the access that fails."""
    from hflz_chc.codec.proof_codec import decode_proof

    decoder = Decoder.of(problem)
    values = dict(zip(free_variables(problem.goal), map(decoder.text, data["values"]), strict=True))
    functions = tuple(decoder.definitions(data["functions"]))
    found = Counterexample(values, functions, {decoder.text(each): decoder.text(to) for each, to in data["choices"]})
    if data["proof"] is None:
        return found
    goals = [*problem.assumptions, *[each.body for each in problem.definitions.values()]]
    return found._replace(proof=decode_proof(data["proof"], found.interpreted(problem), goals))
