type user = { name : string; age : int }

let check_name raw =
  let name = String.trim raw in
  if String.length name = 0 then Error "name is empty" else Ok name

let check_age raw =
  Result.bind
    (int_of_string_opt raw |> Option.to_result ~none:"age is not a number")
    (fun age -> if age < 0 || age >= 120 then Error "age is out of range" else Ok age)

let validate name age =
  Result.bind (check_name name) (fun name ->
      check_age age |> Result.map (fun age -> { name; age }))

let by_decade = Array.make 12 0

let main name age =
  match validate name age with
  | Ok u ->
    by_decade.(u.age / 10) <- by_decade.(u.age / 10) + 1;
    Printf.printf "welcome, %c.\n" (Char.uppercase_ascii u.name.[0])
  | Error msg -> print_endline msg
