let main (a : int array) k =
  let n = Array.length a in
  let l = ref 0 and r = ref 0 and s = ref 0 and ans = ref 0 in
  while !l < n do
    if !r < n && (!r = !l || !s + a.(!r) <= k) then (s := !s + a.(!r); incr r)
    else (s := !s - a.(!l); incr l);
    if !s <= k then ans := max !ans (!r - !l)
  done;
  Printf.printf "%d\n" !ans
