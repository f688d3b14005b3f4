"""A certifying validity checker for HFL(Z)."""
