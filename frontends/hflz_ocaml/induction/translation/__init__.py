"""Translate a program to a conjecture that holds only if no run fails. `conjectures.py` is the entrance."""
