let rec nth xs i = if i = 0 then List.hd xs else nth (List.tl xs) (i - 1)

let rec range lo hi = if lo >= hi then [] else lo :: range (lo + 1) hi

let main (lo : int) (hi : int) (i : int) =
  if 0 <= i && i < hi - lo then begin
    let x = nth (range lo hi) i in
    assert (lo <= x && x < hi)
  end
