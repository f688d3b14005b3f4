let rec insert x xs =
  match xs with
  | [] -> [ x ]
  | y :: rest -> if x <= y then x :: xs else y :: insert x rest

let rec sort xs = match xs with [] -> [] | x :: rest -> insert x (sort rest)

let rec make n = if n = 0 then [] else Random.int 100 :: make (n - 1)

let main n =
  if n >= 1 then begin
    let ys = sort (make n) in
    assert (List.length ys = n);
    assert (List.hd ys < 100)
  end
