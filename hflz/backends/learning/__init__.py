"""The parts of the search for rankings and witnesses."""
