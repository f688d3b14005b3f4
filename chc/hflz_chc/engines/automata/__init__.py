"""The engine `automata`: regular invariants from a finite model, after RInGen. See docs/internals/data.md."""
