type loan = { mutable principal : int; mutable months : int }

let interest loan = loan.principal / 200

let pay_off amount ~payment =
  let loan = { principal = amount; months = 0 } in
  if payment <= interest loan then Error "the payment does not cover the interest"
  else begin
    while loan.principal > 0 do
      loan.principal <- loan.principal + interest loan - payment;
      loan.months <- loan.months + 1
    done;
    Ok loan.months
  end

let main amount payment =
  match pay_off amount ~payment with
  | Ok months -> Printf.printf "%d years, %d months\n" (months / 12) (months mod 12)
  | Error why -> print_endline why
