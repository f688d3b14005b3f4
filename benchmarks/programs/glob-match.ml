let matches pattern name =
  let np = String.length pattern and nn = String.length name in
  let rec go p i =
    if p = np then i = nn
    else
      match pattern.[p] with
      | '*' -> go (p + 1) i || (i < nn && go p (i + 1))
      | '?' -> i < nn && go (p + 1) (i + 1)
      | c -> i < nn && name.[i] = c && go (p + 1) (i + 1)
  in
  go 0 0

let main pattern files =
  match List.filter (matches pattern) files with
  | [] -> print_endline "no match"
  | found -> print_endline (String.concat " " found)
