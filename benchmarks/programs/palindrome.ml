let is_alnum = function 'a' .. 'z' | 'A' .. 'Z' | '0' .. '9' -> true | _ -> false

let is_palindrome s =
  let i = ref 0 and j = ref (String.length s - 1) and same = ref true in
  while !same && !i < !j do
    if not (is_alnum s.[!i]) then incr i
    else if not (is_alnum s.[!j]) then decr j
    else if Char.lowercase_ascii s.[!i] = Char.lowercase_ascii s.[!j] then begin
      incr i;
      decr j
    end
    else same := false
  done;
  !same

let main phrases = List.filter is_palindrome phrases |> List.iter print_endline
