type interval = { lo : int; hi : int }

let make a b = { lo = min a b; hi = max a b }

let merge intervals =
  intervals
  |> List.sort (fun a b -> compare a.lo b.lo)
  |> List.fold_left
       (fun acc next ->
         match acc with
         | cur :: rest when next.lo <= cur.hi -> { cur with hi = max cur.hi next.hi } :: rest
         | _ -> next :: acc)
       []
  |> List.rev

let main bookings =
  let merged = merge (List.map (fun (a, b) -> make a b) bookings) in
  assert (List.length merged <= List.length bookings);
  let busy = List.fold_left (fun total { lo; hi } -> total + hi - lo) 0 merged in
  assert (busy >= 0)
