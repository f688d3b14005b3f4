"""Everything that calls Z3. It uses the C API, which is several times faster than the objects of z3py."""
