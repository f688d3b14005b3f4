let foldn n b f =
  let rec loop i c = if i < n then loop (i + 1) (f i c) else c in
  loop 0 b

let max2 a b = if a > b then a else b

let main n start =
  let m = foldn n start (fun i c -> assert (i < n); max2 i c) in
  assert (m >= start)
