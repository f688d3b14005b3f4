(* `__LOC__` and its kin. Each use is a copy that has the place of the use, which only a run looks up. *)

let _any () = Any.string (), Any.int (), Any.int (), Any.int ()
let position = if Primitive.proving then _any () else Primitive.ask "position_here" ()
let location = if Primitive.proving then Any.string () else Primitive.ask "location_here" ()
let file = let name, _, _, _ = position in name
let line = let _, number, _, _ = position in number
let position_of x = _any (), x
