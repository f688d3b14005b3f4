"""Trusted with Coq: how terms, datatypes and clauses are stated in a `.v` file."""
