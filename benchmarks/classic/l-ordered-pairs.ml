let rec spans n =
  if n <= 0 then []
  else
    let a = Random.int 100 in
    (a, a + n) :: spans (n - 1)

let rec map f xs = match xs with [] -> [] | x :: rest -> f x :: map f rest

let rec for_all p xs =
  match xs with [] -> true | x :: rest -> p x && for_all p rest

let main n =
  let flipped = map (fun (a, b) -> (b, a)) (spans n) in
  assert (for_all (fun (a, b) -> a > b) flipped)
