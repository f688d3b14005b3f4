"""Checks that a quantified invariant proves a spec at every size. It is trusted."""
