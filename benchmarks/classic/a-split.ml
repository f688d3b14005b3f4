let split a =
  let n = Array.length a in
  let evens = Array.make ((n + 1) / 2) 0 in
  let odds = Array.make (n / 2) 0 in
  let rec go i =
    if i < n then begin
      if i mod 2 = 0 then Array.set evens (i / 2) (Array.get a i)
      else Array.set odds (i / 2) (Array.get a i);
      go (i + 1)
    end
  in
  go 0;
  (evens, odds)

let main (n : int) =
  if n >= 0 then begin
    let l, r = split (Array.make n 1) in
    assert (Array.length l + Array.length r = n)
  end
