type t = int32

let zero = 0l
let one = 1l
let minus_one = -1l
let max_int = 0x7FFF_FFFFl
let min_int = -0x8000_0000l
let add a b = Primitive.int32_add a b
let sub a b = Primitive.int32_sub a b
let mul a b = Primitive.int32_mul a b
let div a b = Primitive.int32_div a b
let rem a b = Primitive.int32_rem a b
let unsigned_div a b = Primitive.int32_unsigned_div a b
let unsigned_rem a b = Primitive.int32_unsigned_rem a b
let logand a b = Primitive.int32_logand a b
let logor a b = Primitive.int32_logor a b
let logxor a b = Primitive.int32_logxor a b
let shift_left a n = Primitive.int32_shift_left a n
let shift_right a n = Primitive.int32_shift_right a n
let shift_right_logical a n = Primitive.int32_shift_right_logical a n
let neg a = sub 0l a
let succ a = add a 1l
let pred a = sub a 1l
let abs a = if a < 0l then neg a else a
let lognot a = sub (-1l) a
let equal (a : int32) b = a = b
let compare (a : int32) b = Stdlib.compare a b
let unsigned_compare a b = compare (add a min_int) (add b min_int)
let min (a : int32) b = Stdlib.min a b
let max (a : int32) b = Stdlib.max a b

(* Conversions *)

let of_int (n : int) = Primitive.int32_of_integer n
let to_int (a : int32) = Primitive.int_of_fixed a
let unsigned_to_int a = Some (if a < 0l then to_int a + 0x1_0000_0000 else to_int a)
let of_float x = Primitive.int32_of_float x
let to_float (a : int32) = Primitive.float_of_integer a
let bits_of_float x = Primitive.float_bits32 x
let float_of_bits a = Primitive.float_of_bits32 a
let of_string_opt s = Primitive.int32_parse s
let of_string s = match of_string_opt s with Some a -> a | None -> failwith "Int32.of_string"
let to_string (a : int32) = Primitive.format "%ld" a
let _of_unsigned n = of_int (Int_._signed 0x8000_0000 n)
let _swap_unsigned n = 0x1_0000 * Int_._swapped n + Int_._swapped (n asr 16)
let _swapped a = _of_unsigned (_swap_unsigned (to_int a))
let hash (x : int32) = Hashtbl.hash x
let seeded_hash seed (x : int32) = Hashtbl.seeded_hash seed x

external format : string -> int32 -> string = "opaque"
