let swap a i j =
  let t = Array.get a i in
  Array.set a i (Array.get a j);
  Array.set a j t

let rec pass a j limit last =
  if j >= limit then last
  else if Array.get a j > Array.get a (j + 1) then begin
    swap a j (j + 1);
    pass a (j + 1) limit j
  end
  else pass a (j + 1) limit last

let rec bubble a limit = if limit > 0 then bubble a (pass a 0 limit 0)

let rec fill a i =
  if i < Array.length a then (Array.set a i (Random.int 50); fill a (i + 1))

let main (n : int) =
  if n > 0 then begin
    let a = Array.make n 0 in
    fill a 0;
    bubble a (Array.length a - 1)
  end
