let rec sum n = if n <= 0 then 0 else n + sum (n - 1)
let () = let n = Random.int 0 in assert (sum n >= n)
