module type POOL = sig
  type t

  val create : int -> t
  val try_acquire : t -> bool
  val release : t -> unit
  val available : t -> int
end

module Pool : POOL = struct
  type t = { size : int; mutable used : int }

  let create size = { size; used = 0 }
  let available p = p.size - p.used

  let try_acquire p =
    if available p > 0 then (p.used <- p.used + 1; true) else false

  let release p =
    if p.used = 0 then failwith "Pool.release: nothing to release";
    p.used <- p.used - 1
end

let with_slot pool f =
  if Pool.try_acquire pool then Some (Fun.protect ~finally:(fun () -> Pool.release pool) f)
  else None

let main size requests =
  let pool = Pool.create size in
  for i = 1 to requests do
    try ignore (with_slot pool (fun () -> if Random.bool () then raise Exit else i))
    with Exit -> ()
  done;
  assert (Pool.available pool = size)
