open Printf

let rolls = read_int ()
let tally = Array.make 13 0
let doubles = ref 0;;

for _ = 1 to rolls do
  let a = 1 + Random.int 6 and b = 1 + Random.int 6 in
  if a = b then incr doubles;
  tally.(a + b) <- succ tally.(a + b)
done;;

printf "%d doubles\n" !doubles;;
assert (!doubles <= max rolls 0);;

if rolls > 0 then
  for total = 2 to 12 do
    printf "%2d: %3d%%\n" total (100 * tally.(total) / rolls)
  done
