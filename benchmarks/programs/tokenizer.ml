type token = Number of int | Word of string | Symbol of char

let is_digit c = c >= '0' && c <= '9'
let is_letter = function 'a' .. 'z' | 'A' .. 'Z' | '_' -> true | _ -> false

let tokenize s =
  let n = String.length s in
  let rec span p i = if i < n && p s.[i] then span p (i + 1) else i in
  let rec number acc i j =
    if i = j then acc
    else number ((acc * 10) + Char.code s.[i] - Char.code '0') (i + 1) j
  in
  let rec go i acc =
    if i >= n then List.rev acc
    else
      match s.[i] with
      | ' ' | '\t' | '\n' -> go (i + 1) acc
      | c when is_digit c ->
        let j = span is_digit i in
        go j (Number (number 0 i j) :: acc)
      | c when is_letter c ->
        let j = span is_letter i in
        go j (Word (String.sub s i (j - i)) :: acc)
      | c -> go (i + 1) (Symbol c :: acc)
  in
  go 0 []

let main source = Printf.printf "%d tokens\n" (List.length (tokenize source))
