"""Statements and proofs for Coq. Only the statement is trusted: Coq checks the rest."""
