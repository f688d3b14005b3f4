(* A small du: sizes are in kilobytes. *)
type entry = File of int | Link | Dir of string * entry list

let rec usage = function
  | File size -> size
  | Link -> 0
  | Dir (_, children) -> List.fold_left (fun sum e -> sum + usage e) 4 children

let rec report depth = function
  | File _ | Link -> ()
  | Dir (name, children) as d ->
    Printf.printf "%s%s %d\n" (String.make (2 * depth) ' ') name (usage d);
    List.iter (report (depth + 1)) children

let main root = report 0 root
