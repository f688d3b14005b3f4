"""The questions about a program as goals of the race. Each adds searches and reports to a claim of `claims`."""
