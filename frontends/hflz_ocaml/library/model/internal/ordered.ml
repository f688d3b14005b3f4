(* What maps and sets share. A set is a map to (), and `ir/maps.py` describes the primitives. *)

(* A primitive calls the ordering in a run. In a proof this stands for those calls, on the keys of two maps. *)
let consult cmp a b =
  if Primitive.proving then
    if not (Primitive.map_is_harmless cmp a) then
      let key () = if Primitive.some_bool () then fst (Primitive.map_any a) else fst (Primitive.map_any b) in
      let rec again () = if Primitive.some_bool () then (let x = key () in ignore (cmp x (key ())); again ()) in
      again ()

let consult_on cmp key m =
  if Primitive.proving then
    if not (Primitive.map_is_harmless cmp m) then
      let rec again () =
        if Primitive.map_size m > 0 && Primitive.some_bool () then
          (ignore (cmp key (fst (Primitive.map_any m))); again ())
      in
      again ()

let is_lawful cmp m = Primitive.map_laws cmp m >= 2
let size (_ : 'k -> 'k -> int) (m : ('k, _) Primitive.map) = Primitive.map_cardinal m
let is_empty (_ : 'k -> 'k -> int) (m : ('k, _) Primitive.map) = Primitive.map_size m <= 0
let find cmp key m = consult_on cmp key m; Primitive.map_find cmp key m
let mem cmp key m = let found, _, _ = find cmp key m in found
let remove cmp key m = consult_on cmp key m; Primitive.map_remove cmp key m

(* Of the result of a search. No branch hides the binding from what follows, so a proof remembers it. *)
let required (found, key, value) = if not found then raise Not_found; key, value
let binding_of (found, key, value) = Primitive.some_if found (key, value)
let key_of (found, key, ()) = Primitive.some_if found key
let value_of (found, _, value) = Primitive.some_if found value
let get found = match found with Some x -> x | None -> raise Not_found

(* For proofs: any binding of a map that has one. *)
let some cmp m = Primitive.assume (Primitive.map_size m > 0); Primitive.map_nth cmp m 0

let search cmp upwards (holds : _ -> bool) m =
  if Primitive.proving then
    let rec descend best =
      if Primitive.some_bool () then best else try_one best
    and try_one best =
      let key, value = some cmp m in
      descend (if holds key then Some (key, value) else best)
    in
    if Primitive.map_size m > 0 then try_one None else None
  else Primitive.exactly "map_search" (upwards, holds, m)

let fold cmp f m acc =
  let rec fold i acc =
    if i >= Primitive.map_size m then acc
    else let key, value = Primitive.map_nth cmp m i in fold (i + 1) (f key value acc)
  in
  fold 0 acc

let iter cmp (f : _ -> _ -> unit) m =
  for i = 0 to Primitive.map_size m - 1 do let key, value = Primitive.map_nth cmp m i in f key value done

(* Whether `p` gives this `result` for some binding. *)
let gives cmp (result : bool) p m =
  let rec from i =
    i < Primitive.map_size m
    && let key, value = Primitive.map_nth_from_root cmp m i in p key value = result || from (i + 1)
  in
  from 0

let list cmp f m =
  let rec from i = if i >= Primitive.map_size m then [] else f (Primitive.map_nth cmp m i) :: from (i + 1) in
  from 0

let seq cmp f start step m =
  let rec from i () =
    if i < 0 || i >= Primitive.map_size m then Seq.Nil else Seq.Cons (f (Primitive.map_nth cmp m i), from (i + step))
  in
  from start

let seq_from cmp f key m =
  if Primitive.proving then begin
    if not (Primitive.map_is_harmless cmp m) then
      consult cmp m (Primitive.map_pile 0 key (snd (Primitive.map_any m)) Primitive.map_empty);
    let from_key (own, value) = if is_lawful cmp m then Primitive.assume (cmp own key >= 0); f (own, value) in
    seq cmp from_key (Primitive.some_int 0 (Primitive.map_size m)) 1 m
  end
  else seq cmp f (Primitive.exactly "map_rank" (cmp, key, m)) 1 m

(* The pile of the values that `f` gives. *)
let results cmp f m =
  let rec from i pile =
    if i >= Primitive.map_size m then pile
    else
      let key, value = Primitive.map_nth cmp m i in
      match f key value with Some x -> from (i + 1) (Primitive.map_pile i key x pile) | None -> from (i + 1) pile
  in
  from 0 Primitive.map_empty

let filter cmp p m =
  Primitive.map_filtered m (results cmp (fun key value -> if p key value then Some value else None) m)

let partition cmp p m =
  let rec from i yes no =
    if i >= Primitive.map_size m then Primitive.map_part m yes, Primitive.map_part m no
    else
      let key, value = Primitive.map_nth cmp m i in
      if p key value then from (i + 1) (Primitive.map_pile i key value yes) no
      else from (i + 1) yes (Primitive.map_pile i key value no)
  in
  from 0 Primitive.map_empty Primitive.map_empty

let split cmp key m =
  if Primitive.proving then
    let found = value_of (find cmp key m) in
    let rec from left below above =
      if left <= 0 then Primitive.map_part m below, found, Primitive.map_part m above
      else
        let own, value = some cmp m in
        let sign = if is_lawful cmp m then cmp key own else Primitive.some_int (-1) 1 in
        Primitive.assume (sign <> 0);
        if sign > 0 then from (left - 1) (Primitive.map_pile 0 own value below) above
        else from (left - 1) below (Primitive.map_pile 0 own value above)
    in
    from (Primitive.map_size m - match found with Some _ -> 1 | None -> 0) Primitive.map_empty Primitive.map_empty
  else Primitive.exactly "map_split" (cmp, key, m)

(* The first difference, binding by binding. *)
let compare cmp values a b =
  let rec from i =
    if i >= Primitive.map_size a then if i >= Primitive.map_size b then 0 else -1
    else if i >= Primitive.map_size b then 1
    else
      let k, x = Primitive.map_nth cmp a i in
      let l, y = Primitive.map_nth cmp b i in
      let c = cmp k l in
      let c = if c <> 0 then c else values x y in
      if c <> 0 then c else from (i + 1)
  in
  from 0
