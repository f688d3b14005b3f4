"""The certificate format and the checker. Imports no back end, tactic or engine."""
