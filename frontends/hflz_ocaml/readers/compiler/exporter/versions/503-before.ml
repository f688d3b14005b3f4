let handling (e : Typedtree.expression) =
  match e.exp_desc with
  | Texp_match (subject, cases, partial) -> `Match (subject, cases, partial)
  | Texp_try (body, cases) -> `Try (body, cases)
  | _ -> `Effects
