"""Trusted with Coq: how a formula is stated in a `.v` file."""
