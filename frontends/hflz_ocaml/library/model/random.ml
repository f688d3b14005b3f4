(* Until a seed is given, a draw may give any value. So it may in a proof, while a run then follows the real generator. *)

let init (seed : int) = Primitive.seed (Primitive.since 500) seed
let full_init (seeds : int array) = Primitive.seed (Primitive.since 500) seeds
let self_init () = Primitive.forget_seed ()
let bits () = Primitive.draw 0x4000_0000

let full_int bound =
  if bound <= 0 then invalid_arg "Random.full_int"
  else (Primitive.give_up_if_seeded (bound >= 0x4000_0000); Primitive.draw bound)

let int_in_range ~min ~max =
  if min > max then invalid_arg "Random.int_in_range"
  else begin
    Primitive.give_up_if_seeded (min < -0x4000_0000 || max >= 0x4000_0000 || max - min >= 0x3FFF_FFFF);
    (* Where the size of the range wraps around, a run draws from a part of it. *)
    let size = max - min + 1 in
    min + Primitive.draw (if Primitive.exceeds 1 size then max_int else size)
  end
