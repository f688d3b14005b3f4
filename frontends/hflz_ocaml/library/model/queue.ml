(* The oldest comes first. *)
type 'a t = { mutable items : 'a list }

exception Empty

let create () = { items = [] }
let add x q = q.items <- q.items @ [ x ]
let push x q = add x q
let take q = match q.items with [] -> raise Empty | x :: rest -> q.items <- rest; x
let take_opt q = match q.items with [] -> None | x :: rest -> q.items <- rest; Some x
let pop q = take q
let drop q = match q.items with [] -> raise Empty | _ :: rest -> q.items <- rest
let peek q = match q.items with [] -> raise Empty | x :: _ -> x
let peek_opt q = match q.items with [] -> None | x :: _ -> Some x
let top q = peek q
let clear q = q.items <- []
let copy q = { items = q.items }
let is_empty q = match q.items with [] -> true | _ :: _ -> false
let length q = Primitive.list_length q.items
let iter f q = Primitive.unchanged_during q (List.iter f q.items)
let fold f acc q = Primitive.unchanged_during q (List.fold_left f acc q.items)
let transfer source target = target.items <- target.items @ source.items; source.items <- []
