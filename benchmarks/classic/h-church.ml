let zero _ x = x
let succ n f x = f (n f x)
let plus a b f x = a f (b f x)
let rec of_int k = if k <= 0 then zero else succ (of_int (k - 1))

let main a b =
  if a >= 0 && b >= 0 then
    assert (plus (of_int a) (of_int b) (fun x -> x + 1) 0 >= a)
