(* The checks that the run-time system makes, or relies on, before its C code runs. See readers/compiler/guards.py. *)

let _outside size start n = start < 0 || n < 0 || n > size - start
let _stray () = Primitive.undefined "a C function goes outside its string or its bytes"
let in_string s start n = if n <> 0 && _outside (String.length s) start n then _stray ()
let in_bytes b start n = if n <> 0 && _outside (Bytes.length b) start n then _stray ()

(* Bigarrays. `first` is the least index: 0 in the C layout, and 1 in Fortran's. *)

let _misses first size width i = i < first || i - first > size - width
let index first size width i = if _misses first size width i then invalid_arg "index out of bounds"

let unchecked_index first size width i =
  if _misses first size width i then Primitive.undefined "an unchecked access goes outside its bigarray"

let dimension n = if n < 0 then invalid_arg "Bigarray.create: negative dimension"
let part first size start n = if n < 0 || _misses first size n start then invalid_arg "Bigarray.sub: bad sub-array"
let same_dimension (m : int) n = if m <> n then invalid_arg "Bigarray.blit: dimension mismatch"
