let histogram text =
  let counts = Array.make 26 0 in
  String.iter
    (fun c ->
      match Char.lowercase_ascii c with
      | 'a' .. 'z' as l ->
        let k = Char.code l - Char.code 'a' in
        counts.(k) <- counts.(k) + 1
      | _ -> ())
    text;
  counts

let main text =
  histogram text
  |> Array.iteri (fun k n ->
         Printf.printf "%c %s\n" (Char.chr (Char.code 'a' + k)) (String.make n '#'))
