(* The oldest comes first. `added` grows whenever a real cell may get a successor. *)
type 'a t = { mutable items : 'a list; mutable added : int }

exception Empty

let create () = { items = []; added = 0 }
let add x q = q.items <- q.items @ [ x ]; q.added <- q.added + 1
let push x q = add x q
let take q = match q.items with [] -> raise Empty | x :: rest -> q.items <- rest; x
let take_opt q = match q.items with [] -> None | x :: rest -> q.items <- rest; Some x
let pop q = take q
let drop q = match q.items with [] -> raise Empty | _ :: rest -> q.items <- rest
let peek q = match q.items with [] -> raise Empty | x :: _ -> x
let peek_opt q = match q.items with [] -> None | x :: _ -> Some x
let top q = peek q
let clear q = q.items <- []
let copy q = { items = q.items; added = 0 }
let is_empty q = match q.items with [] -> true | _ :: _ -> false
let length q = Primitive.list_length q.items
let iter f q = Primitive.unchanged_during q (List.iter f q.items)
let fold f acc q = Primitive.unchanged_during q (List.fold_left f acc q.items)

let transfer source target =
  target.items <- target.items @ source.items;
  target.added <- target.added + 1;
  source.items <- [];
  source.added <- source.added + 1

let add_seq q items = Seq.iter (fun x -> add x q) items
let of_seq items = let q = create () in add_seq q items; q

(* The real one follows the links between cells, which taking leaves alone and adding may extend. *)
let to_seq q =
  let added = q.added in
  let rec from items () =
    match items with
    | [] -> Seq.Nil
    | [ _ ] when q.added <> added -> Primitive.opaque "adding to a queue while going through its sequence"
    | x :: rest -> Seq.Cons (x, from rest)
  in
  from q.items
