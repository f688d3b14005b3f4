"""Clauses and evidence about them, in the terms of the user's script."""

from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import Derivation, Inference, Loop, Proof
from hflz_chc.narration import conclusion, loop_ends
from hflz_chc.smtlib.commands import Question
from hflz_chc.smtlib.printer import print_definition, print_fact, print_folds, print_term, sorts_in, symbol
from hflz_chc.terms import Term, free_variables

_THEORIES = {"Int": "integers", "Real": "reals", "BitVec": "bit-vectors", "Array": "arrays", "datatype": "datatypes"}


def proof_lines(asked: Question, proof: Proof) -> list[str]:
    """The answer to `(get-model)`, or the proof in comments if it is no model and none is asked for. Calls Z3."""
    from hflz_chc.completion import complete
    from hflz_chc.model_search import find_model

    clause_set = asked.clauses
    if (model := find_model(clause_set, proof)) is None:
        return ['(error "the clauses are satisfiable, but no model was found")']
    definitions, sorts = complete(clause_set, model), sorts_in(clause_set)
    commands = [print_definition(each, definitions[each], sorts) for each in clause_set.predicates]
    return ["(", *[f"  {command}" for command in (*print_folds(definitions.values()), *commands)], ")"]


def derivation_lines(asked: Question, derivation: Derivation) -> list[str]:
    """Lines such as `3. (Inv 2)  by step (line 7) from 2`. A loop is followed by its round, indented."""
    sorts = sorts_in(asked.clauses)

    def show(fact: Term) -> str:
        return print_term(fact) if free_variables(fact) else print_fact(fact, sorts)

    def describe(inference: Inference, prefix: str, first: int) -> str:
        line, name = asked.origins[inference.clause]
        clause = f"line {line}" if name is None else f"{symbol(name)} (line {line})"
        premises = ", ".join(f"{prefix}{premise + first}" for premise in inference.premises)
        fact = conclusion(asked.clauses, inference)
        return f"{show(fact)}  by {clause}" + (f" from {premises}" if premises else "")

    lines = []
    for number, each in enumerate(derivation.inferences, 1):
        if isinstance(each, Loop):
            start, end = loop_ends(asked.clauses, derivation, each)
            lines.append(f"{number}. {show(end)}  by {each.rounds} rounds of a loop from {each.premise + 1}")
            lines.append(f"  {number}.0. {show(start)}  after i rounds")
            lines += [f"  {number}.{k}. {describe(inner, f'{number}.', 0)}" for k, inner in enumerate(each.body, 1)]
        else:
            lines.append(f"{number}. {describe(each, '', 1)}")
    return lines


def theories(clause_set: ClauseSet) -> list[str]:
    sorts = sorts_in(clause_set)
    seen = set(sorts)
    for sort in sorts:
        inner = {*sort.args, *[field for constructor in sort.constructors for _, field in constructor.fields]} - seen
        seen |= inner
        sorts += inner
    kinds = {sort.kind for sort in sorts}
    return [theory for kind, theory in _THEORIES.items() if kind in kinds]
