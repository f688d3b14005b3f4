"""Classify an SMT-LIB script for the bench: how it asks, and to which track of CHC-COMP it belongs."""

from hflz_chc.smtlib.expressions import expressions
from hflz_chc.smtlib.printer import sorts_in
from hflz_chc.smtlib.reader import read_script
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError, Mistake, Source


def is_query(content: bytes) -> bool:
    """Whether its first question is a `query`, to which `unsat` means that the clauses have a model."""
    if b"query" not in content:
        return False
    try:
        heads = (command.head for command in expressions(Source.decode("", content).text))
        return next((head for head in heads if head == "query" or head.startswith("check-sat")), "") == "query"
    except (InputError, Mistake):
        return False


def track(content: bytes) -> str:
    """A name such as `LIA-Lin-Arrays`. It is empty if hflz cannot read the script."""
    try:
        with unlimited():
            clauses = read_script(Source.decode("", content)).clauses
            kinds = {sort.kind for sort in sorts_in(clauses)}
    except InputError:
        return ""
    numbers = "BV" if "BitVec" in kinds else "LRA" if "Real" in kinds else "LIA"
    return (
        ("ADT-" if "datatype" in kinds else "")
        + numbers
        + ("-Lin" if clauses.is_linear else "")
        + ("-Arrays" if "Array" in kinds else "")
    )
