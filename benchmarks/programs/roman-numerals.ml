let numerals =
  [ (1000, "M"); (900, "CM"); (500, "D"); (400, "CD"); (100, "C"); (90, "XC");
    (50, "L"); (40, "XL"); (10, "X"); (9, "IX"); (5, "V"); (4, "IV"); (1, "I") ]

let to_roman n =
  let rec go n table =
    match table with
    | [] -> ""
    | (value, symbol) :: smaller ->
      if n >= value then symbol ^ go (n - value) table else go n smaller
  in
  go n numerals

let main year =
  if year > 0 && year < 4000 then print_endline (to_roman year)
