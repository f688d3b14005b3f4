(* Row 0 is the objective, and column n-1 the right-hand side. *)
let get2 a i j = Array.get (Array.get a i) j
let set2 a i j x = Array.set (Array.get a i) j x

let rec improvable a n j =
  if j < n - 1 then (if get2 a 0 j < 0 then true else improvable a n (j + 1))
  else false

let rec enter_var a n j c k =
  if k < n - 1 then begin
    let c' = get2 a 0 k in
    if c' < c then enter_var a n k c' (k + 1) else enter_var a n j c (k + 1)
  end
  else j

let rec first_ratio a m n j i =
  if i < m then begin
    let c = get2 a i j in
    if c > 0 then (i, get2 a i (n - 1) / c) else first_ratio a m n j (i + 1)
  end
  else (0, 0)

let rec depart_var a m n j i r k =
  if k < m then begin
    let c = get2 a k j in
    if c > 0 && get2 a k (n - 1) / c < r then
      depart_var a m n j k (get2 a k (n - 1) / c) (k + 1)
    else depart_var a m n j i r (k + 1)
  end
  else i

let row_op a n i i' j =
  let p = get2 a i j and c = get2 a i' j in
  let rec go k =
    if k < n then begin
      set2 a i' k ((p * get2 a i' k) - (c * get2 a i k));
      go (k + 1)
    end
  in
  go 0

let rec pivot a m n i j i' =
  if i' < m then begin
    if i' <> i then row_op a n i i' j;
    pivot a m n i j (i' + 1)
  end

let rec simplex a m n fuel =
  if fuel > 0 && improvable a n 0 then begin
    let j = enter_var a n 0 (get2 a 0 0) 1 in
    let i, r = first_ratio a m n j 1 in
    if i = 0 then false
    else begin
      pivot a m n (depart_var a m n j i r (i + 1)) j 0;
      simplex a m n (fuel - 1)
    end
  end
  else true

let tableau m n =
  let a = Array.make m (Array.make n 0) in
  let rec cells i j =
    if j < n then (set2 a i j (Random.int 11 - 4); cells i (j + 1))
  in
  let rec rows i =
    if i < m then begin
      Array.set a i (Array.make n 0);
      cells i 0;
      rows (i + 1)
    end
  in
  rows 0;
  a

let main m n =
  if m > 1 && n > 2 then begin
    let a = tableau m n in
    let _ = simplex a (Array.length a) (Array.length (Array.get a 0)) 20 in
    ()
  end
