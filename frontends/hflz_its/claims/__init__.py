"""Trusted: the reader of transition systems, and what it means that one terminates."""
