"""Quantified invariants of arrays, learned from runs of the clauses: see docs/internals/arrays.md."""
