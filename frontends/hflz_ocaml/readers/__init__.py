"""From OCaml source to the intermediate language."""
