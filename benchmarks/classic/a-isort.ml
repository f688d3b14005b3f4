let rec shift a x j =
  if j > 0 && Array.get a (j - 1) > x then begin
    Array.set a j (Array.get a (j - 1));
    shift a x (j - 1)
  end
  else j

let isort a =
  let rec outer i =
    if i < Array.length a then begin
      let x = Array.get a i in
      let hole = shift a x i in
      Array.set a hole x;
      outer (i + 1)
    end
  in
  outer 1

let rec fill a i =
  if i >= 0 then (Array.set a i (Random.int 100); fill a (i - 1))

let main n =
  if n >= 0 then begin
    let a = Array.make n 0 in
    fill a (n - 1);
    isort a
  end
