let dotprod v1 v2 =
  let rec loop n sum i =
    if i = n then sum
    else loop n (sum + (Array.get v1 i * Array.get v2 i)) (i + 1)
  in
  loop (Array.length v1) 0 0

let main_p (n : int) =
  if n > 0 then begin
    let v1 = Array.make n 2 in
    let v2 = Array.make n 5 in
    let _ = dotprod v1 v2 in
    ()
  end

let _ = main_p 10
let _ = main_p 0
let _ = main_p (Random.int 1000)
