let return x input = Some (x, input)
let ( >>= ) p f input = match p input with None -> None | Some (x, rest) -> f x rest
let ( <|> ) p q input = match p input with None -> q input | r -> r
let satisfy ok = function c :: rest when ok c -> Some (c, rest) | _ -> None
let char c = satisfy (( = ) c)

let digit =
  satisfy (fun c -> '0' <= c && c <= '9') >>= fun c -> return (Char.code c - 48)

let rec chain acc input =
  ((char '*' >>= fun _ -> digit >>= fun d -> chain (acc * d))
   <|> (char '/' >>= fun _ -> digit >>= fun d -> chain (acc / d))
   <|> return acc)
    input

let main (input : char list) =
  match (digit >>= chain) input with
  | Some (v, []) -> print_int v
  | _ -> print_string "syntax error"
