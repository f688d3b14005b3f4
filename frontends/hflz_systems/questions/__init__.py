"""The questions that the commands ask about a model of fixed size, as goals of the race."""
