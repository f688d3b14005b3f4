type ('a, 'b) t = 'a * 'b

let make x y = x, y
let fst p = Stdlib.fst p
let snd p = Stdlib.snd p
let swap p = snd p, fst p
let fold f p = f (fst p) (snd p)
let map_fst f p = f (fst p), snd p
let map_snd f p = fst p, f (snd p)
let map f g p = map_fst f (map_snd g p)
let iter (f : _ -> unit) (g : _ -> unit) p = f (fst p); g (snd p)
let equal (first : 'a -> 'a -> bool) (second : 'b -> 'b -> bool) p q = first (fst p) (fst q) && second (snd p) (snd q)

let compare (first : 'a -> 'a -> int) (second : 'b -> 'b -> int) p q =
  match first (fst p) (fst q) with 0 -> second (snd p) (snd q) | c -> c
