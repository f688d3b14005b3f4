(* The position of [key] in the sorted array [a], if it is there. *)
let search a key =
  let lo = ref 0 and hi = ref (Array.length a) in
  while !lo < !hi do
    let mid = (!lo + !hi) / 2 in
    if a.(mid) < key then lo := mid + 1 else hi := mid
  done;
  if !lo < Array.length a && a.(!lo) = key then Some !lo else None

let main a key =
  match search a key with
  | Some i -> print_int (a.(i) + i)
  | None -> print_string "absent"
