"""Searches for proofs by induction. docs/internals/induction-proofs.md describes the method."""

from hflz_chc.induction.proving.prover import Prover, prove

__all__ = ["Prover", "prove"]
