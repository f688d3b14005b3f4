let rec take k xs = if k = 0 then [] else List.hd xs :: take (k - 1) (List.tl xs)
let rec drop k xs = if k = 0 then xs else drop (k - 1) (List.tl xs)
let rec make n = if n = 0 then [] else 0 :: make (n - 1)

let main_p (n : int) (k : int) =
  if k <= n then begin
    let xs = make n in
    assert (List.length (take k xs) = k);
    assert (List.length (drop k xs) = n - k)
  end

let _ = main_p 5 5
let _ = main_p (Random.int 1000) (Random.int 1000)
