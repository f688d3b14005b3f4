type t = int64

let zero = 0L
let one = 1L
let minus_one = -1L
let max_int = 0x7FFF_FFFF_FFFF_FFFFL
let min_int = -0x8000_0000_0000_0000L
let add a b = Primitive.int64_add a b
let sub a b = Primitive.int64_sub a b
let mul a b = Primitive.int64_mul a b
let div a b = Primitive.int64_div a b
let rem a b = Primitive.int64_rem a b
let unsigned_div a b = Primitive.int64_unsigned_div a b
let unsigned_rem a b = Primitive.int64_unsigned_rem a b
let logand a b = Primitive.int64_logand a b
let logor a b = Primitive.int64_logor a b
let logxor a b = Primitive.int64_logxor a b
let shift_left a n = Primitive.int64_shift_left a n
let shift_right a n = Primitive.int64_shift_right a n
let shift_right_logical a n = Primitive.int64_shift_right_logical a n
let neg a = sub 0L a
let succ a = add a 1L
let pred a = sub a 1L
let abs a = if a < 0L then neg a else a
let lognot a = sub (-1L) a
let equal (a : int64) b = a = b
let compare (a : int64) b = Stdlib.compare a b
let unsigned_compare a b = compare (add a min_int) (add b min_int)
let min (a : int64) b = Stdlib.min a b
let max (a : int64) b = Stdlib.max a b

(* Conversions *)

let of_int (n : int) = Primitive.int64_of_integer n
let to_int (a : int64) = Primitive.int_of_fixed a
let unsigned_to_int a = if 0L <= a && a <= 0x3FFF_FFFF_FFFF_FFFFL then Some (to_int a) else None
let of_int32 (a : int32) = Primitive.int64_of_integer a
let to_int32 (a : int64) = Primitive.int32_of_integer a
let of_nativeint (a : nativeint) = Primitive.int64_of_integer a
let to_nativeint (a : int64) = Primitive.nativeint_of_integer a
let of_float x = Primitive.int64_of_float x
let to_float (a : int64) = Primitive.float_of_integer a
let bits_of_float x = Primitive.float_bits64 x
let float_of_bits a = Primitive.float_of_bits64 a
let of_string_opt s = Primitive.int64_parse s
let of_string s = match of_string_opt s with Some a -> a | None -> failwith "Int64.of_string"
let to_string (a : int64) = Primitive.format "%Ld" a
let _of_halves high low = add (mul (of_int (Int_._signed 0x8000_0000 high)) 0x1_0000_0000L) (of_int low)
let _high a = to_int (shift_right a 32)
let _low a = to_int (logand a 0xFFFF_FFFFL)
let _swapped a = _of_halves (Int32_._swap_unsigned (_low a)) (Int32_._swap_unsigned (_high a))
let hash (x : int64) = Hashtbl.hash x
let seeded_hash seed (x : int64) = Hashtbl.seeded_hash seed x

external format : string -> int64 -> string = "opaque"
