type t = { mutable is_free : bool }

let make is_free = { is_free }
let try_acquire s = s.is_free && (s.is_free <- false; true)
let acquire s = if not (try_acquire s) then Primitive.opaque "waiting for a semaphore"
let release s = s.is_free <- true
