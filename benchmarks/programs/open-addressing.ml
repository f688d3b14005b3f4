type table = { slots : int option array }

let create () = { slots = Array.make 4 None }

let add t key =
  let n = Array.length t.slots in
  let rec probe i =
    match t.slots.(i) with
    | None -> t.slots.(i) <- Some key
    | Some k when k = key -> ()
    | Some _ -> probe ((i + 1) mod n)
  in
  probe (abs key mod n)

let main keys =
  let t = create () in
  List.iter (add t) keys;
  Array.iter (Option.iter (Printf.printf "%d\n")) t.slots
