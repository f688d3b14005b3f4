let pad_right width s = s ^ String.make (width - String.length s) ' '

let ellipsize width s =
  if String.length s <= width then s else String.sub s 0 (width - 3) ^ "..."

let cell ~width s = s |> ellipsize width |> pad_right width

let print_row ~width (label, value) =
  let line = cell ~width label ^ " | " ^ cell ~width (string_of_int value) in
  assert (String.length line = (2 * width) + 3);
  print_endline line

let main columns rows =
  let width = max 3 ((columns - 3) / 2) in
  print_endline (String.make ((2 * width) + 3) '-');
  List.iter (print_row ~width) rows
