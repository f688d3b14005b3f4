let rec sum n k = if n <= 0 then k 0 else sum (n - 1) (fun s -> k (s + n))

let main n = sum n (fun s -> assert (s >= (2 * n) - 1))
