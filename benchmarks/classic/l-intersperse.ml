let rec intersperse sep xs =
  match xs with
  | [] -> []
  | [ x ] -> [ x ]
  | x :: rest -> x :: sep :: intersperse sep rest

let rec last xs = if List.length xs = 1 then List.hd xs else last (List.tl xs)
let rec make n = if n <= 0 then [] else n :: make (n - 1)

let main (n : int) =
  if n > 0 then begin
    let ys = intersperse 0 (make n) in
    assert (List.length ys = (2 * n) - 1);
    assert (last ys >= 0)
  end
