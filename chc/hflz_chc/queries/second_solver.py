"""cvc5, as a second opinion on certificates. It is sent SMT-LIB text, and nothing here touches Z3."""

import re

import cvc5

from hflz_chc.evidence import Undecided
from hflz_chc.smtlib.layout import Layout
from hflz_chc.smtlib.printer import print_variable
from hflz_chc.smtlib.spelling import NumberedSpelling
from hflz_chc.smtlib.symbols import alias
from hflz_chc.terms import QUANTIFIERS, Term, datatype_groups, free_variables, substitute, subterms, var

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
    parts, variables, spelling = subterms([formula]), free_variables(formula), NumberedSpelling()
    sorts = [each.sort for part in parts for each in (part.data if part.op in QUANTIFIERS else [part])]
    folds = dict.fromkeys((part.data, part.args[0].sort) for part in parts if part.op == "fold")
    functions = dict.fromkeys(part.function for part in parts if part.op == "call")
    layout = Layout(spelling, [formula])
    commands = [
        "(set-logic ALL)",
        *map(spelling.datatypes, datatype_groups(sorts)),
        *[f"(declare-const {print_variable(each, alias)} {spelling.sort(each.sort)})" for each in variables],
        *[f"(declare-fun {alias(measure.name(sort))} ({spelling.sort(sort)}) Int)" for measure, sort in folds],
        *map(spelling.declaration, functions),
        f"(assert {layout.close(layout.text(formula))})",
    ]
    # The element of a constant array must be a literal for cvc5, to which (- (/ 1.0 2.0)) is none but -1/2 is.
    text = re.sub(r"\(/ ([0-9]+)\.0 ([1-9][0-9]*)\.0\)", r"\1/\2", "\n".join(commands))
    return re.sub(r"\(- ([0-9./]+)\)", r"-\1", text)
