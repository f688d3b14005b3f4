type account = { owner : string; mutable balance : int; overdraft : int }

exception Insufficient_funds of int

let withdraw acc amount =
  let available = acc.balance + acc.overdraft in
  if amount > available then raise (Insufficient_funds (amount - available));
  acc.balance <- acc.balance - amount

let transfer ~src ~dst amount =
  withdraw src amount;
  dst.balance <- dst.balance + amount

let main amounts =
  let alice = { owner = "alice"; balance = 100; overdraft = 50 } in
  let bob = { owner = "bob"; balance = 20; overdraft = 0 } in
  List.iter
    (fun amount ->
      let src, dst = if amount >= 0 then (alice, bob) else (bob, alice) in
      try transfer ~src ~dst (abs amount)
      with Insufficient_funds missing ->
        Printf.printf "%s is short by %d\n" src.owner missing)
    amounts;
  assert (alice.balance + bob.balance = 120);
  assert (bob.balance >= 0)
