let rec countdown k n =
  if n <= 0 then k else countdown (fun () -> k () - 1) (n - 1)

let check f g = assert (f () <= g ())

let main n x =
  let base () = x in
  check (countdown base n) base
