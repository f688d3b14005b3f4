let rec fold_left f acc xs =
  match xs with [] -> acc | x :: rest -> fold_left f (f acc x) rest

let rec positives n = if n <= 0 then [] else (1 + Random.int 9) :: positives (n - 1)

let main (n : int) (m : int) =
  let xs = positives n in
  let _ = fold_left (fun q x -> q / x) m xs in
  assert (fold_left (fun s x -> s + x) m xs >= m + List.length xs)
