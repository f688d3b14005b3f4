(* A post is filled from its last cell; its index is that of the top disc. *)
let transfer src s dst d =
  Array.set dst (d - 1) (Array.get src s);
  Array.set src s 0

let rec move n src s dst d via v =
  if n = 1 then transfer src s dst d
  else begin
    move (n - 1) src s via v dst d;
    transfer src (s + n - 1) dst d;
    move (n - 1) via (v - n + 1) dst (d - 1) src (s + n)
  end

let rec stack post i =
  if i < Array.length post then begin
    Array.set post i (i + 1);
    stack post (i + 1)
  end

let main size =
  if size > 0 then begin
    let left = Array.make size 0 in
    let middle = Array.make size 0 in
    let right = Array.make size 0 in
    stack left 0;
    move size left 0 right size middle size
  end
