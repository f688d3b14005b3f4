type message = { recipient : string; attempts_left : int }

let deliver _ = Random.bool ()

let flush outbox =
  let bounced = ref [] in
  while not (Queue.is_empty outbox) do
    let m = Queue.pop outbox in
    let rec attempt m =
      if deliver m then ()
      else if m.attempts_left <= 0 then bounced := m.recipient :: !bounced
      else attempt { m with attempts_left = m.attempts_left - 1 }
    in
    attempt m
  done;
  !bounced

let main recipients retries =
  let outbox = Queue.create () in
  List.iter (fun recipient -> Queue.push { recipient; attempts_left = retries } outbox) recipients;
  List.iter (Printf.printf "could not reach %s\n") (flush outbox)
