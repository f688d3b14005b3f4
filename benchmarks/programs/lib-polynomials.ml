(** Polynomials as arrays of coefficients, lowest degree first.
    The zero polynomial is the empty array. *)

let coeff p i = if i >= 0 && i < Array.length p then p.(i) else 0

let plus p q =
  Array.init (max (Array.length p) (Array.length q)) (fun i -> coeff p i + coeff q i)

let evaluate p x = Array.fold_right (fun c acc -> c + (x * acc)) p 0

let derive p =
  if Array.length p <= 1 then [||]
  else Array.init (Array.length p - 1) (fun i -> (i + 1) * p.(i + 1))

let times p q =
  let r = Array.make (Array.length p + Array.length q - 1) 0 in
  Array.iteri (fun i a -> Array.iteri (fun j b -> r.(i + j) <- r.(i + j) + (a * b)) q) p;
  r
