let rec zip xs ys =
  match (xs, ys) with
  | [], [] -> []
  | x :: xs', y :: ys' -> (x, y) :: zip xs' ys'
  | _ -> assert false

let rec unzip ps =
  match ps with
  | [] -> ([], [])
  | (x, y) :: rest ->
    let xs, ys = unzip rest in
    (x :: xs, y :: ys)

let rec pairs n = if n <= 0 then [] else (n, -n) :: pairs (n - 1)

let main n =
  let ps = pairs n in
  let xs, ys = unzip ps in
  assert (List.length (zip ys xs) = List.length ps)
