let lock st = assert (st = 0); 1
let unlock st = assert (st = 1); 0
let with_lock body st = unlock (body (lock st))
let yielding st = lock (unlock st)

let rec times n step st = if n <= 0 then st else times (n - 1) step (step st)

let main (n : int) (m : int) =
  let body st = if m > n then times m yielding st else st in
  assert (times n (with_lock body) 0 = 0)
