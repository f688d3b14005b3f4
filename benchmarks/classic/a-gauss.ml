(* Fraction-free elimination on an n by n+1 system. *)
let random_row len =
  let row = Array.make len 0 in
  let rec go j =
    if j < len then (Array.set row j (Random.int 7 - 3); go (j + 1))
  in
  go 0;
  row

let system n =
  let m = Array.make n (random_row (n + 1)) in
  let rec go i =
    if i < n then (Array.set m i (random_row (n + 1)); go (i + 1))
  in
  go 1;
  m

let get2 m i j = Array.get (Array.get m i) j

let swap_rows m i j =
  let t = Array.get m i in
  Array.set m i (Array.get m j);
  Array.set m j t

let rec row_max m n col i best =
  if i >= n then best
  else if abs (get2 m i col) > abs (get2 m best col) then row_max m n col (i + 1) i
  else row_max m n col (i + 1) best

let combine r s n col prev =
  let p = Array.get r col and f = Array.get s col in
  let rec go k =
    if k <= n then begin
      Array.set s k (((p * Array.get s k) - (f * Array.get r k)) / prev);
      go (k + 1)
    end
  in
  go col

let rec eliminate m n col prev =
  if col < n then begin
    swap_rows m col (row_max m n col (col + 1) col);
    let r = Array.get m col in
    let p = Array.get r col in
    let rec below j =
      if j < n then (combine r (Array.get m j) n col prev; below (j + 1))
    in
    if p = 0 then false
    else (below (col + 1); eliminate m n (col + 1) p)
  end
  else true

let rec back m x n i =
  if i >= 0 then begin
    let rec rest j acc =
      if j < n then rest (j + 1) (acc - (get2 m i j * Array.get x j)) else acc
    in
    let d = get2 m i i in
    if d <> 0 then Array.set x i (rest (i + 1) (get2 m i n) / d);
    back m x n (i - 1)
  end

let main (n : int) =
  if n > 0 then begin
    let m = system n in
    if eliminate m n 0 1 then back m (Array.make n 0) n (n - 1)
  end
