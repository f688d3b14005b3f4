"""The searches for a proof that a flowchart terminates, and for an endless run. See docs/internals/flowcharts.md."""
