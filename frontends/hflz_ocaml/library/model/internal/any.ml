(* Values that a proof guesses. A run may pass them on, and gives up when it looks at one. *)

external bool : unit -> bool = "passes"
external int : unit -> int = "passes"
external float : unit -> float = "passes"
external char : unit -> char = "passes"
external string : unit -> string = "passes"
external strings : unit -> string array = "passes"

let natural () = let n = int () in Primitive.assume (n >= 0); n
let string_option () = if Primitive.some_bool () then Some (string ()) else None
