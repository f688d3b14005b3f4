"""Searches for a run that breaks a spec. Nothing here is trusted."""
