"""The engines `accelerate`, `accelerate-calls` and `trl`, which take many rounds of a loop in one step."""
