let rec row n = if n <= 0 then [] else n :: row (n - 1)
let rec matrix m n = if m <= 0 then [] else row n :: matrix (m - 1) n
let rec map f xs = match xs with [] -> [] | x :: rest -> f x :: map f rest

let rec transpose n rows =
  if n = 0 then [] else map List.hd rows :: transpose (n - 1) (map List.tl rows)

let main m n =
  if m >= 0 && n > 0 then begin
    let t = transpose n (matrix m n) in
    assert (List.length t = n);
    assert (List.length (List.hd t) = m)
  end
