"""General tools: source text and located errors, graphs, polynomials, and the limits of Python."""
