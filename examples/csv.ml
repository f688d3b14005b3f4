(* Split a line of a CSV file, and take the quotes off each field. *)
let unquote s =
  let n = String.length s in
  if n > 0 && s.[0] = '"' && s.[n - 1] = '"' then String.sub s 1 (n - 2) else s

let fields line = List.map unquote (String.split_on_char ',' line)
