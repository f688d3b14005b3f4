let rec main l = match l with [] -> () | [ _ ] -> main l | _ :: rest -> main rest
