exception Finally_raised of exn

let id x = x
let const x _ = x
let compose f g x = f (g x)
let flip f x y = f y x
let negate p x = not (p x)
let _finish (finally : unit -> unit) = try finally () with e -> raise (Finally_raised e)

let protect ~finally work =
  match work () with
  | result -> _finish finally; result
  | exception e -> _finish finally; raise e
