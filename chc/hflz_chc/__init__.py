"""First-order terms, Horn clauses and their solvers. Knows nothing of HFL."""
