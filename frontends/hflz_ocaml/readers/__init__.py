"""Read OCaml source into the intermediate language."""
