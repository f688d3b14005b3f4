"""Turn evidence that clauses are satisfiable into a model that can be printed and validated. It is not trusted."""
