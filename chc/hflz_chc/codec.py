"""Evidence about clauses as JSON data, with terms in SMT-LIB."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import ClauseEvidence, Derivation, Inference, Model, parameters
from hflz_chc.smtlib.printer import print_term, sorts_in
from hflz_chc.smtlib.reader import read_term
from hflz_chc.terms import Term


def encode(problem: ClauseSet, evidence: ClauseEvidence) -> dict[str, Any]:
    if isinstance(evidence, Model):
        return {"model": {predicate.name: print_term(body) for predicate, body in evidence.definitions.items()}}
    labels = {
        position: _labels(problem.clauses[position]) for position in {each.clause for each in evidence.inferences}
    }
    return {
        "derivation": [
            {
                "clause": each.clause,
                "values": {label: print_term(each.values[variable]) for label, variable in labels[each.clause].items()},
                "premises": list(each.premises),
            }
            for each in evidence.inferences
        ]
    }


def decode(problem: ClauseSet, data: Mapping[str, Any]) -> ClauseEvidence:
    """Damaged data raises `InputError`, or the built-in error of the access that fails."""
    sorts = sorts_in(problem)
    if "model" in data:
        by_name = {predicate.name: predicate for predicate in problem.predicates}
        return Model({by_name[n]: read_term(text, parameters(by_name[n]), sorts) for n, text in data["model"].items()})
    labels = {
        position: _labels(problem.clauses[position]) for position in {each["clause"] for each in data["derivation"]}
    }
    texts = {text for each in data["derivation"] for text in each["values"].values()}
    values = {text: read_term(text, [], sorts) for text in texts}
    return Derivation(
        [
            Inference(
                each["clause"],
                {variable: values[each["values"][label]] for label, variable in labels[each["clause"]].items()},
                tuple(each["premises"]),
            )
            for each in data["derivation"]
        ]
    )


def _labels(clause: Clause) -> dict[str, Term]:
    variables = clause.variables()
    uses = Counter(variable.name for variable in variables)
    return {each.name if uses[each.name] == 1 else f"{each.name} {each.sort}": each for each in variables}
