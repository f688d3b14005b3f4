type state = Idle | Credit of int | Vending of { change : int }
type event = Coin of int | Select | Cancel | Collect

let price = 15

let next state event =
  match (state, event) with
  | Idle, Coin c when c > 0 -> Credit c
  | Credit n, Coin c when c > 0 -> Credit (n + c)
  | Credit n, Select when n >= price -> Vending { change = n - price }
  | Credit _, Cancel | Vending _, Collect -> Idle
  | _ -> state

let main events =
  match List.fold_left next Idle events with
  | Idle -> ()
  | Credit n -> assert (n > 0)
  | Vending { change } -> assert (change >= 0)
