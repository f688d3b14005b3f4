"""The only importer of z3. It uses the raw API, which is several times faster than z3py's objects."""
