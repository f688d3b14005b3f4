let rec make n = if n = 0 then [] else n :: make (n - 1)

let rec rev_onto acc xs =
  if xs = [] then acc else rev_onto (List.hd xs :: acc) (List.tl xs)

let main_p (n : int) =
  if n > 0 then begin
    let r = rev_onto [] (make n) in
    assert (List.length r = n);
    assert (List.hd r > 0)
  end

let _ = main_p 1
let _ = main_p 25
let _ = main_p (Random.int 1000)
