(* Multiplication by repeated addition, from the overview of HFL(Z) model checking.
   For a positive x the product is at least y. For a negative y, mult never returns, which is safe too. *)
let rec mult (x, y) = if y = 0 then 0 else x + mult (x, y - 1)

let main x y = if x > 0 then assert (mult (x, y) >= y)
