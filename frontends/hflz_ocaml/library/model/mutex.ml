(* No proof and no run gets past the start of a thread or a domain, so there is only one. *)

type t = { mutable is_locked : bool }

let create () = { is_locked = false }
let try_lock m = not m.is_locked && (m.is_locked <- true; true)
let lock m = if not (try_lock m) then raise (Sys_error "Mutex.lock: Resource deadlock avoided")
let unlock m = if m.is_locked then m.is_locked <- false else raise (Sys_error "Mutex.unlock: Operation not permitted")
let protect m f = lock m; match f () with result -> unlock m; result | exception e -> unlock m; raise e
