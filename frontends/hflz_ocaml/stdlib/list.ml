(* A `let` before `::` calls the callback on the head first: the operands of `::` are evaluated from right to left. *)

type 'a t = 'a list

let length l = Primitive.list_length l
let compare_lengths a b = Stdlib.compare (Primitive.list_length a) (Primitive.list_length b)
let compare_length_with l n = Stdlib.compare (Primitive.list_length l) n
let is_empty l = match l with [] -> true | _ :: _ -> false
let cons x l = x :: l
let singleton x = [ x ]
let hd l = match l with [] -> failwith "hd" | x :: _ -> x
let tl l = match l with [] -> failwith "tl" | _ :: rest -> rest

(* The range is checked outside the recursion, so proving it needs no invariant. *)
let rec _nth x rest n = match rest with [] -> x | y :: more -> if n <= 0 then x else _nth y more (n - 1)

let nth l n =
  if n < 0 then invalid_arg "List.nth"
  else match l with x :: rest when n < Primitive.list_length l -> _nth x rest n | _ -> failwith "nth"

let nth_opt l n =
  if n < 0 then invalid_arg "List.nth"
  else match l with x :: rest when n < Primitive.list_length l -> Some (_nth x rest n) | _ -> None

let rec _init f i n = if i >= n then [] else let x = f i in x :: _init f (i + 1) n
let init n f = if n < 0 then invalid_arg "List.init" else _init f 0 n
let rec rev_append a b = match a with [] -> b | x :: rest -> rev_append rest (x :: b)
let rev l = rev_append l []
let append a b = a @ b
let rec concat lists = match lists with [] -> [] | l :: rest -> l @ concat rest
let flatten lists = concat lists

(* Comparison *)

let rec equal (eq : 'a -> 'a -> bool) a b =
  match a, b with
  | [], [] -> true
  | x :: xs, y :: ys -> eq x y && equal eq xs ys
  | _ -> false

let rec compare (cmp : 'a -> 'a -> int) a b =
  match a, b with
  | [], [] -> 0
  | [], _ :: _ -> -1
  | _ :: _, [] -> 1
  | x :: xs, y :: ys -> let c = cmp x y in if c <> 0 then c else compare cmp xs ys

(* Iterators *)

let rec iter (f : _ -> unit) l = match l with [] -> () | x :: rest -> f x; iter f rest
let rec _iteri (f : _ -> _ -> unit) i l = match l with [] -> () | x :: rest -> f i x; _iteri f (i + 1) rest
let iteri f l = _iteri f 0 l
let rec map f l = match l with [] -> [] | x :: rest -> let y = f x in y :: map f rest
let rec _mapi f i l = match l with [] -> [] | x :: rest -> let y = f i x in y :: _mapi f (i + 1) rest
let mapi f l = _mapi f 0 l
let rec _rev_map f l made = match l with [] -> made | x :: rest -> _rev_map f rest (f x :: made)
let rev_map f l = _rev_map f l []

let rec filter_map f l =
  match l with
  | [] -> []
  | x :: rest -> (match f x with None -> filter_map f rest | Some y -> y :: filter_map f rest)

let rec concat_map f l = match l with [] -> [] | x :: rest -> let ys = f x in ys @ concat_map f rest
let rec fold_left f acc l = match l with [] -> acc | x :: rest -> fold_left f (f acc x) rest
let rec fold_right f l acc = match l with [] -> acc | x :: rest -> f x (fold_right f rest acc)

let rec fold_left_map f acc l =
  match l with
  | [] -> acc, []
  | x :: rest ->
    let next, y = f acc x in
    let last, ys = fold_left_map f next rest in
    last, y :: ys

(* Iterators on two lists *)

let rec iter2 (f : _ -> _ -> unit) a b =
  match a, b with
  | [], [] -> ()
  | x :: xs, y :: ys -> f x y; iter2 f xs ys
  | _ -> invalid_arg "List.iter2"

let rec map2 f a b =
  match a, b with
  | [], [] -> []
  | x :: xs, y :: ys -> let z = f x y in z :: map2 f xs ys
  | _ -> invalid_arg "List.map2"

let rec _rev_map2 f a b made =
  match a, b with
  | [], [] -> made
  | x :: xs, y :: ys -> _rev_map2 f xs ys (f x y :: made)
  | _ -> invalid_arg "List.rev_map2"

let rev_map2 f a b = _rev_map2 f a b []

let rec fold_left2 f acc a b =
  match a, b with
  | [], [] -> acc
  | x :: xs, y :: ys -> fold_left2 f (f acc x y) xs ys
  | _ -> invalid_arg "List.fold_left2"

let rec fold_right2 f a b acc =
  match a, b with
  | [], [] -> acc
  | x :: xs, y :: ys -> f x y (fold_right2 f xs ys acc)
  | _ -> invalid_arg "List.fold_right2"

(* Scanning *)

let rec for_all p l = match l with [] -> true | x :: rest -> p x && for_all p rest
let rec exists p l = match l with [] -> false | x :: rest -> p x || exists p rest

let rec for_all2 p a b =
  match a, b with
  | [], [] -> true
  | x :: xs, y :: ys -> p x y && for_all2 p xs ys
  | _ -> invalid_arg "List.for_all2"

let rec exists2 p a b =
  match a, b with
  | [], [] -> false
  | x :: xs, y :: ys -> p x y || exists2 p xs ys
  | _ -> invalid_arg "List.exists2"

let rec mem x l = match l with [] -> false | y :: rest -> y = x || mem x rest
let rec memq x l = match l with [] -> false | y :: rest -> y == x || memq x rest

(* Searching *)

let rec find p l = match l with [] -> raise Not_found | x :: rest -> if p x then x else find p rest
let rec find_opt p l = match l with [] -> None | x :: rest -> if p x then Some x else find_opt p rest
let rec _find_index p i l = match l with [] -> None | x :: rest -> if p x then Some i else _find_index p (i + 1) rest
let find_index p l = _find_index p 0 l
let rec find_map f l = match l with [] -> None | x :: rest -> (match f x with None -> find_map f rest | found -> found)

let rec _find_mapi f i l =
  match l with
  | [] -> None
  | x :: rest -> (match f i x with None -> _find_mapi f (i + 1) rest | found -> found)

let find_mapi f l = _find_mapi f 0 l
let rec filter p l = match l with [] -> [] | x :: rest -> if p x then x :: filter p rest else filter p rest
let find_all p l = filter p l

let rec _filteri p i l =
  match l with
  | [] -> []
  | x :: rest -> if p i x then x :: _filteri p (i + 1) rest else _filteri p (i + 1) rest

let filteri p l = _filteri p 0 l
let rec take n l = match l with x :: rest when n > 0 -> x :: take (n - 1) rest | _ -> []
let rec drop n l = match l with _ :: rest when n > 0 -> drop (n - 1) rest | _ -> l
let rec take_while p l = match l with [] -> [] | x :: rest -> if p x then x :: take_while p rest else []
let rec drop_while p l = match l with [] -> [] | x :: rest -> if p x then drop_while p rest else l

let rec partition p l =
  match l with
  | [] -> [], []
  | x :: rest ->
    let keep = p x in
    let yes, no = partition p rest in
    if keep then x :: yes, no else yes, x :: no

let rec partition_map f l =
  match l with
  | [] -> [], []
  | x :: rest ->
    let side = f x in
    let lefts, rights = partition_map f rest in
    (match side with Either.Left y -> y :: lefts, rights | Either.Right y -> lefts, y :: rights)

(* Association lists *)

let rec assoc key l = match l with [] -> raise Not_found | (k, v) :: rest -> if k = key then v else assoc key rest
let rec assq key l = match l with [] -> raise Not_found | (k, v) :: rest -> if k == key then v else assq key rest
let rec assoc_opt key l = match l with [] -> None | (k, v) :: rest -> if k = key then Some v else assoc_opt key rest
let rec assq_opt key l = match l with [] -> None | (k, v) :: rest -> if k == key then Some v else assq_opt key rest
let rec mem_assoc key l = match l with [] -> false | (k, _) :: rest -> k = key || mem_assoc key rest
let rec mem_assq key l = match l with [] -> false | (k, _) :: rest -> k == key || mem_assq key rest

let rec remove_assoc key l =
  match l with [] -> [] | ((k, _) as pair) :: rest -> if k = key then rest else pair :: remove_assoc key rest

let rec remove_assq key l =
  match l with [] -> [] | ((k, _) as pair) :: rest -> if k == key then rest else pair :: remove_assq key rest

let rec split l = match l with [] -> [], [] | (x, y) :: rest -> let xs, ys = split rest in x :: xs, y :: ys

let rec combine a b =
  match a, b with
  | [], [] -> []
  | x :: xs, y :: ys -> (x, y) :: combine xs ys
  | _ -> invalid_arg "List.combine"

(* Sorting *)

let rec merge cmp a b =
  match a, b with
  | [], _ -> b
  | _, [] -> a
  | x :: xs, y :: ys -> if cmp x y <= 0 then x :: merge cmp xs b else y :: merge cmp a ys

(* The sorts make the comparisons of the real ones, in their order. Each level merges from the other end than the level
   below, and three elements are split as two and one. `up` tells whether the result ascends. *)

let rec _join cmp up a b made =
  match a, b with
  | [], [] -> made
  | x :: xs, [] -> _join cmp up xs b (x :: made)
  | [], y :: ys -> _join cmp up a ys (y :: made)
  | x :: xs, y :: ys -> if (cmp x y > 0) = up then _join cmp up xs b (x :: made) else _join cmp up a ys (y :: made)

(* The first `n` elements, sorted, and the others. *)
let rec _sort cmp up n l =
  if n <= 1 then match l with [] -> [], [] | x :: rest -> [ x ], rest
  else
    let half = if n = 3 then 2 else n / 2 in
    let a, after = _sort cmp (not up) half l in
    let b, rest = _sort cmp (not up) (n - half) after in
    _join cmp up a b [], rest

let sort cmp l = let sorted, _ = _sort cmp true (Primitive.list_length l) l in sorted
let stable_sort cmp l = sort cmp l
let fast_sort cmp l = sort cmp l

(* Of two equal elements the earlier stays, except for the first two of a group of three: there it is the `later`. *)
let rec _join_uniq cmp up later a b made =
  match a, b with
  | [], [] -> made
  | x :: xs, [] -> _join_uniq cmp up later xs b (x :: made)
  | [], y :: ys -> _join_uniq cmp up later a ys (y :: made)
  | x :: xs, y :: ys ->
    let c = cmp x y in
    if c = 0 then _join_uniq cmp up later xs ys ((if later then y else x) :: made)
    else if (c > 0) = up then _join_uniq cmp up later xs b (x :: made)
    else _join_uniq cmp up later a ys (y :: made)

let rec _sort_uniq cmp up later n l =
  if n <= 1 then match l with [] -> [], [] | x :: rest -> [ x ], rest
  else
    let half = if n = 3 then 2 else n / 2 in
    let a, after = _sort_uniq cmp (not up) (n = 3) half l in
    let b, rest = _sort_uniq cmp (not up) false (n - half) after in
    _join_uniq cmp up later a b [], rest

let sort_uniq cmp l = let sorted, _ = _sort_uniq cmp true false (Primitive.list_length l) l in sorted
