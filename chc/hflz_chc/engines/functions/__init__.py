"""The engines `induction` and `testing`, which read predicates as functions. See docs/internals/data.md."""
