"""Reads single SMT-LIB terms, as certificates hold them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

from hflz_chc.smtlib.elaboration import Elaborator
from hflz_chc.smtlib.expressions import expressions, normalised
from hflz_chc.smtlib.signature import Function, Signature, SortFunction, overload
from hflz_chc.smtlib.symbols import BUILTINS, symbol, variable_name
from hflz_chc.source import Mistake, Source
from hflz_chc.terms import INT, Sort, Term, datatype_groups
from hflz_chc.terms.folds import Fold, fold, folds_of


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
        signature = _signature(tuple(datatypes))
        signature.labels.clear()  # It is shared, and one term's names mean nothing in the next.
        return Elaborator(signature, free).term(found[0])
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
