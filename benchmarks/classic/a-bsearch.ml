let bsearch cmp key vec =
  let rec look lo hi =
    if lo <= hi then
      let m = lo + ((hi - lo) / 2) in
      let c = cmp key (Array.get vec m) in
      if c < 0 then look lo (m - 1)
      else if c > 0 then look (m + 1) hi
      else m
    else -1
  in
  look 0 (Array.length vec - 1)

let main n key =
  if n >= 0 then begin
    let vec = Array.make n 3 in
    let r = bsearch (fun a b -> a - b) key vec in
    assert (r < n);
    if r >= 0 then Array.set vec r 0
  end
