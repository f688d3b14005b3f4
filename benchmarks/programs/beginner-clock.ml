(* My first program: what time will it be? *)

let names = [| "twelve"; "one"; "two"; "three"; "four"; "five"; "six";
               "seven"; "eight"; "nine"; "ten"; "eleven" |] ;;

let add_minutes h m extra =
  let m2 = m + extra in
  if m2 >= 60 then (h + 1, m2 - 60) else (h, m2) ;;

let say h =
  if h < 12 then names.(h) ^ " in the morning"
  else names.(h - 12) ^ " in the afternoon" ;;

let main h m extra =
  if h < 0 || h > 23 then print_string "wrong hour"
  else if m < 0 || m > 59 then print_string "wrong minute"
  else if extra < 0 || extra > 59 then print_string "too long"
  else print_string (say (fst (add_minutes h m extra))) ;;
