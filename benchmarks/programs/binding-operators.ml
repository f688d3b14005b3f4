let ( let* ) = Option.bind
let ( let+ ) o f = Option.map f o
let guard c = if c then Some () else None

let at a i =
  let+ () = guard (0 <= i && i < Array.length a) in
  a.(i)

let payload frame =
  let* kind = at frame 0 in
  let* len = at frame 1 in
  let* () = guard (kind = 1 && len > 0) in
  let+ checksum = at frame (2 + len) in
  (Array.sub frame 2 len, checksum)

let main frame =
  payload frame
  |> Option.fold ~none:0 ~some:(fun (body, checksum) -> body.(0) + checksum)
