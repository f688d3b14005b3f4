let wrap ~width words =
  let rec fill column lines = function
    | [] -> lines
    | word :: rest as pending ->
      let stop = column + String.length word in
      if stop <= width then begin
        print_string (word ^ " ");
        fill (stop + 1) lines rest
      end
      else begin
        print_char '\n';
        fill 0 (lines + 1) pending
      end
  in
  fill 0 1 words

let main width words =
  if width >= 4 then Printf.printf "\n%d lines\n" (wrap ~width words)
