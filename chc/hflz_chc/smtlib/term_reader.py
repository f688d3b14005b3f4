"""Reads single SMT-LIB terms, as certificates hold them."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import TypeVar

from hflz_chc import terms
from hflz_chc.smtlib.elaboration import Elaborator
from hflz_chc.smtlib.expressions import Expression, expressions, normalised
from hflz_chc.smtlib.signature import Function, Signature, SortFunction, overload
from hflz_chc.smtlib.symbols import BUILTINS, function_name, symbol, variable_name
from hflz_chc.support.source import Mistake, Source
from hflz_chc.terms import INT, Sort, Term, datatype_groups
from hflz_chc.terms.folds import Fold, fold, folds_of

_Read = TypeVar("_Read")


def read_term(
    text: str, variables: Iterable[Term], sorts: Iterable[Sort], functions: Iterable[terms.Function] = ()
) -> Term:
    """The inverse of `print_term`, for a term over `variables`, `functions` and the datatypes in `sorts`."""
    free: dict[str, list[Term]] = {}
    for variable in dict.fromkeys(variables):
        free.setdefault(_text(variable_name(variable)), []).append(variable)
    mentioned = [*sorts, *[variable.sort for each in free.values() for variable in each]]
    signature = _signature(_datatypes(mentioned), tuple(functions))
    signature.labels.clear()  # It is shared, and one term's names mean nothing in the next.
    return _read(text, Elaborator(signature, free).term)


def read_sort(text: str, sorts: Iterable[Sort]) -> Sort:
    """The inverse of `print_sort`, for a sort over the datatypes in `sorts`."""
    return _read(text, _signature(_datatypes(sorts), ()).sort)


def _read(text: str, reader: Callable[[Expression], _Read]) -> _Read:
    try:
        found = list(expressions(text))
        if len(found) != 1:
            raise Mistake(found[1].offset if found else 0, "expected exactly one term")
        return reader(found[0])
    except Mistake as mistake:
        raise Source("term", text).error(mistake.offset, mistake.message) from None


def _datatypes(sorts: Iterable[Sort]) -> tuple[Sort, ...]:
    return tuple(sort for group in datatype_groups(sorts) for sort in group)


def _text(name: str) -> str:
    return normalised(symbol(name))


def _fold(measure: Fold, args: Sequence[Term]) -> Term:
    return fold(measure, args[0])


@lru_cache(maxsize=4)
def _signature(datatypes: tuple[Sort, ...], functions: tuple[terms.Function, ...]) -> Signature:
    signature = Signature()
    for each in functions:
        overload(signature.functions, _text(function_name(each)), Function.calling(each))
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
