let directions = [ (0, 1); (1, 0); (0, -1); (-1, 0) ]

let distances walls rows cols =
  let dist = Array.make_matrix rows cols (-1) in
  let frontier = Queue.create () in
  dist.(0).(0) <- 0;
  Queue.push (0, 0) frontier;
  while not (Queue.is_empty frontier) do
    let r, c = Queue.pop frontier in
    List.iter
      (fun (dr, dc) ->
        let r' = r + dr and c' = c + dc in
        let inside = r' >= 0 && r' < rows && c' >= 0 && c' < cols in
        if inside && (not walls.(r').(c')) && dist.(r').(c') < 0 then begin
          dist.(r').(c') <- dist.(r).(c) + 1;
          Queue.push (r', c') frontier
        end)
      directions
  done;
  dist

let main rows cols =
  if rows > 0 && cols > 0 then begin
    let walls = Array.init rows (fun _ -> Array.init cols (fun _ -> Random.int 4 = 0)) in
    let dist = distances walls rows cols in
    Printf.printf "%d\n" dist.(rows - 1).(cols - 1)
  end
