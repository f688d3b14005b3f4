let make_limiter ~burst =
  let tokens = ref burst in
  let refill n = tokens := min burst (!tokens + n) in
  let allow () =
    if !tokens > 0 then begin
      decr tokens;
      true
    end
    else false
  in
  (refill, allow)

let main burst seconds =
  if burst >= 0 && seconds >= 0 then begin
    let refill, allow = make_limiter ~burst in
    let served = ref 0 in
    for _ = 1 to seconds do
      while Random.bool () && allow () do
        incr served
      done;
      refill 2
    done;
    assert (!served <= burst + (2 * seconds))
  end
