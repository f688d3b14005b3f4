"""The phases between a reader and the encoding or the interpreter, one a module."""
