"""Reads a file of hints for a conjecture: lemmas in the script's own syntax, and further definitions for them."""

from hflz_chc.smtlib.definitions import define, define_recursive, group, header
from hflz_chc.smtlib.elaboration import Elaborator
from hflz_chc.smtlib.expressions import Expression, expressions
from hflz_chc.smtlib.posing import Posed, instances
from hflz_chc.smtlib.signature import Deferred, Signature
from hflz_chc.support.source import Mistake, Source
from hflz_chc.terms import Term
from hflz_chc.terms.conjectures import Conjecture, Definition, opened

_VERDICTS = ("valid", "unsat")
"""The output of `--explain` starts with one, and serves as hints."""


def with_hints(posed: Posed, source: Source) -> tuple[Conjecture, list[tuple[Term, int]]]:
    """The conjecture with the lemmas and the definitions that they need, and the line of each lemma."""
    try:
        lemmas = [
            (opened(posed.specialiser.term(each)), source.position(command.offset)[0])
            for command in expressions(source.text)
            if command.text not in _VERDICTS
            for each in _run(posed.signature, command, len(source.text))
        ]
    except Mistake as mistake:
        raise source.error(mistake.offset, mistake.message) from None
    hints = tuple(formula for formula, _ in lemmas)
    further: list[Definition] = posed.specialiser.closed(hints)[0]
    definitions = {**posed.conjecture.definitions, **{each.function: each for each in further}}
    return posed.conjecture._replace(definitions=definitions, hints=hints), lemmas


def _run(signature: Signature, command: Expression, characters: int) -> list[Term]:
    if command.head in ("lemma", "assert"):
        formula = command.listed(f"({command.head} term)", 2)[1]
        if formula.head != "par":
            return [Elaborator(signature, {}).sorted_term(formula)]
        # Parameters that have the names of the goal's stand for those.
        _, listed, body = formula.listed("(par (parameters) term)", 3)
        generic = Deferred(formula, {}, signature.date)
        if all(each.text in signature.sorts for each in listed.items):
            return [Elaborator(signature, {}).sorted_term(body), *instances(signature, generic)]
        if found := list(instances(signature, generic)):
            return found
        raise formula.error("this lemma is not well sorted at any sorts for which the goal uses its functions")
    if command.head == "define-fun":
        head, written = header(command)
        assert written is not None
        define(signature, head, written, characters)
    elif command.head in ("define-fun-rec", "define-funs-rec"):
        define_recursive(signature, group(command))
    else:
        raise command.expected("(lemma term) or a definition")
    return []
