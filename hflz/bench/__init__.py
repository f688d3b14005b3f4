"""`hflz bench`: run suites of problems, keep the results, and compare contestants. See docs/manual/bench.md."""
