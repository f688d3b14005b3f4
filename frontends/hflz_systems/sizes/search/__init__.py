"""Finds quantified invariants on small instances. None of it is trusted."""
