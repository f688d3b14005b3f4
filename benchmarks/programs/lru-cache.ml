type cache = { capacity : int; mutable entries : (int * int) list; mutable size : int }

let drop_last l = List.rev (List.tl (List.rev l))

let invalidate c key =
  c.entries <- List.remove_assoc key c.entries;
  c.size <- max 0 (c.size - 1)

let get c key compute =
  match List.assoc_opt key c.entries with
  | Some v ->
    c.entries <- (key, v) :: List.remove_assoc key c.entries;
    v
  | None ->
    let v = compute key in
    if c.size = c.capacity then c.entries <- drop_last c.entries else c.size <- c.size + 1;
    c.entries <- (key, v) :: c.entries;
    v

let main ops =
  let c = { capacity = 3; entries = []; size = 0 } in
  List.iter
    (fun (write, key) -> if write then invalidate c key else ignore (get c key succ))
    ops;
  assert (List.length c.entries <= c.capacity)
