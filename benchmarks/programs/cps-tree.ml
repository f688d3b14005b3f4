type t = Tip | Fork of t * int * t

let rec fold_k f acc t k =
  match t with
  | Tip -> k acc
  | Fork (l, x, r) ->
    fold_k f acc l @@ fun acc ->
    f acc x @@ fun acc ->
    fold_k f acc r k

let rec digits_k n k = if n < 10 then k 1 else digits_k (n / 10) @@ fun d -> k (d + 1)

let main t =
  fold_k (fun width x k -> digits_k (abs x) @@ fun d -> k (width + d + 1)) 0 t print_int
