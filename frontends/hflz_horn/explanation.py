"""Clauses and evidence about them, in the terms of the user's script."""

from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import Derivation, Model
from hflz_chc.smtlib.printer import print_definition, print_fact, sorts_in, symbol
from hflz_chc.smtlib.reader import Script
from hflz_chc.terms import FALSE, substitute

_THEORIES = {"Int": "integers", "Real": "reals", "BitVec": "bit-vectors", "Array": "arrays", "datatype": "datatypes"}


def model_lines(clause_set: ClauseSet, model: Model) -> list[str]:
    """The answer to `(get-model)`. Calls Z3."""
    from hflz_chc.completion import complete

    definitions, sorts = complete(clause_set, model), sorts_in(clause_set)
    return ["(", *[f"  {print_definition(each, definitions[each], sorts)}" for each in clause_set.predicates], ")"]


def derivation_lines(script: Script, derivation: Derivation) -> list[str]:
    """Lines such as `3. (Inv 2)  by step (line 7) from 2`."""
    sorts = sorts_in(script.clauses)
    lines = []
    for number, inference in enumerate(derivation.inferences, 1):
        head = script.clauses.clauses[inference.clause].head
        fact = print_fact(substitute(head or FALSE, inference.values), sorts)
        line, name = script.origins[inference.clause]
        clause = f"line {line}" if name is None else f"{symbol(name)} (line {line})"
        premises = ", ".join(str(premise + 1) for premise in inference.premises)
        lines.append(f"{number}. {fact}  by {clause}" + (f" from {premises}" if premises else ""))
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
