"""Evidence about clauses as JSON data, with terms in SMT-LIB."""

from collections import Counter
from collections.abc import Collection, Mapping
from operator import index
from typing import Any

from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import (
    ROUND,
    ClauseEvidence,
    Covering,
    Derivation,
    Induction,
    Inference,
    Loop,
    Model,
    Relation,
    Theory,
    parameters,
    successors,
)
from hflz_chc.smtlib.printer import print_term, sorts_in
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import TRUE, Function, Predicate, Term, var

_Data = Mapping[str, Any]


def encode(problem: ClauseSet, evidence: ClauseEvidence) -> dict[str, Any]:
    if isinstance(evidence, Model):
        return {"model": _by_name(evidence.definitions), **(_theory(evidence.theory) if evidence.theory else {})}
    if isinstance(evidence, Derivation):
        labels = _Labels(problem)
        return {"derivation": [_inference(each, labels) for each in evidence.inferences]}
    state = {predicate.name: list(positions) for predicate, positions in evidence.state.items()}
    common = {"invariants": _by_name(evidence.invariants.definitions), "state": state, "depth": evidence.depth}
    if isinstance(evidence, Induction):
        return {"induction": {**common, "hypotheses": _by_name(evidence.hypotheses)}}
    relations = [
        {"predicate": each.predicate.name, "formula": print_term(each.formula), "spans": list(each.spans)}
        for each in evidence.relations
    ]
    return {"covering": {**common, "relations": relations}}


def decode(problem: ClauseSet, data: _Data) -> ClauseEvidence:
    """Damaged data raises `InputError`, or the built-in error of the access that fails."""
    reader = _Reader(problem)
    if "model" in data and "functions" in data:
        return reader.model_with_theory(data)
    if "model" in data:
        return Model(reader.definitions(data["model"]))
    if "derivation" in data:
        return Derivation(
            [reader.loop(each) if "rounds" in each else reader.inference(each) for each in data["derivation"]]
        )
    proof = data["induction" if "induction" in data else "covering"]
    invariants, depth = Model(reader.definitions(proof["invariants"])), index(proof["depth"])
    state = {reader.predicates[name]: list(map(index, positions)) for name, positions in proof["state"].items()}
    if "induction" in data:
        return Induction(invariants, state, reader.definitions(proof["hypotheses"]), depth)
    return Covering(invariants, state, [reader.relation(each) for each in proof["relations"]], depth)


class _Labels(dict[int, dict[str, Term]]):
    """For the position of a clause, its variables by the names that they have in JSON."""

    def __init__(self, problem: ClauseSet) -> None:
        self._clauses = problem.clauses

    def __missing__(self, position: int) -> dict[str, Term]:
        variables = self._clauses[position].variables()
        uses = Counter(variable.name for variable in variables)
        self[position] = {each.name if uses[each.name] == 1 else f"{each.name} {each.sort}": each for each in variables}
        return self[position]


def _by_name(definitions: Mapping[Predicate, Term]) -> dict[str, str]:
    return {predicate.name: print_term(body) for predicate, body in definitions.items()}


def _theory(theory: Theory) -> dict[str, Any]:
    from hflz_chc.codec.proof_codec import encode_proof
    from hflz_chc.codec.term_codec import encode_definitions

    return {"functions": encode_definitions(theory.functions.values()), "proof": encode_proof(theory.proof)}


def _inference(step: Inference | Loop, labels: _Labels) -> _Data:
    if isinstance(step, Loop):
        return {
            "premise": step.premise,
            "rounds": step.rounds,
            "closed form": [print_term(each) for each in step.closed_form],
            "body": [_inference(each, labels) for each in step.body],
        }
    values = {label: print_term(step.values[variable]) for label, variable in labels[step.clause].items()}
    return {"clause": step.clause, "values": values, "premises": list(step.premises)}


class _Reader:
    def __init__(self, problem: ClauseSet) -> None:
        self.predicates = {predicate.name: predicate for predicate in problem.predicates}
        self._sorts, self._labels = sorts_in(problem), _Labels(problem)
        self._values: dict[str, Term] = {}

    def definitions(self, texts: _Data, functions: Collection[Function] = ()) -> dict[Predicate, Term]:
        named = {self.predicates[name]: text for name, text in texts.items()}
        return {each: read_term(text, parameters(each), self._sorts, functions) for each, text in named.items()}

    def model_with_theory(self, data: _Data) -> Model:
        from hflz_chc.codec.proof_codec import decode_proof
        from hflz_chc.codec.term_codec import Decoder
        from hflz_chc.terms.conjectures import conjecture

        stated = conjecture(Decoder(self._sorts).definitions(data["functions"]), TRUE)
        definitions = self.definitions(data["model"], stated.definitions)
        # The proof may name any sort of the clauses, and the decoder learns of sorts from terms.
        proof = decode_proof(data["proof"], stated, [var("x", sort) for sort in self._sorts])
        return Model(definitions, Theory(stated.definitions, proof))

    def relation(self, data: _Data) -> Relation:
        predicate = self.predicates[data["predicate"]]
        formula = read_term(data["formula"], [*parameters(predicate), *successors(predicate)], self._sorts)
        return Relation(predicate, formula, tuple(map(index, data["spans"])))

    def inference(self, data: _Data) -> Inference:
        labels = self._labels[data["clause"]]
        values = {variable: self._value(data["values"][label]) for label, variable in labels.items()}
        return Inference(data["clause"], values, tuple(data["premises"]))

    def loop(self, data: _Data) -> Loop:
        body = [self.inference(each) for each in data["body"]]
        return Loop(data["premise"], index(data["rounds"]), tuple(map(self._value, data["closed form"])), body)

    def _value(self, text: str) -> Term:
        if text not in self._values:
            self._values[text] = read_term(text, [ROUND], self._sorts)
        return self._values[text]
