"""HFL(Z): types, formulas and equation systems."""
