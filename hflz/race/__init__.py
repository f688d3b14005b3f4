"""Runs strategies against each other. The caller keeps the deadline, a host process schedules, workers search."""
