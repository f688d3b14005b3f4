(* No run has a second thread. *)
type 'a t = { mutable current : 'a }

let make x = { current = x }
let make_contended x = make x
let get a = a.current
let set a x = a.current <- x
let exchange a x = let old = a.current in a.current <- x; old
let compare_and_set a seen x = a.current == seen && (a.current <- x; true)
let fetch_and_add a n = exchange a (Primitive.fits (a.current + n))
let incr a = a.current <- Primitive.fits (a.current + 1)
let decr a = a.current <- Primitive.fits (a.current - 1)
