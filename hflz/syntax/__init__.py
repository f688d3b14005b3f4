"""Formula files, read and printed. This module imports nothing, so that only reading a formula loads the parser."""
