let md = 1_000_000_007
let ( +% ) a b = (a + b) mod md

let solve n broken =
  let ok = Array.make (n + 1) true in
  List.iter (fun x -> if 1 <= x && x <= n then ok.(x) <- false) broken;
  let dp = Array.make (n + 1) 0 in
  dp.(0) <- 1;
  if ok.(1) then dp.(1) <- 1;
  if n < 2 || ok.(2) then dp.(2) <- dp.(0) +% dp.(1);
  for i = 3 to n do if ok.(i) then dp.(i) <- dp.(i-1) +% dp.(i-2) +% dp.(i-3) done;
  dp.(n)

let () =
  let n = read_int () in
  let m = read_int () in
  if n >= 1 && m >= 0 && m <= n then
    List.init m (fun _ -> read_int ()) |> solve n |> Printf.printf "%d\n"
