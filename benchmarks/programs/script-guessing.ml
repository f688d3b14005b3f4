let secret = 1 + Random.int 100
let tries = ref 7
let won = ref false;;

print_endline "I am thinking of a number from 1 to 100.";;

while not !won && !tries > 0 do
  let guess = read_int () in
  decr tries;
  match compare guess secret with
  | 0 -> won := true
  | c -> print_endline (if c < 0 then "higher" else "lower")
done;;

print_endline (if !won then "well done" else "it was " ^ string_of_int secret)
