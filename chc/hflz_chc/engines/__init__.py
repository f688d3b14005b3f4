"""Engines search for a model of Horn clauses, or for a derivation of false."""
