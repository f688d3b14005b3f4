type t = nativeint

let zero = 0n
let one = 1n
let minus_one = -1n
let max_int = 0x7FFF_FFFF_FFFF_FFFFn
let min_int = -0x8000_0000_0000_0000n
let size = 64
let add a b = Primitive.nativeint_add a b
let sub a b = Primitive.nativeint_sub a b
let mul a b = Primitive.nativeint_mul a b
let div a b = Primitive.nativeint_div a b
let rem a b = Primitive.nativeint_rem a b
let unsigned_div a b = Primitive.nativeint_unsigned_div a b
let unsigned_rem a b = Primitive.nativeint_unsigned_rem a b
let logand a b = Primitive.nativeint_logand a b
let logor a b = Primitive.nativeint_logor a b
let logxor a b = Primitive.nativeint_logxor a b
let shift_left a n = Primitive.nativeint_shift_left a n
let shift_right a n = Primitive.nativeint_shift_right a n
let shift_right_logical a n = Primitive.nativeint_shift_right_logical a n
let neg a = sub 0n a
let succ a = add a 1n
let pred a = sub a 1n
let abs a = if a < 0n then neg a else a
let lognot a = sub (-1n) a
let equal (a : nativeint) b = a = b
let compare (a : nativeint) b = Stdlib.compare a b
let unsigned_compare a b = compare (add a min_int) (add b min_int)
let min (a : nativeint) b = Stdlib.min a b
let max (a : nativeint) b = Stdlib.max a b

(* Conversions *)

let of_int (n : int) = Primitive.nativeint_of_integer n
let to_int (a : nativeint) = Primitive.int_of_fixed a
let unsigned_to_int a = if 0n <= a && a <= 0x3FFF_FFFF_FFFF_FFFFn then Some (to_int a) else None
let of_int32 (a : int32) = Primitive.nativeint_of_integer a
let to_int32 (a : nativeint) = Primitive.int32_of_integer a
let of_float x = Primitive.nativeint_of_float x
let to_float (a : nativeint) = Primitive.float_of_integer a
let of_string_opt s = Primitive.nativeint_parse s
let of_string s = match of_string_opt s with Some a -> a | None -> failwith "Nativeint.of_string"
let to_string (a : nativeint) = Primitive.format "%nd" a
let _swapped a = Int64.to_nativeint (Int64_._swapped (Int64.of_nativeint a))
let hash (x : nativeint) = Hashtbl.hash x
let seeded_hash seed (x : nativeint) = Hashtbl.seeded_hash seed x

external format : string -> nativeint -> string = "opaque"
