module Vec = struct
  type t = { mutable items : int array; mutable size : int }

  let create () = { items = [||]; size = 0 }

  let push v x =
    if v.size = Array.length v.items then begin
      let bigger = Array.make (max 4 (2 * v.size)) 0 in
      Array.blit v.items 0 bigger 0 v.size;
      v.items <- bigger
    end;
    v.items.(v.size) <- x;
    v.size <- v.size + 1

  let to_array v = Array.sub v.items 0 v.size
end

let main xs =
  let v = Vec.create () in
  List.iter (Vec.push v) xs;
  assert (Array.length (Vec.to_array v) = List.length xs)
