(* The top comes first. *)
type 'a t = { mutable items : 'a list }

exception Empty

let create () = { items = [] }
let push x s = s.items <- x :: s.items
let pop s = match s.items with [] -> raise Empty | x :: rest -> s.items <- rest; x
let pop_opt s = match s.items with [] -> None | x :: rest -> s.items <- rest; Some x
let drop s = match s.items with [] -> raise Empty | _ :: rest -> s.items <- rest
let top s = match s.items with [] -> raise Empty | x :: _ -> x
let top_opt s = match s.items with [] -> None | x :: _ -> Some x
let clear s = s.items <- []
let copy s = { items = s.items }
let is_empty s = match s.items with [] -> true | _ :: _ -> false
let length s = Primitive.list_length s.items
let iter f s = List.iter f s.items
let fold f acc s = List.fold_left f acc s.items
let to_seq s = List.to_seq s.items
let add_seq s items = Seq.iter (fun x -> push x s) items
let of_seq items = let s = create () in add_seq s items; s
