(* Exercise sheet 3 *)

(* Question 1 *)
let rec longueur l = if l = [] then 0 else 1 + longueur (List.tl l);;

(* Question 2 *)
let rec somme l = if l = [] then 0 else List.hd l + somme (List.tl l);;

(* Question 3 *)
let rec maximum l =
  if longueur l = 1 then List.hd l
  else if List.hd l > maximum (List.tl l) then List.hd l
  else maximum (List.tl l);;

(* Question 4 *)
let moyenne l = somme l / longueur l;;

let main l =
  if (l = []) = false then begin
    print_int (moyenne l);
    print_newline ();
    assert (maximum l >= List.hd l)
  end;;
