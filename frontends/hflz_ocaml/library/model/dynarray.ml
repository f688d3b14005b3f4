(* The elements are an array of exactly their number. The real messages quote numbers, and are not known to a run. *)

type 'a t = { mutable items : 'a array; mutable resizings : int }

let _refuse () = invalid_arg (Any.string ())
let _of items = { items; resizings = 0 }
let _replace d items = d.items <- items; d.resizings <- d.resizings + 1
let _checked n = if n < 0 || Primitive.exceeds n Sys.max_array_length then _refuse () else n

(* Calls `f x` in the course of going through `d`. *)
let _during d f x =
  let before = d.resizings in
  let result = f x in
  if d.resizings <> before then Primitive.opaque "changing the length of a `Dynarray` while going through it";
  result

let create () = _of [||]
let make n x = _of (Array.make (_checked n) x)
let init n f = _of (Array.init (_checked n) f)
let length d = Array.length d.items
let is_empty d = length d = 0
let _index d i = if i < 0 || i >= length d then _refuse () else i
let get d i = Primitive.array_get_unchecked d.items (_index d i)
let set d i x = Primitive.array_set_unchecked d.items (_index d i) x
let get_last d = get d (length d - 1)
let find_last d = if is_empty d then None else Some (get_last d)
let of_array a = _of (Array.copy a)
let to_array d = Array.copy d.items
let copy d = of_array d.items
let of_list l = _of (Array.of_list l)
let to_list d = Array.to_list d.items

let append_array d a = _replace d (Array.append d.items a)
let add_last d x = append_array d [|x|]
let append_list d l = append_array d (Array.of_list l)
let append d other = if d == other && not (is_empty d) then Primitive.opaque "appending a `Dynarray` to itself" else append_array d other.items
let append_seq d s = Seq.iter (add_last d) s
let append_iter d iter x : unit = iter (add_last d) x
let of_seq s = let d = create () in append_seq d s; d

let truncate d n = if n < 0 then _refuse () else if n < length d then _replace d (Array.sub d.items 0 n)
let clear d = _replace d [||]
let reset d = clear d
let remove_last d = if not (is_empty d) then truncate d (length d - 1)
let pop_last_opt d = let last = find_last d in remove_last d; last
let pop_last d = match pop_last_opt d with Some x -> x | None -> raise Not_found

let iter f d = Array.iter (_during d f) d.items
let iteri f d = Array.iteri (fun i -> _during d (fun x -> f i x)) d.items
let map f d = _of (Array.map (_during d f) d.items)
let mapi f d = _of (Array.mapi (fun i -> _during d (fun x -> f i x)) d.items)
let fold_left f start d = Array.fold_left (fun sum -> _during d (fun x -> f sum x)) start d.items
let fold_right f d start = Array.fold_right (fun x -> _during d (fun sum -> f x sum)) d.items start
let filter_map f d = let kept = create () in iter (fun x -> Option.iter (add_last kept) (f x)) d; kept
let filter f d = filter_map (fun x -> if f x then Some x else None) d
let exists f d = Array.exists (_during d f) d.items
let for_all f d = Array.for_all (_during d f) d.items
let mem x d = Array.mem x d.items
let memq x d = Array.memq x d.items
let find_opt f d = Array.find_opt (_during d f) d.items
let find_index f d = Array.find_index (_during d f) d.items
let find_map f d = Array.find_map (_during d f) d.items
let find_mapi f d = Array.find_mapi (fun i -> _during d (fun x -> f i x)) d.items

let _still d before = if d.resizings <> before then Primitive.opaque "changing the length of a `Dynarray` under its sequence"
let rec _from check d step i () = check (); if i < 0 || i >= length d then Seq.Nil else Seq.Cons (get d i, _from check d step (i + step))
let to_seq d = let before = d.resizings in _from (fun () -> _still d before) d 1 0
let to_seq_rev d = let before = d.resizings in _from (fun () -> _still d before) d (-1) (length d - 1)
let to_seq_reentrant d = _from ignore d 1 0

let capacity d = length d + Any.natural ()
let ensure_capacity (_ : _ t) n = ignore (_checked n)
let fit_capacity (_ : _ t) = ()
let set_capacity d n = truncate d (_checked n)

external ensure_extra_capacity : 'a t -> int -> unit = "returns" "reads" "Invalid_argument"
external to_seq_rev_reentrant : 'a t -> 'a Seq.t = "opaque"
external blit : src:'a t -> src_pos:int -> dst:'a t -> dst_pos:int -> len:int -> unit = "opaque"
external equal : ('a -> 'a -> bool) -> 'a t -> 'a t -> bool = "opaque"
external compare : ('a -> 'a -> int) -> 'a t -> 'a t -> int = "opaque"
external exists2 : ('a -> 'b -> bool) -> 'a t -> 'b t -> bool = "opaque"
external for_all2 : ('a -> 'b -> bool) -> 'a t -> 'b t -> bool = "opaque"
