"""cvc5, as a second opinion on certificates. It is sent SMT-LIB text, and nothing here touches Z3."""

import re

import cvc5

from hflz_chc.evidence import Undecided
from hflz_chc.smtlib.printer import print_datatypes, print_sort, print_term
from hflz_chc.smtlib.symbols import alias
from hflz_chc.terms import (
    QUANTIFIERS,
    Term,
    datatype_groups,
    free_variables,
    substitute,
    subterms,
    var,
)

_OPTIONS = {"arrays-exp": "true", "nl-ext-tplanes": "true", "mbqi": "true"}


def satisfiable(formula: Term) -> bool:
    manager = cvc5.TermManager()
    solver, symbols = cvc5.Solver(manager), cvc5.SymbolManager(manager)
    for name, value in _OPTIONS.items():
        solver.setOption(name, value)
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, _script(formula), "query")
    try:
        while not (command := parser.nextCommand()).isNull():
            if complaint := command.invoke(solver, symbols).strip():
                raise Undecided(f"cvc5 answered: {complaint[:200]}")
        answer = solver.checkSat()
    except RuntimeError as error:
        raise Undecided(f"cvc5 stopped: {str(error)[:200]}") from error
    if answer.isUnknown():
        raise Undecided(f"cvc5 gave up: {answer.getUnknownExplanation().name.lower()}")
    return not answer.isUnsat()


def _script(formula: Term) -> str:
    formula = substitute(formula, {each: var(f"v {i}", each.sort) for i, each in enumerate(free_variables(formula))})
    parts = subterms([formula])
    sorts = [each.sort for part in parts for each in (part.data if part.op in QUANTIFIERS else [part])]
    folds = {part.data.name(part.args[0].sort): part.args[0].sort for part in parts if part.op == "fold"}
    commands = [
        "(set-logic ALL)",
        *[print_datatypes(group, alias) for group in datatype_groups(sorts)],
        *[f"(declare-const {alias(each.name)} {print_sort(each.sort, alias)})" for each in free_variables(formula)],
        *[f"(declare-fun {alias(name)} ({print_sort(sort, alias)}) Int)" for name, sort in folds.items()],
        f"(assert {print_term(formula, alias)})",
    ]
    # The element of a constant array must be a literal for cvc5, to which (- 6) is none but -6 is.
    return re.sub(r"\(- ([0-9.]+)\)", r"-\1", "\n".join(commands))
