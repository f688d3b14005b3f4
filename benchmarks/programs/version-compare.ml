let parse v =
  let parts = List.map int_of_string_opt (String.split_on_char '.' v) in
  if List.for_all Option.is_some parts then Some (List.map Option.get parts) else None

let compare_versions a b =
  List.fold_left2 (fun order x y -> if order <> 0 then order else compare x y) 0 a b

let required = [ 1; 9 ]

let main installed =
  match parse installed with
  | None -> print_endline "not a version number"
  | Some v ->
    if compare_versions v required < 0 then print_endline "please upgrade"
    else print_endline "up to date"
