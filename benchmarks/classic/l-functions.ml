let rec adders n = if n <= 0 then [] else (fun x -> x + n) :: adders (n - 1)

let rec apply_all fs x =
  match fs with [] -> x | f :: rest -> apply_all rest (f x)

let main n x = if n >= 0 then assert (apply_all (adders n) x >= x + n)
