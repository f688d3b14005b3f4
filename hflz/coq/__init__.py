"""Formulas and their proofs as Coq files. See docs/manual/coq.md.

Only `statements` is trusted. Coq checks the rest.
"""
