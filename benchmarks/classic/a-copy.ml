let rec copy_aux src dst i m =
  if i < m then begin
    Array.set dst i (Array.get src i);
    copy_aux src dst (i + 1) m
  end

let bcopy src dst = copy_aux src dst 0 (Array.length src)

let main (n : int) (m : int) =
  if 0 <= n && n <= m then begin
    let src = Array.make n 1 in
    let dst = Array.make m 0 in
    bcopy src dst
  end
