let map f a =
  let n = Array.length a in
  if n = 0 then [||]
  else begin
    let r = Array.make n (f (Array.get a 0)) in
    let rec go i = if i < n then (Array.set r i (f (Array.get a i)); go (i + 1)) in
    go 1;
    r
  end

let fold_right f a z =
  let rec go i acc = if i < 0 then acc else go (i - 1) (f (Array.get a i) acc) in
  go (Array.length a - 1) z

let main (n : int) (x : int) =
  if n >= 0 && x >= 0 then begin
    let b = map (fun v -> v + 1) (Array.make n x) in
    assert (fold_right (fun v s -> v + s) b 0 >= n)
  end
