"""Trusted: what is audited, and how checked conclusions become findings and a verdict."""
