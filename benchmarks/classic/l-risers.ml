let rec risers xs =
  match xs with
  | [] -> []
  | [ x ] -> [ [ x ] ]
  | x :: y :: rest -> (
    match risers (y :: rest) with
    | [] -> assert false
    | s :: ss -> if x <= y then (x :: s) :: ss else [ x ] :: s :: ss)

let rec heads xss =
  match xss with [] -> [] | s :: rest -> List.hd s :: heads rest

let rec make n = if n <= 0 then [] else Random.int 10 :: make (n - 1)

let main n =
  let xs = make n in
  assert (List.length (heads (risers xs)) <= List.length xs)
