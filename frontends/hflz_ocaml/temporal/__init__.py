"""Temporal specs of programs, and fair termination: see docs/manual/temporal.md."""
