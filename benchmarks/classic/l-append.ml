let rec make n = if n <= 0 then [] else n :: make (n - 1)

let rec append xs ys =
  match xs with [] -> ys | x :: rest -> x :: append rest ys

let main (n : int) (m : int) =
  let xs = make n and ys = make m in
  assert (List.length (append xs ys) = List.length xs + List.length ys)
