type ('a, 'b) t = Left of 'a | Right of 'b

let left x = Left x
let right x = Right x
let is_left e = match e with Left _ -> true | Right _ -> false
let is_right e = match e with Left _ -> false | Right _ -> true
let find_left e = match e with Left x -> Some x | Right _ -> None
let find_right e = match e with Left _ -> None | Right x -> Some x
let map_left f e = match e with Left x -> Left (f x) | Right x -> Right x
let map_right f e = match e with Left x -> Left x | Right x -> Right (f x)
let map ~left ~right e = match e with Left x -> Left (left x) | Right x -> Right (right x)
let fold ~left ~right e = match e with Left x -> left x | Right x -> right x
let iter ~left ~right e : unit = match e with Left x -> left x | Right x -> right x
let for_all ~left ~right e : bool = match e with Left x -> left x | Right x -> right x

let equal ~(left : 'a -> 'a -> bool) ~(right : 'b -> 'b -> bool) a b =
  match a, b with
  | Left x, Left y -> left x y
  | Right x, Right y -> right x y
  | _ -> false

let compare ~(left : 'a -> 'a -> int) ~(right : 'b -> 'b -> int) a b =
  match a, b with
  | Left x, Left y -> left x y
  | Right x, Right y -> right x y
  | Left _, Right _ -> -1
  | Right _, Left _ -> 1

let get_left e = match e with Left x -> x | Right _ -> invalid_arg "Either.t is Right _"
let get_right e = match e with Left _ -> invalid_arg "Either.t is Left _" | Right x -> x
let retract e = match e with Left x -> x | Right x -> x
