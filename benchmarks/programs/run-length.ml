let encode items =
  List.fold_right
    (fun x runs ->
      match runs with
      | (y, n) :: rest when x = y -> (y, n + 1) :: rest
      | _ -> (x, 1) :: runs)
    items []

let decode runs = List.concat_map (fun (x, n) -> List.init n (fun _ -> x)) runs

let main (pixels : int list) =
  let runs = encode pixels in
  assert (List.for_all (fun (_, n) -> n >= 1) runs);
  assert (List.length runs <= List.length pixels);
  Printf.printf "%d pixels in %d runs\n" (List.length (decode runs)) (List.length runs)
