(* Only C can use what is registered, and no proof gets past a call of C. *)

let register (_ : string) _ = ()
let register_exception (_ : string) (_ : exn) = ()
