"""Recognise the verdict in a solver's output."""

import re
from itertools import takewhile

POSITIVE = ("sat", "valid", "safe", "terminating", "holds")
NEGATIVE = ("unsat", "invalid", "unsafe", "nonterminating", "fails")
"""The opposites, in the same order."""

VERDICTS = POSITIVE + NEGATIVE
OPPOSITE = dict(zip(VERDICTS, NEGATIVE + POSITIVE, strict=True))

_ANSWERS = {
    **{word: word for word in (*VERDICTS, "unknown", "timeout")},
    "s satisfiable": "sat",
    "s unsatisfiable": "unsat",
    "s unknown": "unknown",
}

_SKIPPED = re.compile(
    r'^\(error ".*('
    r"unknown sort '|logic does not support|query failed: Uninterpreted"  # Z3
    r"|Undefined sort in function"  # Golem
    r")"
)
"""After these a solver goes on without a part of the problem, so that its answer is to another."""

_DECLINED = re.compile(
    r"^unsupported$"  # SMT-LIB
    r"|^Unknown logic specified|Term .* is non-linear"  # Golem
    r"|unknown indexed sort symbol|non-linear fact was asserted|expected SMT-LIBv2 command"  # cvc5
    r"|Cannot eliminate arrays in clauses|Only unary arrays over integers"  # Eldarica
    r"|^(?!.*(\boption|operation not supported))(?=.*\berror\b).*\b(unsupported|not supported|does not support)\b",
    re.IGNORECASE,
)
_LONGEST_LINE = 500


def lack(stdout: str, stderr: str) -> str:
    """The line, if any, by which a solver says before its answer that it lacks what the problem uses."""
    lines = [line.strip()[:_LONGEST_LINE] for line in (*stdout.splitlines(), *stderr.splitlines())]
    before = list(takewhile(lambda line: line.lower() not in _ANSWERS, lines))
    has_answer = answer(stdout, stderr) in _ANSWERS
    return next((line for line in before if _SKIPPED.search(line) or (not has_answer and _DECLINED.search(line))), "")


def answer(stdout: str, stderr: str) -> str:
    """The first line that is an answer and nothing else; or else the first word, whatever it is."""
    lines = (line.strip().lower() for line in (*stdout.splitlines(), *stderr.splitlines()))
    first_word = "".join(stdout.split(maxsplit=1)[:1]).lower()
    return next((_ANSWERS[line] for line in lines if line in _ANSWERS), first_word)
