(* A proof allows any draws. A run puts the generator with this number in the place of Random's own for each draw. *)

type t = { generator : int }

let _swap s : unit = Primitive.ask "swap_generator" s.generator
let _using s f =
  if Primitive.proving then f ()
  else (_swap s; match f () with result -> _swap s; result | exception e -> _swap s; raise e)

let make_self_init () = { generator = if Primitive.proving then 0 else Primitive.ask "new_generator" () }
let make seeds = let s = make_self_init () in _using s (fun () -> Random.full_init seeds); s
let copy s = if Primitive.proving then s else { generator = Primitive.ask "copy_generator" s.generator }
let bits s = _using s Random.bits
let bool s = _using s Random.bool
let int s bound = _using s (fun () -> Random.int bound)
let full_int s bound = _using s (fun () -> Random.full_int bound)
let int_in_range s ~min ~max = _using s (fun () -> Random.int_in_range ~min ~max)
let float s bound = _using s (fun () -> Random.float bound)

(* These have the range of Random's, and a run gives up on them. *)
let _guessed (_ : t) f = if Primitive.proving then f () else Primitive.ask "give_up" ()
let int32 s bound = _guessed s (fun () -> Random.int32 bound)
let int64 s bound = _guessed s (fun () -> Random.int64 bound)
let nativeint s bound = _guessed s (fun () -> Random.nativeint bound)
let int32_in_range s ~min ~max = _guessed s (fun () -> Random.int32_in_range ~min ~max)
let int64_in_range s ~min ~max = _guessed s (fun () -> Random.int64_in_range ~min ~max)
let nativeint_in_range s ~min ~max = _guessed s (fun () -> Random.nativeint_in_range ~min ~max)

external bits32 : t -> int32 = "returns"
external bits64 : t -> int64 = "returns"
external nativebits : t -> nativeint = "returns"
external split : t -> t = "returns"
external to_binary_string : t -> string = "returns"
external of_binary_string : string -> t = "returns" "Failure"
