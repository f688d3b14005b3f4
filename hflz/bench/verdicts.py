"""The words with which a solver answers."""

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


def answer(stdout: str, stderr: str) -> str:
    """The first line that is an answer and nothing else; or else the first word, whatever it is."""
    lines = (line.strip().lower() for line in (*stdout.splitlines(), *stderr.splitlines()))
    first_word = "".join(stdout.split(maxsplit=1)[:1]).lower()
    return next((_ANSWERS[line] for line in lines if line in _ANSWERS), first_word)
