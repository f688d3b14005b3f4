type direction = Up | Down
type lift = { mutable floor : int; mutable heading : direction; stops : bool array }

let tick l =
  let top = Array.length l.stops - 1 in
  (match l.heading with
  | Up when l.floor = top -> l.heading <- Down
  | Down when l.floor = 0 -> l.heading <- Up
  | _ -> ());
  l.floor <- (match l.heading with Up -> l.floor + 1 | Down -> l.floor - 1);
  if l.stops.(l.floor) then begin
    l.stops.(l.floor) <- false;
    Printf.printf "doors open at %d\n" l.floor
  end

let main floors ticks =
  if floors > 0 then begin
    let l = { floor = 0; heading = Up; stops = Array.make floors false } in
    for _ = 1 to ticks do
      l.stops.(Random.int floors) <- true;
      tick l
    done
  end
