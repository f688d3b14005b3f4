let rec partition p xs =
  match xs with
  | [] -> ([], [])
  | x :: rest ->
    let yes, no = partition p rest in
    if p x then (x :: yes, no) else (yes, x :: no)

let rec qsort xs acc =
  match xs with
  | [] -> acc
  | pivot :: rest ->
    let small, large = partition (fun x -> x < pivot) rest in
    qsort small (pivot :: qsort large acc)

let rec make n = if n <= 0 then [] else Random.int 50 :: make (n - 1)

let main n =
  let xs = make n in
  assert (List.length (qsort xs []) = List.length xs)
