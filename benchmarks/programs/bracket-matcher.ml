let closer = function '(' -> ')' | '[' -> ']' | _ -> '}'

exception Mismatch of int

let check s =
  let pending = Stack.create () in
  try
    String.iteri
      (fun i c ->
        match c with
        | '(' | '[' | '{' -> Stack.push (closer c) pending
        | ')' | ']' | '}' -> if Stack.pop pending <> c then raise (Mismatch i)
        | _ -> ())
      s;
    if Stack.is_empty pending then Ok () else Error (String.length s)
  with Mismatch i -> Error i

let main s = Result.iter_error (Printf.printf "unbalanced at column %d\n") (check s)
