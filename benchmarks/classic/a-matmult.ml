let make_matrix rows cols x =
  let m = Array.make rows (Array.make cols x) in
  let rec go i =
    if i < rows then (Array.set m i (Array.make cols x); go (i + 1))
  in
  go 1;
  m

let get2 m i j = Array.get (Array.get m i) j
let set2 m i j x = Array.set (Array.get m i) j x

let matmul a b =
  let p = Array.length a in
  let q = Array.length b in
  let r = Array.length (Array.get b 0) in
  let c = make_matrix p r 0 in
  let rec cell i j k sum =
    if k < q then cell i j (k + 1) (sum + (get2 a i k * get2 b k j)) else sum
  in
  let rec cols i j =
    if j < r then (set2 c i j (cell i j 0 0); cols i (j + 1))
  in
  let rec rows i = if i < p then (cols i 0; rows (i + 1)) in
  rows 0;
  c

let main p q r =
  if p > 0 && q > 0 && r > 0 then begin
    let c = matmul (make_matrix p q 1) (make_matrix q r 2) in
    assert (Array.length c = p);
    print_int (get2 c (p - 1) (r - 1))
  end
