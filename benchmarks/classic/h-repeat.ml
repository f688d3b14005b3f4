let rec repeat f n x = if n <= 0 then x else f (repeat f (n - 1) x)

let main_p (n : int) (x : int) =
  assert (repeat (fun y -> y + 2) n x = x + n + n);
  assert (repeat (fun y -> y - 1) n n = 0)

let _ = main_p 12 (-4)
let _ = main_p (Random.int 1000) (Random.int 1000)
