"""Proofs by induction as JSON data."""

from collections.abc import Sequence
from typing import Any

from hflz_chc.certificate.lemmas import terms_of
from hflz_chc.certificate.witnesses import PREFIX
from hflz_chc.codec.term_codec import Decoder, encode_definitions, encode_variables
from hflz_chc.evidence.proofs import Admission, Lemma, Proof, Substitution
from hflz_chc.smtlib.printer import print_sort, print_term
from hflz_chc.terms import Function, Term, free_variables
from hflz_chc.terms.conjectures import Conjecture, called


def encode_proof(proof: Proof) -> dict[str, Any]:
    """Each term is text over the `variables` of its admission or lemma."""
    witnesses = [each for each in called(terms_of(proof)) if each.name.startswith(PREFIX)]
    return {
        "definitions": encode_definitions(proof.definitions),
        "witnesses": [_signature(each) for each in witnesses],
        "admissions": [_admission(function, each) for function, each in proof.admissions.items()],
        "lemmas": [_lemma(each) for each in proof.lemmas],
        "conclusions": list(proof.conclusions),
    }


def _signature(function: Function) -> list[str]:
    return [function.name, *map(print_sort, (*function.sorts, function.result))]


def _admission(function: Function, admission: Admission) -> dict[str, Any]:
    variables = free_variables(admission.domain, *admission.measure)
    return {
        "function": _signature(function),
        "variables": encode_variables(variables),
        "measure": [print_term(each, variables=variables) for each in admission.measure],
        "domain": print_term(admission.domain, variables=variables),
        "reason": admission.reason,
    }


def _lemma(lemma: Lemma) -> dict[str, Any]:
    variables = free_variables(*terms_of(Proof((), {}, (lemma,), ())))
    positions = {each: position for position, each in enumerate(variables)}

    def text(term: Term) -> str:
        return print_term(term, variables=variables)

    def values(substitution: Substitution) -> list[list[Any]]:
        return [[positions[variable], text(value)] for variable, value in substitution.items()]

    return {
        "variables": encode_variables(variables),
        "formula": text(lemma.formula),
        "unfolded": [text(each) for each in lemma.unfolded],
        "uses": [[number, values(each)] for number, each in lemma.uses],
        "measure": [text(each) for each in lemma.measure],
        "hypotheses": [values(each) for each in lemma.hypotheses],
        "candidates": [[text(witness), text(value)] for witness, value in lemma.candidates],
    }


def decode_proof(data: dict[str, Any], problem: Conjecture, goals: Sequence[Term] = ()) -> Proof:
    """Damaged data raises `InputError`, or the built-in error of the access that fails."""
    whole = problem._replace(hints=(*problem.hints, *goals))
    sorts = Decoder.of(whole)
    decoder = Decoder(whole.sorts(), [*whole.functions(), *[_function(each, sorts) for each in data["witnesses"]]])
    definitions = tuple(decoder.definitions(data["definitions"]))
    admissions = {_function(each["function"], sorts): _read_admission(each, decoder) for each in data["admissions"]}
    lemmas = tuple(_read_lemma(each, decoder) for each in data["lemmas"])
    return Proof(definitions, admissions, lemmas, tuple(map(int, data["conclusions"])))


def _function(data: Sequence[str], decoder: Decoder) -> Function:
    *sorts, result = map(decoder.sort, data[1:])
    return Function(str(data[0]), tuple(sorts), result)


def _read_admission(data: dict[str, Any], decoder: Decoder) -> Admission:
    variables = decoder.variables(data["variables"])
    domain, *measure = (decoder.text(each, variables) for each in (data["domain"], *data["measure"]))
    return Admission(tuple(measure), domain, None if data["reason"] is None else int(data["reason"]))


def _read_lemma(data: dict[str, Any], decoder: Decoder) -> Lemma:
    variables = decoder.variables(data["variables"])
    read: dict[str, Term] = {}

    def term(text: str) -> Term:
        if text not in read:
            read[text] = decoder.text(text, variables)
        return read[text]

    def values(pairs: Sequence[Sequence[Any]]) -> Substitution:
        return {variables[position]: term(text) for position, text in pairs}

    return Lemma(
        term(data["formula"]),
        tuple(map(term, data["unfolded"])),
        tuple((int(number), values(each)) for number, each in data["uses"]),
        tuple(map(term, data["measure"])),
        tuple(map(values, data["hypotheses"])),
        tuple((term(witness), term(value)) for witness, value in data["candidates"]),
    )
