type expr =
  | Const of int
  | Var of string
  | Sum of expr * expr
  | Quot of expr * expr
  | Let of string * expr * expr

exception Unbound of string

let rec eval env = function
  | Const n -> n
  | Var x -> ( try List.assoc x env with Not_found -> raise (Unbound x))
  | Sum (a, b) -> eval env a + eval env b
  | Quot (a, b) -> eval env a / eval env b
  | Let (x, e, body) -> eval ((x, eval env e) :: env) body

let main e =
  match eval [ ("answer", 42) ] e with
  | v -> print_endline (string_of_int v)
  | exception Unbound x -> print_endline ("unbound variable " ^ x)
  | exception Division_by_zero -> print_endline "division by zero"
