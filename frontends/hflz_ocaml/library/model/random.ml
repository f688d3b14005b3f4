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

(* Other numbers are made of plain draws, which a replay script does in the same way. A seeded run gives up. *)

let _below bound = Primitive.give_up_if_seeded true; Primitive.draw bound
let float bound = Float.of_int (_below 0x4000_0001) /. 0x1p30 *. bound
let bits32 () = _bits32 ()
let bits64 () = _bits64 ()
let nativebits () = _native ()
let _bits32 () = Int32_._of_unsigned (_below 0x1_0000_0000)
let _bits64 () = let high = _below 0x1_0000_0000 in Int64_._of_halves high (_below 0x1_0000_0000)
let _native () = Int64.to_nativeint (_bits64 ())
let _within least n greatest = if least <= n && n <= greatest then n else least
let int32 bound = if bound <= 0l then invalid_arg "Random.int32" else Int32.of_int (_below (Int32.to_int bound))
let int64 bound = if bound <= 0L then invalid_arg "Random.int64" else _within 0L (_bits64 ()) (Int64.pred bound)

let nativeint bound =
  if bound <= 0n then invalid_arg "Random.int64" else _within 0n (_native ()) (Nativeint.pred bound)

let int32_in_range ~min ~max = if min > max then invalid_arg "Random.int32_in_range" else _within min (_bits32 ()) max
let int64_in_range ~min ~max = if min > max then invalid_arg "Random.int64_in_range" else _within min (_bits64 ()) max

let nativeint_in_range ~min ~max =
  if min > max then invalid_arg "Random.int64_in_range" else _within min (_native ()) max

external get_state : unit -> Random.State.t = "returns"
external set_state : Random.State.t -> unit = "returns"
external split : unit -> Random.State.t = "returns"
