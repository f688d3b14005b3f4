type sample = { millis : int; ok : bool }

let percentile sorted p = sorted.(((Array.length sorted * p) + 50) / 100)

let summarize samples =
  let times = List.filter_map (fun s -> if s.ok then Some s.millis else None) samples in
  if List.length times < 5 then None
  else begin
    let sorted = Array.of_list times in
    Array.sort compare sorted;
    Some (percentile sorted 50, percentile sorted 95)
  end

let main samples =
  match summarize samples with
  | None -> print_endline "not enough data"
  | Some (p50, p95) -> Printf.printf "p50 %d ms, p95 %d ms\n" p50 p95
