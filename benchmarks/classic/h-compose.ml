let compose f g x = f (g x)
let twice f = compose f f
let add a b = a + b

let main (n : int) (k : int) =
  if k > 0 then assert (twice (twice (add k)) n >= n + 4)
