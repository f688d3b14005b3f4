(* Hash tables, and the result of Hashtbl.Make. Each function first takes the equality and the seeded hash.

   The record exists only in proofs: a run has the real buckets in its place. `visible` has the newest binding of each
   key. The size of `past` counts the bindings that those hide, and its contents are all that the table has ever had.
   `stamp` counts the changes. Without laws, no binding is known to hide another, so all are `visible`. *)

type ('k, 'v) t = {
  mutable visible : ('k, 'v) Primitive.map;
  mutable past : ('k, 'v) Primitive.map;
  mutable stamp : int;
}

(* 2^45 words are more than a process can address. *)
let make is_generic (random : bool option) size =
  if Primitive.exceeds size 0x2000_0000_0000 then raise Out_of_memory
  else if Primitive.proving then { visible = Primitive.map_empty; past = Primitive.map_empty; stamp = 0 }
  else Primitive.exactly "table_create" (is_generic, random, size)

let _keys (equal : 'k -> 'k -> bool) (hash : int -> 'k -> int) = Primitive.map_hashed_by hash equal
let _is_lawful equal hash t = Primitive.map_laws (_keys equal hash) t.visible = 3

(* For proofs: the calls that an operation on this key may make. *)
let _consult equal hash t key =
  if not (Primitive.map_is_harmless (_keys equal hash) t.visible) then
    let stamp = t.stamp in
    let some_key () = if Primitive.some_bool () then key else fst (Primitive.map_any t.past) in
    let rec again () =
      let a = some_key () in
      if Primitive.some_bool () then ignore (hash (Primitive.some_int 0 0x3FFF_FFFF) a)
      else ignore (equal a (some_key ()));
      if Primitive.some_bool () then again ()
    in
    let check () = if t.stamp <> stamp then Primitive.opaque "an equality or a hash that changes its own table" in
    (try again () with _ when (check (); false) -> ());
    check ()

let _note t key value hidden =
  t.past <- Primitive.map_among (Primitive.map_pile 0 key value t.past) (Primitive.map_size t.past + hidden);
  t.stamp <- t.stamp + 1

(* A hash that is not repeatable may fail while the table grows. *)
let _grow equal hash t key = if Primitive.map_laws (_keys equal hash) t.visible = 0 then _consult equal hash t key

let _find equal hash t key = _consult equal hash t key; Primitive.map_find (_keys equal hash) key t.visible

let _typed (equal : 'k -> 'k -> bool) (hash : int -> 'k -> int) (t : ('k, _) t) = t
let create equal hash size = _typed equal hash (make false (Some false) size)
let create_seeded equal hash ?random size = _typed equal hash (make false random size)

let length equal hash t =
  if Primitive.proving then Primitive.map_size (_typed equal hash t).visible + Primitive.map_size t.past
  else Primitive.exactly "table_length" t

let _empty t = t.visible <- Primitive.map_empty; t.past <- Primitive.map_among t.past 0; t.stamp <- t.stamp + 1
let clear equal hash t = if Primitive.proving then _empty (_typed equal hash t) else Primitive.exactly "table_clear" t
let reset equal hash t = if Primitive.proving then _empty (_typed equal hash t) else Primitive.exactly "table_reset" t

let copy equal hash t =
  if Primitive.proving then { visible = (_typed equal hash t).visible; past = t.past; stamp = 0 }
  else Primitive.exactly "table_copy" t

let mem equal hash t key =
  if Primitive.proving then match _find equal hash t key with Some _ -> true | None -> false
  else Primitive.exactly "table_mem" (equal, hash, t, key)

let find_opt equal hash t key =
  if Primitive.proving then match _find equal hash t key with Some (_, value) -> Some value | None -> None
  else Primitive.exactly "table_find" (equal, hash, t, key)

let find equal hash t key = match find_opt equal hash t key with Some value -> value | None -> raise Not_found

let add equal hash t key value =
  if Primitive.proving then begin
    let hides = match _find equal hash t key with Some _ -> _is_lawful equal hash t | None -> false in
    if _is_lawful equal hash t then t.visible <- Primitive.map_add (_keys equal hash) key value t.visible
    else t.visible <- Primitive.map_among (Primitive.map_pile 0 key value t.visible) (Primitive.map_size t.visible + 1);
    _note t key value (if hides then 1 else 0);
    _grow equal hash t key
  end
  else Primitive.exactly "table_add" (hash, t, key, value)

let replace equal hash t key value =
  if Primitive.proving then begin
    _consult equal hash t key;
    t.visible <- Primitive.map_add (_keys equal hash) key value t.visible;
    _note t key value 0;
    _grow equal hash t key
  end
  else Primitive.exactly "table_replace" (equal, hash, t, key, value)

(* For proofs: a value that the newest binding of this key may hide. *)
let _hidden equal t key = let own, value = Primitive.map_any t.past in Primitive.assume (equal own key); value

let remove equal hash t key =
  if Primitive.proving then begin
    _consult equal hash t key;
    let keys = _keys equal hash and hidden = Primitive.map_size t.past in
    if hidden > 0 && Primitive.some_bool () then begin
      Primitive.assume (match Primitive.map_find keys key t.visible with Some _ -> true | None -> false);
      t.visible <- Primitive.map_add keys key (_hidden equal t key) t.visible;
      t.past <- Primitive.map_among t.past (hidden - 1)
    end
    else t.visible <- Primitive.map_remove keys key t.visible;
    t.stamp <- t.stamp + 1
  end
  else Primitive.exactly "table_remove" (equal, hash, t, key)

let find_all equal hash t key =
  if Primitive.proving then
    let is_lawful = _is_lawful equal hash t in
    let rec older n =
      if n <= 0 then []
      else (if is_lawful then _hidden equal t key else snd (Primitive.map_any t.visible)) :: older (n - 1)
    in
    let most = if is_lawful then Primitive.map_size t.past else Primitive.map_size t.visible - 1 in
    match _find equal hash t key with
    | Some (_, value) -> value :: older (Primitive.some_int 0 most)
    | None -> []
  else Primitive.exactly "table_find_all" (equal, hash, t, key)

(* For proofs: the next binding of a traversal, which began at this `stamp` and has `left` to go. Once the table has
   changed, it may meet whatever the table has had, any number of times. *)
let _next equal hash t stamp left =
  let is_steady = t.stamp = stamp && Primitive.map_laws (_keys equal hash) t.visible > 0 in
  if (if is_steady then left <= 0 else Primitive.some_bool ()) then None
  else if is_steady && (Primitive.map_size t.past <= 0 || Primitive.some_bool ()) then
    Some (Ordered.some (_keys equal hash) t.visible)
  else Some (Primitive.map_any t.past)

let fold equal hash f t acc =
  if Primitive.proving then
    let stamp = t.stamp in
    let rec fold left acc =
      match _next equal hash t stamp left with Some (key, value) -> fold (left - 1) (f key value acc) | None -> acc
    in
    fold (length equal hash t) acc
  else
    let rec fold cursor acc =
      match Primitive.exactly "table_next" cursor with
      | Some (key, value, rest) -> fold rest (f key value acc)
      | None -> acc
    in
    let start = Primitive.exactly "table_start" t in
    let before : bool = Primitive.exactly "table_mark" (t, true) in
    let finish () = ignore (Primitive.exactly "table_mark" (t, before)) in
    match fold start acc with result -> finish (); result | exception _ when (finish (); false) -> acc

let iter equal hash (f : _ -> _ -> unit) t = fold equal hash (fun key value () -> f key value) t ()

(* If the callback looks at the table or raises, that is somewhere between what it was and what it will be. *)
let filter_map_inplace equal hash (f : _ -> 'v -> 'v option) t =
  if Primitive.proving then
    let old = copy equal hash t in
    let leave pile size =
      let hidden = if Primitive.map_size old.past > 0 then Primitive.some_int 0 (max (size - 1) 0) else 0 in
      t.visible <- Primitive.map_among pile (size - hidden);
      t.past <- Primitive.map_among t.past hidden;
      t.stamp <- t.stamp + 1
    in
    let step key value kept =
      let all = length equal hash old in
      leave t.past (Primitive.some_int 0 all);
      let stamp = t.stamp in
      let check () = if t.stamp <> stamp then Primitive.opaque "changing a table in filter_map_inplace" in
      let result = try f key value with _ when (check (); false) -> None in
      check ();
      match result with Some x -> _note t key x 0; Primitive.map_pile 0 key x kept | None -> kept
    in
    let kept = fold equal hash step old Primitive.map_empty in
    leave kept (Primitive.map_size kept)
  else Primitive.exactly "table_filter" (f, t)

let _seq equal hash f t =
  if Primitive.proving then
    let stamp = t.stamp in
    let rec from left () =
      match _next equal hash t stamp left with
      | Some (key, value) -> Seq.Cons (f key value, from (left - 1))
      | None -> Seq.Nil
    in
    from (length equal hash t)
  else
    let rec from cursor () =
      match Primitive.exactly "table_next" cursor with
      | Some (key, value, rest) -> Seq.Cons (f key value, from rest)
      | None -> Seq.Nil
    in
    from (Primitive.exactly "table_start" t)

let to_seq equal hash t = _seq equal hash (fun key value -> key, value) t
let to_seq_keys equal hash t = _seq equal hash (fun key _ -> key) t
let to_seq_values equal hash t = _seq equal hash (fun _ value -> value) t
let add_seq equal hash t s = Seq.iter (fun (key, value) -> add equal hash t key value) s
let replace_seq equal hash t s = Seq.iter (fun (key, value) -> replace equal hash t key value) s
let of_seq equal hash s = let t = create equal hash 16 in replace_seq equal hash t s; t
let of_seq_seeded equal hash s = let t = create_seeded equal hash 16 in replace_seq equal hash t s; t

let _most_buckets = 0x20_0000_0000_0000

let stats equal hash t =
  let num_buckets, bucket_histogram =
    if Primitive.proving then
      let longest = Primitive.some_int 0 (length equal hash t) in
      let histogram = Array.init (longest + 1) (fun _ -> Primitive.some_int 0 _most_buckets) in
      Primitive.some_int 16 _most_buckets, histogram
    else Primitive.exactly "table_histogram" t
  in
  let max_bucket_length = Array.length bucket_histogram - 1 in
  { Hashtbl.num_bindings = length equal hash t; num_buckets; max_bucket_length; bucket_histogram }
