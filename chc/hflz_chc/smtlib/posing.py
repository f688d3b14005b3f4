"""Build a conjecture from the assertions of a script, and from the goal of TIP's `prove` if there is one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import NamedTuple

from hflz_chc.smtlib.datatypes import sort_parameters
from hflz_chc.smtlib.elaboration import Elaborator
from hflz_chc.smtlib.equations import recognised
from hflz_chc.smtlib.signature import Deferred, Signature
from hflz_chc.smtlib.specialisation import Specialiser
from hflz_chc.smtlib.symbols import unquoted
from hflz_chc.support.source import Mistake
from hflz_chc.terms import (
    BOOL,
    QUANTIFIERS,
    Function,
    Names,
    Sort,
    Term,
    call,
    conjuncts,
    free_variables,
    not_,
    or_,
    rewrite,
    subterms,
)
from hflz_chc.terms.conjectures import Conjecture, Definition, called, conjecture, opened

_MOST_INSTANCES = 100
"""Of one formula with type parameters."""


class Posed(NamedTuple):
    """A script's question as a conjecture. That holds if the goal of `prove` is valid, or else if the script is unsat.

    Unless it `is_exact`, it leaves out something that the script assumes, so a counterexample shows nothing.
    `constants` are those of the script that became variables of the goal, and the `recognised` definitions
    were assertions.
    """

    conjecture: Conjecture
    is_prove: bool
    is_exact: bool
    constants: Mapping[Function, Term]
    recognised: Sequence[Definition]
    signature: Signature
    specialiser: Specialiser

    def written(self) -> list[Definition]:
        """The script's recursive definitions, whether the conjecture needs them or not."""
        heads = [call(function, each.variables) for function, each in self.signature.equations.items()]
        return self.specialiser.closed(heads)[0]


def pose(signature: Signature, formulas: Sequence[Term], generic: Sequence[Deferred], goal: Term | None) -> Posed:
    """The free variables of the asserted `formulas` are universal. The `generic` ones have type parameters."""
    specialiser = Specialiser(signature)
    formulas = [*formulas, *[each for written in generic for each in instances(signature, written)]]
    parts = [part for formula in formulas for part in conjuncts(opened(specialiser.term(formula)))]
    defined = {*signature.equations, *signature.lambdas, *specialiser.copies}
    declared = [each for each in _in_order(signature) if each not in defined]
    order = {function: position for position, function in enumerate(declared)}
    by_cases, parts = recognised(
        parts, order, lambda each: signature.symbol(f"{each.name}!else", each.sorts, each.result)
    )
    specialiser.add(by_cases)
    assumptions = [part for part in parts if free_variables(part)]
    cases = [not_(part) for part in parts if not free_variables(part)]
    claim = opened(or_([*cases, *([] if goal is None else [specialiser.term(goal)])]))
    # A function that is given by cases and never used must still exist, or the assertions have no model.
    definitions, lambdas = specialiser.closed([claim, *assumptions, *[each.head for each in by_cases]])
    assumptions += [each for each in lambdas.values() if each is not None]

    # Induction needs variables, so a constant that only the goal mentions becomes one.
    fixed = {*lambdas, *called([*assumptions, *[part for each in definitions for part in (each.head, each.body)]])}
    names = Names(each.name for each in _variables(claim))
    free = [each for each in called([claim]) if not each.sorts and each not in fixed]
    constants = {each: names.variable(each.name, each.result) for each in free}
    if constants:
        claim = rewrite(claim, lambda part: constants.get(part.function, part) if part.op == "call" else part)

    stated = conjecture(definitions, claim, assumptions)
    return Posed(stated, goal is not None, not (generic or lambdas), constants, by_cases, signature, specialiser)


def _in_order(signature: Signature) -> list[Function]:
    """The functions and predicates that are not generic, as they were declared."""
    places = {unquoted(text): position for position, text in enumerate(signature.functions)}
    functions = [*signature.symbols, *[Function(*each, BOOL) for each in signature.predicates.values()]]
    return sorted([each for each in functions if each.name in places], key=lambda each: places[each.name])


def _variables(term: Term) -> list[Term]:
    """Bound or free."""
    parts = subterms([term])
    return [each for part in parts for each in (part.data if part.op in QUANTIFIERS else [part]) if each.op == "var"]


def instances(signature: Signature, written: Deferred) -> Iterator[Term]:
    """Those of `(par (parameters) term)` that call only functions at sorts that the script uses already."""
    _, listed, body = written.body.listed("(par (parameters) term)", 3)
    parameters = sort_parameters(listed)
    in_use: list[Sort] = [*dict.fromkeys(sort for _, types in signature.symbols.values() for sort in types)]
    for sorts in islice(product(in_use, repeat=len(parameters)), _MOST_INSTANCES):
        types, trial = dict(zip(parameters, sorts, strict=True)), signature.copy()
        with suppress(Mistake):
            Elaborator(trial, {}, types, written.date).sorted_term(body)
            if len(trial.symbols) - len(trial.lambdas) == len(signature.symbols) - len(signature.lambdas):
                yield Elaborator(signature, {}, types, written.date).sorted_term(body)
