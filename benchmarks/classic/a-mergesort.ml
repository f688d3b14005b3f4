let rec blit src dst i hi =
  if i < hi then (Array.set dst i (Array.get src i); blit src dst (i + 1) hi)

let merge a tmp lo mid hi =
  let rec go i j k =
    if i < mid && (j >= hi || Array.get a i <= Array.get a j) then begin
      Array.set tmp k (Array.get a i);
      go (i + 1) j (k + 1)
    end
    else if j < hi then begin
      Array.set tmp k (Array.get a j);
      go i (j + 1) (k + 1)
    end
  in
  go lo mid lo;
  blit tmp a lo hi

let rec sort a tmp lo hi =
  if hi - lo >= 2 then begin
    let mid = (lo + hi) / 2 in
    sort a tmp lo mid;
    sort a tmp mid hi;
    merge a tmp lo mid hi
  end

let rec fill a i =
  if i > 0 then (Array.set a (i - 1) (Random.int 20); fill a (i - 1))

let main n =
  if n >= 0 then begin
    let a = Array.make n 0 in
    fill a n;
    sort a (Array.make (Array.length a) 0) 0 n
  end
