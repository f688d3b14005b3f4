let partition p src dst =
  let n = Array.length src in
  let rec go i front back =
    if i = n then front
    else begin
      let x = Array.get src i in
      if p x then (Array.set dst front x; go (i + 1) (front + 1) back)
      else (Array.set dst back x; go (i + 1) front (back - 1))
    end
  in
  go 0 0 (n - 1)

let rec fill a i =
  if i < Array.length a then (Array.set a i (Random.int 10); fill a (i + 1))

let main n pivot =
  if n >= 0 then begin
    let a = Array.make n 0 in
    fill a 0;
    let k = partition (fun x -> x < pivot) a (Array.make n 0) in
    assert (0 <= k && k <= n)
  end
