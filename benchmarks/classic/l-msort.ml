let rec halve xs =
  match xs with
  | [] -> ([], [])
  | x :: rest ->
    let a, b = halve rest in
    (x :: b, a)

let rec merge xs ys =
  match (xs, ys) with
  | [], _ -> ys
  | _, [] -> xs
  | x :: xs', y :: ys' -> if x <= y then x :: merge xs' ys else y :: merge xs ys'

let rec msort xs =
  if List.length xs <= 1 then xs
  else
    let a, b = halve xs in
    merge (msort a) (msort b)

let rec make n = if n <= 0 then [] else Random.int 50 :: make (n - 1)

let main (n : int) = if n >= 0 then assert (List.length (msort (make n)) = n)
