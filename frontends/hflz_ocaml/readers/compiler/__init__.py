"""The reader that lets the user's own OCaml compiler type the program, and translates its typed tree."""
