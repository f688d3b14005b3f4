"""Learning invariants from examples, counterexamples and implications. docs/internals/ice.md describes the method."""
