(* Exercise 5: two frogs jump towards each other. When do they meet? *)

let rec jumps left right count =
  if left = right then count
  else jumps (left + 1) (right - 1) (count + 1)
;;

let main left right =
  if left > right then print_string "the left frog must be on the left"
  else begin
    print_string "they meet after ";
    print_int (jumps left right 0);
    print_string " jumps"
  end
;;
