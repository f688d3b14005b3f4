"""Learning invariants from examples, counterexamples and implications. docs/ice.md describes the method."""
