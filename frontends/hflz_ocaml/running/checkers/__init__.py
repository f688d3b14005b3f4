"""The checks of what the searches find."""
