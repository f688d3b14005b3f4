(* The generic tables are those of `internal/table.ml`, with `compare` and the structural hash. *)

type ('k, 'v) t = ('k, 'v) Table.t
type statistics = { num_bindings : int; num_buckets : int; max_bucket_length : int; bucket_histogram : int array }

let seeded_hash_param leaves parts seed x = Primitive.hash leaves parts seed x
let seeded_hash seed x = seeded_hash_param 10 100 seed x
let hash_param leaves parts x = seeded_hash_param leaves parts 0 x
let hash x = seeded_hash_param 10 100 0 x
let randomize () = if Primitive.proving then () else Primitive.exactly "table_randomize" ()
let is_randomized () = if Primitive.proving then Primitive.some_bool () else Primitive.exactly "table_is_randomized" ()

let _equal a b = Primitive.compares_equal a b
let _hash (_ : int) _ = 0
let create ?random size = Table.make true random size
let length t = Table.length _equal _hash t
let clear t = Table.clear _equal _hash t
let reset t = Table.reset _equal _hash t
let copy t = Table.copy _equal _hash t
let mem t key = Table.mem _equal _hash t key
let find t key = Table.find _equal _hash t key
let find_opt t key = Table.find_opt _equal _hash t key
let find_all t key = Table.find_all _equal _hash t key
let add t key value = Table.add _equal _hash t key value
let replace t key value = Table.replace _equal _hash t key value
let remove t key = Table.remove _equal _hash t key
let iter f t = Table.iter _equal _hash f t
let fold f t acc = Table.fold _equal _hash f t acc
let filter_map_inplace f t = Table.filter_map_inplace _equal _hash f t
let stats t = Table.stats _equal _hash t
let to_seq t = Table.to_seq _equal _hash t
let to_seq_keys t = Table.to_seq_keys _equal _hash t
let to_seq_values t = Table.to_seq_values _equal _hash t
let add_seq t s = Table.add_seq _equal _hash t s
let replace_seq t s = Table.replace_seq _equal _hash t s
let of_seq s = let t = create 16 in replace_seq t s; t

let rebuild ?(random : bool option) t =
  if Primitive.proving then copy t else Primitive.exactly "table_rebuild" (random, t)
