let shuffle deck =
  for i = Array.length deck - 1 downto 1 do
    let j = Random.int (i + 1) in
    let card = deck.(i) in
    deck.(i) <- deck.(j);
    deck.(j) <- card
  done

let suits = [| "clubs"; "diamonds"; "hearts"; "spades" |]
let describe card = Printf.sprintf "%c of %s" "23456789TJQKA".[card mod 13] suits.(card / 13)

let main players =
  if players >= 2 && players <= 10 then begin
    let deck = Array.init 52 (fun i -> i) in
    shuffle deck;
    for p = 0 to players - 1 do
      Array.sub deck (5 * p) 5 |> Array.to_list |> List.map describe
      |> String.concat ", " |> print_endline
    done
  end
