(* The result of Hashtbl.Make and MakeSeeded. Each function first takes the equality and the seeded hash. *)

let _keys (equal : 'k -> 'k -> bool) (hash : int -> 'k -> int) = Primitive.map_hashed_by hash equal
let _typed (_ : 'k -> 'k -> bool) (_ : int -> 'k -> int) (t : ('k, _) Table.t) = t
let create equal hash size = _typed equal hash (Table.make false (Some false) size)
let create_seeded equal hash ?random size = _typed equal hash (Table.make false random size)
let length equal hash t = Table.length (_typed equal hash t)
let clear equal hash t = Table.clear (_typed equal hash t)
let reset equal hash t = Table.reset (_typed equal hash t)
let copy equal hash t = Table.copy (_typed equal hash t)
let stats equal hash t = Table.stats (_typed equal hash t)
let mem equal hash t key = Table.consult equal hash t key; Table.mem (_keys equal hash) t key
let find equal hash t key = Table.consult equal hash t key; Table.find (_keys equal hash) t key
let find_opt equal hash t key = Table.consult equal hash t key; Table.find_opt (_keys equal hash) t key
let find_all equal hash t key = Table.consult equal hash t key; Table.find_all (_keys equal hash) t key
let remove equal hash t key = Table.consult equal hash t key; Table.remove (_keys equal hash) t key

(* The hash is called again if the table then grows. *)
let add equal hash t key value =
  Table.consult equal hash t key; Table.add (_keys equal hash) t key value; Table.consult equal hash t key

let replace equal hash t key value =
  Table.consult equal hash t key; Table.replace (_keys equal hash) t key value; Table.consult equal hash t key

let iter equal hash f t = Table.iter (_keys equal hash) f t
let fold equal hash f t acc = Table.fold (_keys equal hash) f t acc
let filter_map_inplace equal hash f t = Table.filter_map_inplace (_keys equal hash) f t
let to_seq equal hash t = Table.seq (_keys equal hash) (fun key value -> key, value) t
let to_seq_keys equal hash t = Table.seq (_keys equal hash) (fun key _ -> key) t
let to_seq_values equal hash t = Table.seq (_keys equal hash) (fun _ value -> value) t
let add_seq equal hash t s = Seq.iter (fun (key, value) -> add equal hash t key value) s
let replace_seq equal hash t s = Seq.iter (fun (key, value) -> replace equal hash t key value) s
let of_seq equal hash s = let t = create equal hash 16 in replace_seq equal hash t s; t
let of_seq_seeded equal hash s = let t = create_seeded equal hash 16 in replace_seq equal hash t s; t
