(* No linear function bounds the depth of these calls, but the pair (m, n) falls lexicographically. *)
let rec ackermann m n =
  if m = 0 then n + 1
  else if n = 0 then ackermann (m - 1) 1
  else ackermann (m - 1) (ackermann m (n - 1))

let main m n = if m >= 0 && n >= 0 then ackermann m n else 0
