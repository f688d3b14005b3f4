type tree = Leaf | Node of tree * int * tree

let rec insert x = function
  | Leaf -> Node (Leaf, x, Leaf)
  | Node (l, v, r) as t ->
    if x < v then Node (insert x l, v, r)
    else if x > v then Node (l, v, insert x r)
    else t

let rec size = function Leaf -> 0 | Node (l, _, r) -> size l + 1 + size r

let rec minimum = function
  | Leaf -> invalid_arg "minimum"
  | Node (Leaf, v, _) -> v
  | Node (l, _, _) -> minimum l

let main keys =
  let t = List.fold_left (fun t k -> insert k t) Leaf keys in
  assert (size t <= List.length keys);
  if keys <> [] then Printf.printf "smallest key: %d\n" (minimum t)
