type config = { host : string; port : int; workers : int; backlog : int }

let clamp ~lo ~hi x = Int.max lo (Int.min hi x)

let make ?(host = "localhost") ?(port = 8080) ?(workers = 4) ?backlog () =
  let workers = clamp ~lo:1 ~hi:64 workers in
  let backlog =
    match backlog with Some b when b >= workers -> b | _ -> 16 * workers
  in
  { host; port = clamp ~lo:1 ~hi:65535 port; workers; backlog }

let main port workers backlog =
  let c = make ?port ?workers ?backlog () in
  assert (c.backlog >= c.workers);
  let load = Array.make c.workers 0 in
  load.(Random.int c.workers) <- c.backlog / c.workers;
  Printf.printf "listening on %s:%d\n" c.host c.port
