"""Translate a monomorphic program to formulas. `translation.py` gives the idea, and `layout.py` that for data."""
