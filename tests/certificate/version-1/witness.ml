(* A die shows 1 to 6, but Random.int 6 gives 0 to 5: a roll need not move the piece. *)
let roll () = Random.int 6

let rec play position turns = if turns <= 0 then position else play (position + roll ()) (turns - 1)

let main turns = if turns > 0 then assert (play 0 turns >= turns)
