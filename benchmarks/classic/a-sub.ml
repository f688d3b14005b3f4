let sub a ofs len =
  if len = 0 then [||]
  else begin
    let r = Array.make len (Array.get a ofs) in
    let rec go i =
      if i < len then (Array.set r i (Array.get a (ofs + i)); go (i + 1))
    in
    go 1;
    r
  end

let main (n : int) (ofs : int) (len : int) =
  if ofs >= 0 && len >= 0 && ofs <= n - len then
    assert (Array.length (sub (Array.make n 0) ofs len) = len)
