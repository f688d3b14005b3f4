type t = { parent : int array; rank : int array }

let create n = { parent = Array.init n Fun.id; rank = Array.make n 0 }

let rec find uf x =
  let p = uf.parent.(x) in
  if p = x then x
  else begin
    let root = find uf p in
    uf.parent.(x) <- root;
    root
  end

let union uf a b =
  let a = find uf a and b = find uf b in
  if a <> b then
    if uf.rank.(a) < uf.rank.(b) then uf.parent.(a) <- b
    else begin
      uf.parent.(b) <- a;
      if uf.rank.(a) = uf.rank.(b) then uf.rank.(a) <- uf.rank.(a) + 1
    end

let main n edges =
  if n > 0 then begin
    let uf = create n in
    let valid v = 0 <= v && v < n in
    List.iter (fun (a, b) -> if valid a && valid b then union uf a b) edges;
    Printf.printf "%b\n" (find uf 0 = find uf (n - 1))
  end
