"""Read the text of a model into its transition system and its specs."""
