type job = { id : int; remaining : int }

let schedule ~quantum jobs =
  let ready = Queue.create () in
  List.iter (fun j -> Queue.add j ready) jobs;
  let clock = ref 0 and finished = ref [] in
  while not (Queue.is_empty ready) do
    let job = Queue.take ready in
    let slice = min quantum job.remaining in
    assert (slice > 0);
    clock := !clock + slice;
    if job.remaining > slice then
      Queue.add { job with remaining = job.remaining - slice } ready
    else finished := (job.id, !clock) :: !finished
  done;
  List.rev !finished

let main quantum costs =
  let jobs =
    costs |> List.filter (fun c -> c > 0) |> List.mapi (fun id remaining -> { id; remaining })
  in
  let report = schedule ~quantum:(max 1 quantum) jobs in
  assert (List.length report = List.length jobs)
