type t = float
type fpclass = Stdlib.fpclass = FP_normal | FP_subnormal | FP_zero | FP_infinite | FP_nan

let zero = 0.
let one = 1.
let minus_one = -1.
let pi = 0x1.921fb54442d18p1
let epsilon = Stdlib.epsilon_float
let max_float = Stdlib.max_float
let min_float = Stdlib.min_float
let infinity = Stdlib.infinity
let neg_infinity = Stdlib.neg_infinity
let nan = Stdlib.nan
let quiet_nan = Stdlib.nan
let signaling_nan = Stdlib.nan

(* Arithmetic *)

let neg x = Primitive.float_neg x
let abs x = Primitive.float_abs x
let sqrt x = Primitive.float_sqrt x
let ceil x = Primitive.float_ceil x
let floor x = Primitive.float_floor x
let trunc x = Primitive.float_trunc x
let round x = Primitive.float_round x
let exp x = Primitive.float_exp x
let exp2 x = Primitive.float_exp2 x
let expm1 x = Primitive.float_expm1 x
let log x = Primitive.float_log x
let log2 x = Primitive.float_log2 x
let log10 x = Primitive.float_log10 x
let log1p x = Primitive.float_log1p x
let cbrt x = Primitive.float_cbrt x
let erf x = Primitive.float_erf x
let erfc x = Primitive.float_erfc x
let sin x = Primitive.float_sin x
let cos x = Primitive.float_cos x
let tan x = Primitive.float_tan x
let asin x = Primitive.float_asin x
let acos x = Primitive.float_acos x
let atan x = Primitive.float_atan x
let sinh x = Primitive.float_sinh x
let cosh x = Primitive.float_cosh x
let tanh x = Primitive.float_tanh x
let asinh x = Primitive.float_asinh x
let acosh x = Primitive.float_acosh x
let atanh x = Primitive.float_atanh x
let add x y = Primitive.float_add x y
let sub x y = Primitive.float_sub x y
let mul x y = Primitive.float_mul x y
let div x y = Primitive.float_div x y
let rem x y = Primitive.float_rem x y
let pow x y = Primitive.float_pow x y
let atan2 x y = Primitive.float_atan2 x y
let hypot x y = Primitive.float_hypot x y
let copy_sign x y = Primitive.float_copy_sign x y
let next_after x y = Primitive.float_next_after x y
let fma x y z = Primitive.float_fma x y z
let ldexp x n = Primitive.float_ldexp x n
let succ x = next_after x infinity
let pred x = next_after x neg_infinity
let frexp x = let n = Primitive.float_exponent x in ((if is_finite x then ldexp x (-n) else x), n)
let modf x = ((if is_nan x then x else copy_sign (if is_finite x then x -. trunc x else 0.) x), trunc x)

(* Kinds *)

let is_nan x = Primitive.compares_equal x nan
let is_finite x = abs x < infinity
let is_infinite x = abs x = infinity
let is_integer x = is_finite x && x = trunc x
let sign_bit x = x < 0. || (not (x > 0.) && Primitive.float_sign_bit x)

let classify_float x =
  if is_nan x then FP_nan
  else if is_infinite x then FP_infinite
  else if abs x >= min_float then FP_normal
  else if x = 0. then FP_zero
  else FP_subnormal

(* Order. Here -0. is less than 0., and `neg nan` is a NaN of either sign. *)

let compare (x : float) y = Stdlib.compare x y
let equal (x : float) y = Primitive.compares_equal x y
let _before x y = x < y || (x = y && sign_bit x)
let min x y = if is_nan x || is_nan y then neg nan else if _before x y then x else y
let max x y = if is_nan x || is_nan y then neg nan else if _before x y then y else x
let min_max x y = (min x y, max x y)
let _unless_nan x other = if is_nan x then other else x
let min_num x y = min (_unless_nan x y) (_unless_nan y x)
let max_num x y = max (_unless_nan x y) (_unless_nan y x)
let min_max_num x y = (min_num x y, max_num x y)

(* Conversions *)

let of_int (n : int) = Primitive.float_of_integer n
let to_int x = Primitive.float_to_int x
let of_string_opt s = Primitive.parse_float s
let of_string s = match Primitive.parse_float s with Some x -> x | None -> failwith "float_of_string"
let to_string x = if is_finite x then Primitive.format "%F" x else Primitive.format "%g" x
let hash (x : float) = Hashtbl.hash x
let seeded_hash seed (x : float) = Hashtbl.seeded_hash seed x
