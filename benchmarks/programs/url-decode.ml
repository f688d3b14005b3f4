let hex_value = function
  | '0' .. '9' as c -> Some (Char.code c - 48)
  | 'a' .. 'f' as c -> Some (Char.code c - 87)
  | 'A' .. 'F' as c -> Some (Char.code c - 55)
  | _ -> None

let decode s =
  let n = String.length s in
  let rec go i acc =
    if i >= n then List.rev acc
    else if s.[i] = '%' && i + 2 <= n then
      match (hex_value s.[i + 1], hex_value s.[i + 2]) with
      | Some hi, Some lo -> go (i + 3) (Char.chr ((16 * hi) + lo) :: acc)
      | _ -> go (i + 1) ('%' :: acc)
    else go (i + 1) ((if s.[i] = '+' then ' ' else s.[i]) :: acc)
  in
  go 0 []

let main query = List.iter print_char (decode query)
