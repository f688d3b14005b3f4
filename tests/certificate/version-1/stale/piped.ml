let apply f x = f x
let rec sum n = if n <= 0 then 0 else n + sum (n - 1)
let main n = n |> max 0 |> apply (max 1) |> sum |> fun s -> assert (s >= 1)
