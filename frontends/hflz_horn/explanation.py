"""Clauses and evidence about them, in the terms of the user's script."""

from collections.abc import Iterator, Sequence
from textwrap import TextWrapper
from typing import NamedTuple

from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import Derivation, Inference, Loop, Proof
from hflz_chc.models.narration import conclusion, loop_ends
from hflz_chc.smtlib.commands import Question, Unused
from hflz_chc.smtlib.printer import (
    print_definition,
    print_fact,
    print_folds,
    print_numberings,
    print_recursive,
    sorts_in,
    symbol,
)
from hflz_chc.smtlib.spelling import ScriptSpelling
from hflz_chc.support.graphs import breadth_first
from hflz_chc.terms import Predicate, Term, var
from hflz_chc.terms.sorts import inner_sorts
from hflz_horn.facts import LEGEND, Abridgement

_LONGEST_FACT = 100
_WRAPPER = TextWrapper(120, " " * 5, " " * 10, break_long_words=False, break_on_hyphens=False)
_THEORIES = {"Int": "integers", "Real": "reals", "BitVec": "bit-vectors", "Array": "arrays", "datatype": "datatypes"}


class _Step(NamedTuple):
    """The steps of a loop's round have numbers such as `2.1`."""

    number: str
    fact: Term
    reason: str
    premises: Sequence[str] = ()


def model_replies(asked: Question, proof: Proof | None) -> Iterator[list[str]]:
    """Answers to `(get-model)`, each better than the one before. Calls Z3."""
    from hflz_chc.models.search import whole_models

    sorts = asked.datatypes
    has_replied = False
    for model in whole_models(asked.clauses, proof):
        definitions = {**model.definitions, **_arbitrary(asked.unused)}
        commands = [print_definition(each, body, sorts) for each, body in definitions.items()]
        equations = {each.head: each.body for each in model.theory.functions.values()} if model.theory else {}
        bodies = [*definitions.values(), *equations.values()]
        functions = print_recursive(equations, ScriptSpelling(sorts))
        auxiliary = [*print_numberings(bodies), *print_folds(bodies, sorts), *functions]
        has_replied = True
        yield ["(", *[f"  {command}" for command in (*auxiliary, *commands)], ")"]
    if not has_replied:
        yield ['(error "the clauses are satisfiable, but no model was found")']


def _arbitrary(unused: Sequence[Unused]) -> dict[Predicate, Term]:
    from hflz_chc.smt.solver import Solver

    if not unused:
        return {}
    solver = Solver()
    solver.satisfiable()
    return {Predicate(name, params): solver.value(var(name, result)) for name, params, result in unused}


def derivation_lines(asked: Question, derivation: Derivation) -> list[str]:
    """Lines such as `3. (Inv 2)  by step (line 7) from 2`. A loop is followed by its round, indented."""
    steps, lines = list(_steps(asked, derivation)), _numberings(asked, derivation)
    facts, short = {each.number: each.fact for each in steps}, Abridgement(asked.datatypes)
    is_long = any(len(print_fact(each.fact, asked.datatypes)) > _LONGEST_FACT for each in steps)
    if is_long:
        lines.append(LEGEND)
    for number, fact, reason, premises in steps:
        text = short.fact(fact, [(n, facts[n]) for n in premises]) if is_long else print_fact(fact, asked.datatypes)
        lines.append(f"{'  ' if '.' in number else ''}{number}. {text}  {reason}")
        lines += [line for each in short.definitions for line in _WRAPPER.wrap(each)]
        short.definitions.clear()
    return lines


def derivation_reply(asked: Question, derivation: Derivation) -> list[str]:
    """The same as one S-expression, for a program to read: the list of the ground facts, with the rest in comments."""
    lines = [f"  {each}" for each in _numberings(asked, derivation)]
    for number, atom, reason, _ in _steps(asked, derivation):
        fact = print_fact(atom, asked.datatypes)
        shown, comment = ("", f"{fact}  {reason}") if "." in number else (fact, reason)
        lines.append(f"  {shown}  ; {number}. {' '.join(comment.splitlines())}")
    return ["(", *lines, ")"]


def _numberings(asked: Question, derivation: Derivation) -> list[str]:
    inferences = [each for each in derivation.inferences if not isinstance(each, Loop)]
    has_opaque = any(each.is_opaque for each in asked.datatypes)
    return print_numberings(conclusion(asked.clauses, each) for each in inferences) if has_opaque else []


def _steps(asked: Question, derivation: Derivation) -> Iterator[_Step]:
    def step(number: str, inference: Inference, prefix: str, first: int) -> _Step:
        line, name = asked.origins[inference.clause]
        clause = f"line {line}" if name is None else f"{symbol(name)} (line {line})"
        premises = [f"{prefix}{premise + first}" for premise in inference.premises]
        reason = f"by {clause}" + (f" from {', '.join(premises)}" if premises else "")
        return _Step(number, conclusion(asked.clauses, inference), reason, premises)

    for number, each in enumerate(derivation.inferences, 1):
        if isinstance(each, Loop):
            start, end = loop_ends(asked.clauses, derivation, each)
            yield _Step(str(number), end, f"by {each.rounds} rounds of a loop from {each.premise + 1}")
            yield _Step(f"{number}.0", start, "after i rounds")
            yield from (step(f"{number}.{k}", inner, f"{number}.", 0) for k, inner in enumerate(each.body, 1))
        else:
            yield step(str(number), each, "", 1)


def theories(clause_set: ClauseSet) -> list[str]:
    kinds = {sort.kind for sort in breadth_first(sorts_in(clause_set), inner_sorts)}
    return [theory for kind, theory in _THEORIES.items() if kind in kinds]
