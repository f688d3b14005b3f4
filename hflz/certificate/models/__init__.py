"""The checks of evidence in a model's own terms. They are trusted, and import no search."""
