let rec blit src i dst j len =
  if len > 0 then begin
    Array.set dst j (Array.get src i);
    blit src (i + 1) dst (j + 1) (len - 1)
  end

let append a b =
  let la = Array.length a and lb = Array.length b in
  if la = 0 then b
  else if lb = 0 then a
  else begin
    let r = Array.make (la + lb) (Array.get a 0) in
    blit a 0 r 0 la;
    blit b 0 r la lb;
    r
  end

let main n m =
  if n >= 0 && m >= 0 then begin
    let a = Array.make n 1 in
    let r = append (append a (Array.make m 2)) a in
    assert (Array.length r = n + m + n)
  end
