let rec filter p xs =
  match xs with
  | [] -> []
  | x :: rest -> if p x then x :: filter p rest else filter p rest

let rec iter f xs = match xs with [] -> () | x :: rest -> f x; iter f rest

let rec make n = if n <= 0 then [] else (Random.int 21 - 10) :: make (n - 1)

let main (n : int) (bound : int) =
  let xs = make n in
  let ys = filter (fun x -> x > bound) xs in
  assert (List.length ys <= List.length xs);
  iter (fun y -> assert (y > bound)) ys
