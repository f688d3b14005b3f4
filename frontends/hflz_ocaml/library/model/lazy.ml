(* The closure is kept out of the mutable state, which it may touch itself. *)

type 'a _state = Waiting | Running | Ready of 'a | Failed of exn
type 'a t = { compute : unit -> 'a; mutable state : 'a _state }

exception Undefined

let from_fun compute = { compute; state = Waiting }
let from_val x = { compute = (fun () -> x); state = Ready x }
let _run l = l.state <- Running; let x = l.compute () in l.state <- Ready x; x

(* The guard lets an exception go on from where it was raised. *)
let force l =
  match l.state with
  | Ready x -> x
  | Waiting -> (try _run l with e when (l.state <- Failed e; false) -> raise e)
  | Running -> raise Undefined
  | Failed e -> raise e

let force_val l =
  match l.state with
  | Ready x -> x
  | Waiting -> _run l
  | Running -> raise Undefined
  | Failed e -> l.state <- Running; raise e

let is_val l = match l.state with Ready _ -> true | Running -> Primitive.since 500 | Waiting | Failed _ -> false
let map f l = from_fun (fun () -> f (force l))
let map_val f l = if is_val l then from_val (f (force l)) else map f l
let lazy_from_fun compute = from_fun compute
let lazy_from_val x = from_val x
let lazy_is_val l = is_val l
