let ri () = read_int ()
let rep a b f = for i = a to b - 1 do f i done
let chmax a i v = if a.(i) < v then a.(i) <- v

let () =
  let n = ri () in
  let w = ri () in
  if 1 <= n && n <= 100 && 0 <= w && w <= 100000 then begin
    let it = Array.init n (fun _ -> let a = ri () in let b = ri () in (max a 1, b)) in
    let dp = Array.make (w + 1) 0 in
    rep 0 n (fun i ->
      let a, b = it.(i) in
      for j = w downto a do chmax dp j (dp.(j - a) + b) done);
    assert (dp.(w) >= 0);
    Printf.printf "%d\n" dp.(w)
  end
