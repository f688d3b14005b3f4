"""Reads SMT-LIB scripts of Horn clauses, and single terms. `docs/clauses.md` describes the language."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.smtlib.clausification import NotHorn, clausify
from hflz_chc.smtlib.commands import Assertion, Question, run_commands
from hflz_chc.smtlib.elaboration import Elaborator
from hflz_chc.smtlib.expressions import Expression, expressions, normalised
from hflz_chc.smtlib.signature import Function, Signature, SortFunction, overload
from hflz_chc.smtlib.symbols import BUILTINS, symbol, variable_name
from hflz_chc.source import Mistake, Source
from hflz_chc.terms import INT, Sort, Term, datatype_groups
from hflz_chc.terms.folds import Fold, fold, folds_of


class Origin(NamedTuple):
    """Where a clause was written: the line on which its command starts, and its name if it has one."""

    line: int
    name: str | None


class Script(NamedTuple):
    """`origins` has an entry for each clause."""

    clauses: ClauseSet
    wants_model: bool
    origins: tuple[Origin, ...]


def read_script(source: Source) -> Script:
    """The clauses that are in force at the script's `check-sat` or `query`, or else at its end."""
    try:
        return _script(run_commands(source.text), source.text)
    except Mistake as mistake:
        raise source.error(mistake.offset, mistake.message) from None


def _script(question: Question, text: str) -> Script:
    clauses: list[Clause] = []
    origins: list[Origin] = []
    line, offset = 1, 0
    for assertion in question.assertions:
        line, offset = line + text.count("\n", offset, assertion.offset), assertion.offset
        new = _clauses(assertion, text)
        clauses += new
        origins += [Origin(line, assertion.name)] * len(new)
    return Script(ClauseSet(question.predicates, tuple(clauses)), question.wants_model, tuple(origins))


def _clauses(assertion: Assertion, text: str) -> list[Clause]:
    try:
        return clausify(assertion.premises, assertion.conclusion)
    except NotHorn as failure:
        command = next(expressions(text[assertion.offset :]))
        uses = _uses(command, _text(failure.atom.predicate.name)) if failure.atom else []
        # Terms carry no places, so the atom is known only if its predicate is written once.
        raise Mistake(assertion.offset + (uses[0].offset if len(uses) == 1 else 0), failure.message) from None


def _uses(expression: Expression, text: str) -> list[Expression]:
    parts = [expression]
    for part in parts:
        parts += part.items
    return [part for part in parts if part.text == text]


def read_term(text: str, variables: Iterable[Term], sorts: Iterable[Sort]) -> Term:
    """The inverse of `print_term`, for a term without predicates over `variables` and the datatypes in `sorts`."""
    free: dict[str, list[Term]] = {}
    for variable in dict.fromkeys(variables):
        free.setdefault(_text(variable_name(variable)), []).append(variable)
    mentioned = [*sorts, *[variable.sort for each in free.values() for variable in each]]
    datatypes = [sort for group in datatype_groups(mentioned) for sort in group]
    try:
        found = list(expressions(text))
        if len(found) != 1:
            raise Mistake(found[1].offset if found else 0, "expected exactly one term")
        return Elaborator(_signature(tuple(datatypes)), free).term(found[0])
    except Mistake as mistake:
        raise Source("term", text).error(mistake.offset, mistake.message) from None


def _text(name: str) -> str:
    return normalised(symbol(name))


def _fold(measure: Fold, args: Sequence[Term]) -> Term:
    return fold(measure, args[0])


@lru_cache(maxsize=4)
def _signature(datatypes: tuple[Sort, ...]) -> Signature:
    signature = Signature()
    ambiguous = set()
    for sort in datatypes:
        if _text(sort.name) in signature.sorts:
            ambiguous.add(_text(sort.name))
        signature.sorts[_text(sort.name)] = SortFunction.constant(sort)
        for constructor in sort.constructors:
            _, selectors = signature.add_constructor(_text(constructor.name), sort, constructor.name)
            for (name, _), selector in zip(constructor.fields, selectors, strict=True):
                overload(signature.functions, _text(name), selector)
        for measure in folds_of(sort):
            overload(signature.functions, _text(measure.name(sort)), Function((sort,), INT, partial(_fold, measure)))
    for name in ambiguous:
        del signature.sorts[name]
    # The printer writes `as` around a constructor, so its bare name may yield to any other meaning.
    for name, constructors in signature.constructors.items():
        if name not in BUILTINS:
            signature.functions.setdefault(name, constructors)
    return signature
