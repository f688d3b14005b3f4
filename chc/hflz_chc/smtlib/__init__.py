"""SMT-LIB text, read and printed. Importing one of its modules does not load the others."""
