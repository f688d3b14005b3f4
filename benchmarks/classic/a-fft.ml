(* Split-radix butterflies over cells 1 to n, without the twiddle factors. *)
let butterfly p i j =
  let u = Array.get p i and v = Array.get p j in
  Array.set p i (u + v);
  Array.set p j (u - v)

let exchange p i j =
  let t = Array.get p i in
  Array.set p i (Array.get p j);
  Array.set p j t

let fft px py n =
  let rec stage n2 =
    let n4 = n2 / 4 in
    if n4 >= 1 then begin
      let rec column j =
        if j <= n4 then begin
          let rec block base =
            if base + n2 <= n then begin
              let i0 = base + j in
              let i1 = i0 + n4 in
              let i2 = i1 + n4 in
              let i3 = i2 + n4 in
              butterfly px i0 i2;
              butterfly px i1 i3;
              butterfly py i0 i2;
              butterfly py i1 i3;
              Array.set px i2 (Array.get px i2 + Array.get py i3);
              Array.set py i2 (Array.get py i2 - Array.get px i3);
              block (base + n2)
            end
          in
          block 0;
          column (j + 1)
        end
      in
      column 1;
      stage (n2 / 2)
    end
  in
  let rec last i =
    if i < n then begin
      butterfly px i (i + 1);
      butterfly py i (i + 1);
      last (i + 2)
    end
  in
  let rec next j k = if k >= 1 && k < j then next (j - k) (k / 2) else j + k in
  let rec reorder i j =
    if i < n then begin
      if i < j then begin
        exchange px i j;
        exchange py i j
      end;
      reorder (i + 1) (next j (n / 2))
    end
  in
  stage n;
  last 1;
  reorder 1 1

let rec pow2 k = if k <= 0 then 1 else 2 * pow2 (k - 1)

let main (k : int) =
  if k > 0 then begin
    let n = pow2 k in
    fft (Array.make (n + 1) 1) (Array.make (n + 1) 0) n
  end
