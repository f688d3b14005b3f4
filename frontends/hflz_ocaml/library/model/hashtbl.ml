(* The generic tables are those of `internal/table.ml`, with `compare` and the structural hash. *)

type ('k, 'v) t = ('k, 'v) Table.t
type statistics = { num_bindings : int; num_buckets : int; max_bucket_length : int; bucket_histogram : int array }

let seeded_hash_param leaves parts seed x = Primitive.hash leaves parts seed x
let seeded_hash seed x = seeded_hash_param 10 100 seed x
let hash_param leaves parts x = seeded_hash_param leaves parts 0 x
let hash x = seeded_hash_param 10 100 0 x
let randomize () = if Primitive.proving then () else Primitive.exactly "table_randomize" ()
let is_randomized () = if Primitive.proving then Primitive.some_bool () else Primitive.exactly "table_is_randomized" ()

let _keys = Primitive.map_hashed_by () Primitive.compares_equal
let create ?random size = Table.make true random size
let length t = Table.length t
let clear t = Table.clear t
let reset t = Table.reset t
let copy t = Table.copy t
let mem t key = let keys = _keys in Table.probe keys t key; Table.mem keys t key
let find t key = let keys = _keys in Table.probe keys t key; Table.find keys t key
let find_opt t key = let keys = _keys in Table.probe keys t key; Table.find_opt keys t key
let find_all t key = let keys = _keys in Table.probe keys t key; Table.find_all keys t key
let add t key value = Table.add _keys t key value
let replace t key value = let keys = _keys in Table.probe keys t key; Table.replace keys t key value
let remove t key = let keys = _keys in Table.probe keys t key; Table.remove keys t key
let iter f t = Table.iter _keys f t
let fold f t acc = Table.fold _keys f t acc
let filter_map_inplace f t = Table.filter_map_inplace _keys f t
let stats t = Table.stats t
let to_seq t = Table.seq _keys (fun key value -> key, value) t
let to_seq_keys t = Table.seq _keys (fun key _ -> key) t
let to_seq_values t = Table.seq _keys (fun _ value -> value) t
let add_seq t s = Seq.iter (fun (key, value) -> add t key value) s
let replace_seq t s = Seq.iter (fun (key, value) -> replace t key value) s
let of_seq s = let t = create 16 in replace_seq t s; t

let rebuild ?(random : bool option) t =
  if Primitive.proving then copy t else Primitive.exactly "table_rebuild" (random, t)
