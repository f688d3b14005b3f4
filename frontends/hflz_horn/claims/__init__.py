"""Trusted: what the question of a script or a DIMACS file means, and which evidence answers it."""
