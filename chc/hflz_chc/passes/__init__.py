"""Passes over clauses. None is trusted: evidence is carried back and checked against the clauses as given."""
