let max3 max2 x y z = max2 (max2 x y) z
let larger x y : int = if x >= y then x else y
let flip f x y = f y x

let main (x : int) (y : int) (z : int) =
  let m = max3 (flip larger) x y z in
  assert (larger x m = m && larger y m = m && m >= z)
