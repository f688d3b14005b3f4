let table pat =
  let m = Array.length pat in
  let next = Array.make m 0 in
  let rec go i j =
    if i < m - 1 then begin
      if Array.get pat i = Array.get pat j then begin
        Array.set next (i + 1) (j + 1);
        go (i + 1) (j + 1)
      end
      else if j = 0 then go (i + 1) 0
      else go i (Array.get next j)
    end
  in
  go 1 0;
  next

let kmp pat text =
  let m = Array.length pat and n = Array.length text in
  let next = table pat in
  let rec go i j =
    if j >= m then i - m
    else if i >= n then -1
    else if Array.get text i = Array.get pat j then go (i + 1) (j + 1)
    else if j = 0 then go (i + 1) 0
    else go i (Array.get next j)
  in
  go 0 0

let rec fill a i =
  if i < Array.length a then (Array.set a i (Random.int 2); fill a (i + 1))

let main m n =
  if m > 0 && n >= 0 then begin
    let pat = Array.make m 0 and text = Array.make n 0 in
    fill pat 0;
    fill text 0;
    assert (kmp pat text < n)
  end
