let swap a i j =
  let t = Array.get a i in
  Array.set a i (Array.get a j);
  Array.set a j t

let median3 a i j k =
  let x = Array.get a i and y = Array.get a j and z = Array.get a k in
  if x < y then (if y < z then j else if x < z then k else i)
  else if x < z then i
  else if y < z then k
  else j

let rec scan a pivot store j hi =
  if j >= hi then store
  else if Array.get a j < pivot then begin
    swap a store j;
    scan a pivot (store + 1) (j + 1) hi
  end
  else scan a pivot store (j + 1) hi

let partition a lo hi =
  swap a (median3 a lo ((lo + hi) / 2) hi) hi;
  let p = scan a (Array.get a hi) lo lo hi in
  swap a p hi;
  p

let small_sort a lo hi =
  let rec inner j =
    if j > lo && Array.get a (j - 1) > Array.get a j then begin
      swap a (j - 1) j;
      inner (j - 1)
    end
  in
  let rec outer i =
    if i <= hi then begin
      inner i;
      outer (i + 1)
    end
  in
  outer (lo + 1)

let rec qsort a lo hi =
  if hi - lo < 4 then small_sort a lo hi
  else begin
    let p = partition a lo hi in
    qsort a lo (p - 1);
    qsort a (p + 1) hi
  end

let rec fill a i =
  if i < Array.length a then begin
    Array.set a i (Random.int 1000);
    fill a (i + 1)
  end

let main (n : int) =
  if n > 0 then begin
    let a = Array.make n 0 in
    fill a 0;
    qsort a 0 (n - 1)
  end
