type t = { mutable count : int }

let make count = if count < 0 then invalid_arg "Semaphore.Counting.init: wrong initial value" else { count }
let get_value s = s.count
let try_acquire s = s.count > 0 && (s.count <- s.count - 1; true)
let acquire s = if not (try_acquire s) then Primitive.opaque "waiting for a semaphore"
let release s = if s.count = max_int then raise (Sys_error "Semaphore.Counting.release: overflow") else s.count <- s.count + 1
