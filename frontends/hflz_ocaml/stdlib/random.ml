(* Every draw may give any value, so a seed changes nothing. *)

let init (_ : int) = ()
let full_init (_ : int array) = ()
let bits () = Primitive.draw 1073741824
let full_int bound = if bound <= 0 then invalid_arg "Random.full_int" else Primitive.draw bound
let int_in_range ~min ~max = if min > max then invalid_arg "Random.int_in_range" else min + Primitive.draw (max - min + 1)
