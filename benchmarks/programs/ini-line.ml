type line = Blank | Section of string | Setting of string * string | Junk

let parse raw =
  let s = String.trim raw in
  let n = String.length s in
  if n = 0 || s.[0] = '#' then Blank
  else if n >= 2 && s.[0] = '[' && s.[n - 1] = ']' then Section (String.sub s 1 (n - 2))
  else
    match String.index_opt s '=' with
    | Some i -> Setting (String.sub s 0 i, String.sub s (i + 1) (n - i - 1))
    | None -> Junk

let main text =
  String.split_on_char '\n' text
  |> List.iteri (fun i raw ->
         match parse raw with
         | Blank -> ()
         | Section name -> Printf.printf "in %s\n" name
         | Setting (k, v) -> Printf.printf "%s -> %s\n" k v
         | Junk -> Printf.printf "line %d: syntax error\n" (i + 1))
