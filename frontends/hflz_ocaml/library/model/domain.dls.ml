(* No proof and no run gets past the start of a domain, so a key has one value. *)

type 'a key = { initial : unit -> 'a; mutable stored : 'a option }

let new_key ?split_from_parent initial =
  ignore (split_from_parent : ('a -> 'a) option);
  ({ initial; stored = None } : 'a key)

let set key x = key.stored <- Some x

(* If the initialiser sets its own key, OCaml 5.3 keeps that value. An older version may replace it. *)
let get key =
  match key.stored with
  | Some x -> x
  | None -> (
      let x = key.initial () in
      match key.stored with Some kept when Primitive.since 503 || Any.bool () -> kept | _ -> set key x; x)
