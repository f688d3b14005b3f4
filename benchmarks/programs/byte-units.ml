(* Sizes as a file manager shows them. *)
let units = [ "B"; "KiB"; "MiB"; "GiB" ]

let humanize bytes =
  let value = ref bytes and step = ref 0 in
  while !value >= 1024 && !step < List.length units do
    value := !value / 1024;
    incr step
  done;
  Printf.sprintf "%d %s" !value (List.nth units !step)

let main block_counts =
  let total = List.fold_left (fun sum blocks -> sum + (4096 * max 0 blocks)) 0 block_counts in
  List.iter (fun blocks -> print_endline (humanize (4096 * max 0 blocks))) block_counts;
  print_endline ("total " ^ humanize total)
