"""The words with which a solver answers."""

POSITIVE = ("sat", "valid", "safe", "terminating", "holds")
NEGATIVE = ("unsat", "invalid", "unsafe", "nonterminating", "fails")
"""The opposites, in the same order."""

VERDICTS = POSITIVE + NEGATIVE
