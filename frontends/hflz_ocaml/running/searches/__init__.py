"""The searches for runs. Nothing here is trusted."""
