type theatre = { seats : bool array array; mutable sold : int }

let create rows cols = { seats = Array.make rows (Array.make cols false); sold = 0 }

let book t (r, c) =
  let exists = r >= 0 && r < Array.length t.seats && c >= 0 && c < Array.length t.seats.(r) in
  if exists && not t.seats.(r).(c) then begin
    t.seats.(r).(c) <- true;
    t.sold <- t.sold + 1
  end

let occupied t =
  Array.fold_left (Array.fold_left (fun n taken -> if taken then n + 1 else n)) 0 t.seats

let main rows cols requests =
  if rows > 0 && cols > 0 then begin
    let t = create rows cols in
    List.iter (book t) requests;
    assert (occupied t = t.sold)
  end
