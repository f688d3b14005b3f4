let return x s = (x, s)
let ( >>= ) m f s = let x, s' = m s in f x s'
let get s = (s, s)
let put s _ = ((), s)

let fresh = get >>= fun n -> put (n + 1) >>= fun () -> return n

let rec map_m f = function
  | [] -> return []
  | x :: xs -> f x >>= fun y -> map_m f xs >>= fun ys -> return (y :: ys)

let number (names : string list) = map_m (fun name -> fresh >>= fun id -> return (id, name)) names

let main first names =
  let numbered, next = number names first in
  assert (next = first + List.length numbered)
