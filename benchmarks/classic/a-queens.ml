let queens size =
  let board = Array.make size 0 in
  let rec dots n = if n > 0 then (print_string ". "; dots (n - 1)) in
  let rec show row =
    if row < size then begin
      let c = Array.get board row in
      dots (c - 1);
      print_string "Q ";
      dots (size - c);
      print_string "\n";
      show (row + 1)
    end
  in
  let free j =
    let qj = Array.get board j in
    let rec aux i =
      if i < j then
        let qi = Array.get board i in
        if qi = qj || abs (qj - qi) = j - i then false else aux (i + 1)
      else true
    in
    aux 0
  in
  let rec loop row =
    let next = Array.get board row + 1 in
    if next > size then begin
      Array.set board row 0;
      if row > 0 then loop (row - 1)
    end
    else begin
      Array.set board row next;
      if free row then (if row + 1 = size then show 0 else loop (row + 1))
      else loop row
    end
  in
  loop 0

let main (n : int) = if n > 0 then queens n
