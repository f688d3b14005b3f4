open StdLabels

let sieve ~limit =
  let prime = Array.init (limit + 1) ~f:(fun i -> i >= 2) in
  Array.iteri prime ~f:(fun p is_prime ->
      if is_prime then
        let rec strike m = if m <= limit then (prime.(m) <- false; strike (m + p)) in
        strike (2 * p));
  prime

let main limit queries =
  if limit >= 0 then
    let prime = sieve ~limit in
    queries
    |> List.filter ~f:(fun q -> 0 <= q && q <= limit)
    |> List.iter ~f:(fun q -> Printf.printf "%d %b\n" q prime.(q))
