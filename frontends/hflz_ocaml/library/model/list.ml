(* A recursion captures its callback instead of passing it on. Once the call is inlined, the formula is first-order.

   A `let` before `::` calls the callback on the head first: the operands of `::` are evaluated from right to left. *)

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

let init n f =
  let rec init i = if i >= n then [] else let x = f i in x :: init (i + 1) in
  if n < 0 then invalid_arg "List.init" else init 0

let rec rev_append a b = match a with [] -> b | x :: rest -> rev_append rest (x :: b)
let rev l = rev_append l []
let append a b = a @ b
let rec concat lists = match lists with [] -> [] | l :: rest -> l @ concat rest
let flatten lists = concat lists

(* Comparison *)

let equal (eq : 'a -> 'a -> bool) a b =
  let rec equal a b = match a, b with [], [] -> true | x :: xs, y :: ys -> eq x y && equal xs ys | _ -> false in
  equal a b

let compare (cmp : 'a -> 'a -> int) a b =
  let rec compare a b =
    match a, b with
    | [], [] -> 0
    | [], _ :: _ -> -1
    | _ :: _, [] -> 1
    | x :: xs, y :: ys -> let c = cmp x y in if c <> 0 then c else compare xs ys
  in
  compare a b

(* Iterators *)

let iter (f : _ -> unit) l = let rec iter l = match l with [] -> () | x :: rest -> f x; iter rest in iter l

let iteri (f : _ -> _ -> unit) l =
  let rec iteri i l = match l with [] -> () | x :: rest -> f i x; iteri (i + 1) rest in
  iteri 0 l

let map f l = let rec map l = match l with [] -> [] | x :: rest -> let y = f x in y :: map rest in map l

let mapi f l =
  let rec mapi i l = match l with [] -> [] | x :: rest -> let y = f i x in y :: mapi (i + 1) rest in
  mapi 0 l

let rev_map f l =
  let rec rev_map l made = match l with [] -> made | x :: rest -> rev_map rest (f x :: made) in
  rev_map l []

let filter_map f l =
  let rec filter_map l =
    match l with
    | [] -> []
    | x :: rest -> (match f x with None -> filter_map rest | Some y -> y :: filter_map rest)
  in
  filter_map l

let concat_map f l =
  let rec concat_map l = match l with [] -> [] | x :: rest -> let ys = f x in ys @ concat_map rest in
  concat_map l

let fold_left f acc l = let rec fold acc l = match l with [] -> acc | x :: rest -> fold (f acc x) rest in fold acc l
let fold_right f l acc = let rec fold l = match l with [] -> acc | x :: rest -> f x (fold rest) in fold l

let fold_left_map f acc l =
  let rec fold acc l =
    match l with
    | [] -> acc, []
    | x :: rest ->
      let next, y = f acc x in
      let last, ys = fold next rest in
      last, y :: ys
  in
  fold acc l

(* Iterators on two lists *)

let iter2 (f : _ -> _ -> unit) a b =
  let rec iter2 a b =
    match a, b with
    | [], [] -> ()
    | x :: xs, y :: ys -> f x y; iter2 xs ys
    | _ -> invalid_arg "List.iter2"
  in
  iter2 a b

(* Since 5.1 it takes two elements at a time, and looks at both before the callback gets the `first`. *)
let map2 f a b =
  let rec map2 first a b =
    match a, b with
    | [], [] -> []
    | x :: xs, y :: ys ->
      if first && (length xs = 0) <> (length ys = 0) && Primitive.since 501 then invalid_arg "List.map2"
      else let z = f x y in z :: map2 (not first) xs ys
    | _ -> invalid_arg "List.map2"
  in
  map2 true a b

let rev_map2 f a b =
  let rec rev_map2 a b made =
    match a, b with
    | [], [] -> made
    | x :: xs, y :: ys -> rev_map2 xs ys (f x y :: made)
    | _ -> invalid_arg "List.rev_map2"
  in
  rev_map2 a b []

let fold_left2 f acc a b =
  let rec fold acc a b =
    match a, b with
    | [], [] -> acc
    | x :: xs, y :: ys -> fold (f acc x y) xs ys
    | _ -> invalid_arg "List.fold_left2"
  in
  fold acc a b

let fold_right2 f a b acc =
  let rec fold a b =
    match a, b with
    | [], [] -> acc
    | x :: xs, y :: ys -> f x y (fold xs ys)
    | _ -> invalid_arg "List.fold_right2"
  in
  fold a b

(* Scanning *)

let for_all p l = let rec for_all l = match l with [] -> true | x :: rest -> p x && for_all rest in for_all l
let exists p l = let rec exists l = match l with [] -> false | x :: rest -> p x || exists rest in exists l

let for_all2 p a b =
  let rec for_all2 a b =
    match a, b with
    | [], [] -> true
    | x :: xs, y :: ys -> p x y && for_all2 xs ys
    | _ -> invalid_arg "List.for_all2"
  in
  for_all2 a b

let exists2 p a b =
  let rec exists2 a b =
    match a, b with
    | [], [] -> false
    | x :: xs, y :: ys -> p x y || exists2 xs ys
    | _ -> invalid_arg "List.exists2"
  in
  exists2 a b

let rec mem x l = match l with [] -> false | y :: rest -> Primitive.compares_equal y x || mem x rest
let rec memq x l = match l with [] -> false | y :: rest -> y == x || memq x rest

(* Searching *)

let find p l = let rec find l = match l with [] -> raise Not_found | x :: rest -> if p x then x else find rest in find l
let find_opt p l = let rec find l = match l with [] -> None | x :: rest -> if p x then Some x else find rest in find l

let find_index p l =
  let rec find i l = match l with [] -> None | x :: rest -> if p x then Some i else find (i + 1) rest in
  find 0 l

let find_map f l =
  let rec find l = match l with [] -> None | x :: rest -> (match f x with None -> find rest | found -> found) in
  find l

let find_mapi f l =
  let rec find i l =
    match l with
    | [] -> None
    | x :: rest -> (match f i x with None -> find (i + 1) rest | found -> found)
  in
  find 0 l

let filter p l =
  let rec filter l = match l with [] -> [] | x :: rest -> if p x then x :: filter rest else filter rest in
  filter l

let find_all p l = filter p l

let filteri p l =
  let rec filteri i l =
    match l with
    | [] -> []
    | x :: rest -> if p i x then x :: filteri (i + 1) rest else filteri (i + 1) rest
  in
  filteri 0 l

let rec _take n l = match l with x :: rest when n > 0 -> x :: _take (n - 1) rest | _ -> []
let rec _drop n l = match l with _ :: rest when n > 0 -> _drop (n - 1) rest | _ -> l

(* They came with 5.3, and only there is a negative count an error. *)
let take n l = if n < 0 && not (Primitive.since 504) then invalid_arg "List.take" else _take n l
let drop n l = if n < 0 && not (Primitive.since 504) then invalid_arg "List.drop" else _drop n l
let take_while p l = let rec take l = match l with x :: rest when p x -> x :: take rest | _ -> [] in take l
let drop_while p l = let rec drop l = match l with x :: rest when p x -> drop rest | _ -> l in drop l

let partition p l =
  let rec partition l =
    match l with
    | [] -> [], []
    | x :: rest ->
      if p x then let yes, no = partition rest in x :: yes, no else let yes, no = partition rest in yes, x :: no
  in
  partition l

let partition_map f l =
  let rec partition l =
    match l with
    | [] -> [], []
    | x :: rest ->
      (match f x with
       | Either.Left y -> let lefts, rights = partition rest in y :: lefts, rights
       | Either.Right y -> let lefts, rights = partition rest in lefts, y :: rights)
  in
  partition l

(* Association lists *)

let rec assoc key l =
  match l with [] -> raise Not_found | (k, v) :: rest -> if Primitive.compares_equal k key then v else assoc key rest
let rec assq key l = match l with [] -> raise Not_found | (k, v) :: rest -> if k == key then v else assq key rest
let rec assoc_opt key l =
  match l with [] -> None | (k, v) :: rest -> if Primitive.compares_equal k key then Some v else assoc_opt key rest
let rec assq_opt key l = match l with [] -> None | (k, v) :: rest -> if k == key then Some v else assq_opt key rest
let rec mem_assoc key l = match l with [] -> false | (k, _) :: rest -> Primitive.compares_equal k key || mem_assoc key rest
let rec mem_assq key l = match l with [] -> false | (k, _) :: rest -> k == key || mem_assq key rest

let rec remove_assoc key l =
  match l with
  | [] -> []
  | ((k, _) as pair) :: rest -> if Primitive.compares_equal k key then rest else pair :: remove_assoc key rest

let rec remove_assq key l =
  match l with [] -> [] | ((k, _) as pair) :: rest -> if k == key then rest else pair :: remove_assq key rest

let rec split l = match l with [] -> [], [] | (x, y) :: rest -> let xs, ys = split rest in x :: xs, y :: ys

let rec combine a b =
  match a, b with
  | [], [] -> []
  | x :: xs, y :: ys -> (x, y) :: combine xs ys
  | _ -> invalid_arg "List.combine"

(* Sorting *)

let merge cmp a b =
  let rec merge a b =
    match a, b with
    | [], _ -> b
    | _, [] -> a
    | x :: xs, y :: ys -> if cmp x y <= 0 then x :: merge xs b else y :: merge a ys
  in
  merge a b

(* The sorts make the comparisons of the real ones, in their order. Each level merges from the other end than the level
   below, and three elements are split as two and one. `up` tells whether the result ascends. *)

let rec _cut n l = match l with x :: rest when n > 0 -> let a, b = _cut (n - 1) rest in x :: a, b | _ -> [], l
let _half n = if n = 3 then 2 else n / 2

let sort cmp l =
  let rec join up a b made =
    match a, b with
    | [], [] -> made
    | x :: xs, [] -> join up xs b (x :: made)
    | [], y :: ys -> join up a ys (y :: made)
    | x :: xs, y :: ys -> if (cmp x y > 0) = up then join up xs b (x :: made) else join up a ys (y :: made)
  in
  let rec sort up n l =
    if n <= 1 then l
    else
      let a, b = _cut (_half n) l in
      let a = sort (not up) (_half n) a in
      join up a (sort (not up) (n - _half n) b) []
  in
  sort true (length l) l

let stable_sort cmp l = sort cmp l
let fast_sort cmp l = sort cmp l

(* Of two equal elements the earlier stays, except for the first two of a group of three: before 5.4, there it is the
   `later`. *)
let sort_uniq cmp l =
  let rec join up later a b made =
    match a, b with
    | [], [] -> made
    | x :: xs, [] -> join up later xs b (x :: made)
    | [], y :: ys -> join up later a ys (y :: made)
    | x :: xs, y :: ys ->
      let c = cmp x y in
      if c = 0 then join up later xs ys ((if later && not (Primitive.since 504) then y else x) :: made)
      else if (c > 0) = up then join up later xs b (x :: made)
      else join up later a ys (y :: made)
  in
  let rec sort up later n l =
    if n <= 1 then l
    else
      let a, b = _cut (_half n) l in
      let a = sort (not up) (n = 3) (_half n) a in
      join up later a (sort (not up) false (n - _half n) b) []
  in
  sort true false (length l) l

(* Sequences *)

let to_seq l = let rec from l () = match l with [] -> Seq.Nil | x :: rest -> Seq.Cons (x, from rest) in from l

let of_seq (s : _ Seq.t) =
  let rec pull s = match s () with Seq.Nil -> [] | Seq.Cons (x, rest) -> x :: pull rest in
  pull s
