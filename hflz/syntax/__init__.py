"""Formula files, read and printed. This module imports nothing, so that only reading a formula pays for lark."""
