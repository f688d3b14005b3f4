"""The searches for evidence in a model's own terms. Nothing here is trusted."""
