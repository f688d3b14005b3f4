"""Trusted: what each question about a program means, and which evidence answers it."""
