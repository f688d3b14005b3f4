"""The model of OCaml's standard library, which both readers use."""
