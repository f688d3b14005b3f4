let heapsort cmp a =
  let maxson l i =
    let c = i + i + i + 1 in
    if c + 2 < l then begin
      let x = if cmp (Array.get a c) (Array.get a (c + 1)) < 0 then c + 1 else c in
      if cmp (Array.get a x) (Array.get a (c + 2)) < 0 then c + 2 else x
    end
    else if c + 1 < l && cmp (Array.get a c) (Array.get a (c + 1)) < 0 then c + 1
    else if c < l then c
    else -1
  in
  let rec trickle l i e =
    let j = maxson l i in
    if j >= 0 && cmp (Array.get a j) e > 0 then begin
      Array.set a i (Array.get a j);
      trickle l j e
    end
    else Array.set a i e
  in
  let rec sink l i =
    let j = maxson l i in
    if j < 0 then i
    else begin
      Array.set a i (Array.get a j);
      sink l j
    end
  in
  let rec rise i e =
    if i = 0 then Array.set a 0 e
    else begin
      let father = (i - 1) / 3 in
      assert (father < i);
      if cmp (Array.get a father) e < 0 then begin
        Array.set a i (Array.get a father);
        rise father e
      end
      else Array.set a i e
    end
  in
  let l = Array.length a in
  let rec build i =
    if i >= 0 then begin
      trickle l i (Array.get a i);
      build (i - 1)
    end
  in
  let rec drain i =
    if i >= 1 then begin
      let e = Array.get a i in
      Array.set a i (Array.get a 0);
      rise (sink i 0) e;
      drain (i - 1)
    end
  in
  build (((l + 1) / 3) - 1);
  drain (l - 1)

let rec fill a i =
  if i < Array.length a then (Array.set a i (Random.int 1000); fill a (i + 1))

let main n =
  if n >= 0 then begin
    let a = Array.make n 0 in
    fill a 0;
    heapsort (fun x y -> x - y) a
  end
