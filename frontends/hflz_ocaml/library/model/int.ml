type t = int

let zero = 0
let one = 1
let minus_one = -1
let max_int = 4611686018427387903
let min_int = -4611686018427387904
let neg x = Primitive.fits (0 - x)
let add a b = Primitive.fits (a + b)
let sub a b = Primitive.fits (a - b)
let mul a b = Primitive.fits (a * b)
let div a b = Primitive.fits (a / b)
let rem a b = a mod b
let succ x = Primitive.fits (x + 1)
let pred x = Primitive.fits (x - 1)
let abs x = Primitive.fits (Stdlib.abs x)
let logand a b = a land b
let logor a b = a lor b
let logxor a b = a lxor b
let lognot x = -1 - x
let shift_left x n = Primitive.fits (x lsl n)
let shift_right x n = x asr n
let shift_right_logical x n = x lsr n
let equal (a : int) b = a = b
let compare (a : int) b = Stdlib.compare a b
let min (a : int) b = Stdlib.min a b
let max (a : int) b = Stdlib.max a b
let to_string n = string_of_int n
