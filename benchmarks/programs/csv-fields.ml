let find_from text start c =
  if start >= String.length text then None else String.index_from_opt text start c

let count_fields line =
  let fields = ref 1 and pos = ref 0 and finished = ref false in
  while not !finished do
    match find_from line !pos ',' with
    | None -> finished := true
    | Some i when i > 0 && line.[i - 1] = '\\' -> pos := i
    | Some i ->
      incr fields;
      pos := i + 1
  done;
  !fields

let main line = Printf.printf "%d fields\n" (count_fields line)
