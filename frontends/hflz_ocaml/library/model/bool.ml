type t = bool

let not b = if b then false else true
let equal (a : bool) b = a = b
let compare (a : bool) b = Stdlib.compare a b
let to_int b = if b then 1 else 0
let to_string b = string_of_bool b
let to_float b = if b then 1. else 0.
let logand a b = a && b
let logor a b = a || b
let logxor (a : bool) b = a <> b
let hash (x : bool) = Hashtbl.hash x
let seeded_hash seed (x : bool) = Hashtbl.seeded_hash seed x
