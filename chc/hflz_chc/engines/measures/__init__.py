"""The engine `measures`: folds learned from spurious refutations, after Catalia. See docs/internals/data.md."""
