"""Transition systems with fairness, and their products with specs. All of it is trusted."""
