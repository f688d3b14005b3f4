type line = { sku : string; quantity : int; cents : int }

let subtotals lines = List.map (fun l -> if l.quantity >= 10 then l.cents - (l.cents / 10) else l.cents) lines

let main lines =
  let billable, rejected = List.partition (fun l -> l.quantity > 0 && l.cents >= 0) lines in
  let amounts = subtotals billable in
  List.iter2
    (fun l amount -> Printf.printf "%-10s %6d (%d each)\n" l.sku amount (amount / l.quantity))
    billable amounts;
  let total = List.fold_left ( + ) 0 amounts in
  assert (total >= 0);
  assert (List.length amounts + List.length rejected = List.length lines);
  match List.find_opt (fun l -> l.cents > 10_000) billable with
  | Some l -> Printf.printf "needs approval: %s\n" l.sku
  | None -> ()
