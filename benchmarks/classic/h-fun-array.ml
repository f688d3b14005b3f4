let make n x = (n, fun i -> assert (0 <= i && i < n); x)

let update (n, get) i x =
  let _ = get i in
  (n, fun j -> if j = i then x else get j)

let rec init i a = if i >= fst a then a else init (i + 1) (update a i (i + 1))

let main (n : int) (i : int) =
  if 0 <= i && i < n then begin
    let _, get = init 0 (make n 0) in
    assert (get i >= 0)
  end
