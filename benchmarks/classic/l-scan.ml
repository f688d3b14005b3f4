let rec scan f z xs =
  z :: (match xs with [] -> [] | x :: rest -> scan f (f z x) rest)

let rec map2 f xs ys =
  match xs with
  | [] -> assert (ys = []); []
  | x :: rest -> f x (List.hd ys) :: map2 f rest (List.tl ys)

let rec make n = if n <= 0 then [] else n :: make (n - 1)

let main n z =
  let xs = make n in
  let sums = scan (fun a b -> a + b) z xs in
  let before = map2 (fun s x -> s - x) (List.tl sums) xs in
  assert (List.length before + 1 = List.length sums)
