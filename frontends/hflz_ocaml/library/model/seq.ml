(* A sequence may be endless. So each recursion that can go on without giving an element is named `pull`, and a proof of
   termination has to rank it. *)

type 'a t = unit -> 'a node
and 'a node = Nil | Cons of 'a * 'a t

exception Forced_twice

(* Making sequences *)

let empty () = Nil
let cons x rest () = Cons (x, rest)
let return x () = Cons (x, fun () -> Nil)
let singleton x () = return x ()

let unfold f state =
  let rec from state () = match f state with Some (x, next) -> Cons (x, from next) | None -> Nil in
  from state

let init n f =
  let rec from i () = if i >= n then Nil else let x = f i in Cons (x, from (i + 1)) in
  if n < 0 then invalid_arg "Seq.init" else from 0

let ints first = let rec from i () = Cons (i, from (Primitive.fits (i + 1))) in from first
let forever f = let rec again () = Cons (f (), again) in again
let repeat x = let rec again () = Cons (x, again) in again
let iterate f x = let rec after x () = let y = f x in Cons (y, after y) in cons x (after x)
let of_dispenser next = let rec again () = match next () with Some x -> Cons (x, again) | None -> Nil in again

let cycle (s : _ t) =
  let rec pull (part : _ t) () = match part () with Cons (x, rest) -> Cons (x, pull rest) | Nil -> pull s () in
  fun () -> match s () with Cons (x, rest) -> Cons (x, pull rest) | Nil -> Nil

(* Consuming them *)

let is_empty (s : _ t) = match s () with Cons _ -> false | Nil -> true
let uncons (s : _ t) = match s () with Cons (x, rest) -> Some (x, rest) | Nil -> None

let to_dispenser (s : _ t) =
  let left = ref s in
  fun () -> match !left () with Cons (x, rest) -> left := rest; Some x | Nil -> None

let fold_left f acc (s : _ t) =
  let rec pull acc s = match s () with Cons (x, rest) -> pull (f acc x) rest | Nil -> acc in
  pull acc s

let fold_lefti f acc (s : _ t) =
  let rec pull i acc s = match s () with Cons (x, rest) -> pull (i + 1) (f acc i x) rest | Nil -> acc in
  pull 0 acc s

let iter (f : _ -> unit) (s : _ t) =
  let rec pull s = match s () with Cons (x, rest) -> f x; pull rest | Nil -> () in
  pull s

let iteri (f : _ -> _ -> unit) s = fold_lefti (fun () i x -> f i x) () s
let length s = fold_left (fun n _ -> n + 1) 0 s

let find_mapi f (s : _ t) =
  let rec pull i s =
    match s () with Cons (x, rest) -> (match f i x with None -> pull (i + 1) rest | found -> found) | Nil -> None
  in
  pull 0 s

let find_map f s = find_mapi (fun _ x -> f x) s
let find p s = find_mapi (fun _ x -> if p x then Some x else None) s
let find_index p s = find_mapi (fun i x -> if p x then Some i else None) s
let exists p (s : _ t) = let rec pull s = match s () with Cons (x, rest) -> p x || pull rest | Nil -> false in pull s
let for_all p s = not (exists (fun x -> not (p x)) s)

(* Transforming them *)

let map f (s : _ t) = let rec over s () = match s () with Cons (x, rest) -> Cons (f x, over rest) | Nil -> Nil in over s

let mapi f (s : _ t) =
  let rec over i s () = match s () with Cons (x, rest) -> Cons (f i x, over (i + 1) rest) | Nil -> Nil in
  over 0 s

let filter_map f (s : _ t) =
  let rec pull s () =
    match s () with Cons (x, rest) -> (match f x with Some y -> Cons (y, pull rest) | None -> pull rest ()) | Nil -> Nil
  in
  pull s

let filter p s = filter_map (fun x -> if p x then Some x else None) s
let filteri p s = filter_map (fun (i, x) -> if p i x then Some x else None) (mapi (fun i x -> i, x) s)

let scan f acc (s : _ t) =
  let rec after acc s () =
    match s () with Cons (x, rest) -> let next = f acc x in Cons (next, after next rest) | Nil -> Nil
  in
  cons acc (after acc s)

let take n (s : _ t) =
  let rec over n s () =
    if n <= 0 then Nil else match s () with Cons (x, rest) -> Cons (x, over (n - 1) rest) | Nil -> Nil
  in
  if n < 0 then invalid_arg "Seq.take" else over n s

let drop n (s : _ t) =
  let rec skip n s = match s () with Cons (_, rest) when n > 0 -> skip (n - 1) rest | node -> node in
  if n < 0 then invalid_arg "Seq.drop" else fun () -> skip n s

let take_while p (s : _ t) =
  let rec over s () = match s () with Cons (x, rest) when p x -> Cons (x, over rest) | _ -> Nil in
  over s

let drop_while p (s : _ t) =
  let rec pull s = match s () with Cons (x, rest) when p x -> pull rest | node -> node in
  fun () -> pull s

let group (same : 'a -> 'a -> bool) (s : _ t) =
  let rec over s () =
    match s () with
    | Cons (x, rest) -> let run = take_while (same x) rest in Cons (cons x run, over (drop_while (same x) rest))
    | Nil -> Nil
  in
  over s

let memoize (s : _ t) =
  let rec over s =
    let node = Lazy.from_fun (fun () -> match s () with Cons (x, rest) -> Cons (x, over rest) | Nil -> Nil) in
    fun () -> Lazy.force node
  in
  over s

let once (s : _ t) =
  let rec over s =
    let is_used = ref false in
    fun () ->
      if !is_used then raise Forced_twice;
      is_used := true;
      match s () with Cons (x, rest) -> Cons (x, over rest) | Nil -> Nil
  in
  over s

(* Combining and splitting them *)

let append (a : _ t) (b : _ t) =
  let rec over s () = match s () with Cons (x, rest) -> Cons (x, over rest) | Nil -> b () in
  over a

let flat_map (f : _ -> _ t) (s : _ t) =
  let rec pull inner outer () =
    match inner () with
    | Cons (y, rest) -> Cons (y, pull rest outer)
    | Nil -> (match outer () with Cons (x, rest) -> pull (f x) rest () | Nil -> Nil)
  in
  pull (fun () -> Nil) s

let concat_map f s = flat_map f s
let concat s = flat_map (fun inner -> inner) s

let map2 f (a : _ t) (b : _ t) =
  let rec over a b () =
    match a () with
    | Cons (x, xs) -> (match b () with Cons (y, ys) -> Cons (f x y, over xs ys) | Nil -> Nil)
    | Nil -> Nil
  in
  over a b

let zip a b = map2 (fun x y -> x, y) a b
let iter2 (f : _ -> _ -> unit) a b = iter (fun (x, y) -> f x y) (zip a b)
let fold_left2 f acc a b = fold_left (fun acc (x, y) -> f acc x y) acc (zip a b)
let exists2 p a b = exists (fun (x, y) -> p x y) (zip a b)
let for_all2 p a b = for_all (fun (x, y) -> p x y) (zip a b)

let compare cmp (a : _ t) (b : _ t) =
  let rec pull a b =
    let first = a () in
    match first, b () with
    | Cons (x, xs), Cons (y, ys) -> let c = cmp x y in if c = 0 then pull xs ys else c
    | Cons _, Nil -> 1
    | Nil, Cons _ -> -1
    | Nil, Nil -> 0
  in
  pull a b

let equal same a b = compare (fun x y -> if same x y then 0 else 1) a b = 0

let interleave (a : _ t) (b : _ t) =
  let rec turn a b () = match a () with Cons (x, rest) -> Cons (x, turn b rest) | Nil -> b () in
  turn a b

(* Each side is forced once for each of its elements: the head that has to wait is kept as a node. *)
let sorted_merge (cmp : 'a -> 'a -> int) (a : _ t) (b : _ t) =
  let rec merge left right =
    match left, right with
    | Cons (x, xs), Cons (y, ys) ->
      if cmp x y <= 0 then Cons (x, fun () -> merge (xs ()) right) else Cons (y, fun () -> merge left (ys ()))
    | Cons _, Nil -> left
    | Nil, _ -> right
  in
  fun () -> let left = a () in merge left (b ())

let unzip s = map fst s, map snd s
let split s = unzip s
let partition p s = filter p s, filter (fun x -> not (p x)) s
let partition_map f s = filter_map (fun x -> Either.find_left (f x)) s, filter_map (fun x -> Either.find_right (f x)) s

(* The first elements of the rows that have one, and what follows those. *)
let _heads rows = map fst (filter_map uncons rows)
let _tails rows = map snd (filter_map uncons rows)

(* At the end OCaml forces the rows once more, and asserts that they are still empty. *)
let transpose rows =
  let rec over rows () =
    let heads = _heads rows and tails = _tails rows in
    if not (is_empty heads) then Cons (heads, over tails)
    else if is_empty tails then Nil
    else Primitive.opaque "Seq.transpose on a sequence that changes"
  in
  over rows

(* By diagonals: each takes in one more row, and advances all those before it. *)
let map_product f (a : _ t) b =
  let rec diagonals started a () =
    match a () with
    | Cons (x, rest) ->
      let heads = _heads started and tails = _tails started in
      (match map (fun y -> f x y) b () with
       | Cons (z, row) -> Cons (cons z heads, diagonals (cons row tails) rest)
       | Nil -> Cons (heads, diagonals tails rest))
    | Nil -> transpose started ()
  in
  concat (diagonals empty a)

let product a b = map_product (fun x y -> x, y) a b
