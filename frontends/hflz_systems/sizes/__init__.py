"""Models for any number of processes."""
