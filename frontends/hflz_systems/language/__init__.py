"""From the text of a model to its transition system and its specs."""
