let mapi f a =
  let r = Array.make (Array.length a) 0 in
  let rec go i =
    if i < Array.length a then begin
      Array.set r i (f i (Array.get a i));
      go (i + 1)
    end
  in
  go 0;
  r

let main n =
  if n > 0 then begin
    let a = Array.make n 4 in
    let mirror = mapi (fun i _ -> n - 1 - i) a in
    let b = mapi (fun i j -> Array.get a i + Array.get a j) mirror in
    assert (Array.length b = n)
  end
