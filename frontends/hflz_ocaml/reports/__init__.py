"""Show a failing run to the user: as text, as a trace of calls or events, and as a script for the real OCaml."""
