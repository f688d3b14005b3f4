let rec mem x xs =
  match xs with [] -> false | y :: rest -> x = y || mem x rest

let rec replicate n x = if n <= 0 then [] else x :: replicate (n - 1) x

let main n x =
  let xs = replicate n x in
  if n > 0 then assert (mem x xs);
  assert (not (mem (x + 1) xs))
