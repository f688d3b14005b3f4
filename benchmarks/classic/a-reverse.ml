let rec rev_aux a i j =
  if i < j then begin
    let t = Array.get a i in
    Array.set a i (Array.get a j);
    Array.set a j t;
    rev_aux a (i + 1) (j - 1)
  end

let rotate a k =
  let n = Array.length a in
  rev_aux a 0 (k - 1);
  rev_aux a k (n - 1);
  rev_aux a 0 (n - 1)

let main_p (n : int) (k : int) =
  if 0 <= k && k <= n then rotate (Array.make n 7) k

let _ = main_p 8 3
let _ = main_p (Random.int 1000) (Random.int 1000)
