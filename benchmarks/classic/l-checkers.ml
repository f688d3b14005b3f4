let rec checkers lo hi =
  if lo > hi then [] else (fun x -> assert (x >= lo)) :: checkers (lo + 1) hi

let rec run fs v =
  if List.length fs > 0 then begin
    (List.hd fs) v;
    run (List.tl fs) (v + 1)
  end

let main (lo : int) (hi : int) = run (checkers lo hi) hi
