"""The engines `folds` and `measures`, which replace datatypes by numbers. See docs/internals/data.md."""
