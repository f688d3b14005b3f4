"""Formulas and their proofs as Coq files. See docs/manual/coq.md.

Only the statement is trusted: `library/meaning.v`, `values`, `reading`, `writing` and `statement`. Coq checks the rest.
"""
